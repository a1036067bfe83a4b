"""Records as lines of JSON."""

import json
import re
from collections.abc import Mapping
from typing import Any

from ..errors import InputError

# JSON leaves these unescaped, but many line readers break at the first three, and UTF-8 cannot hold the rest.
_UNSAFE = re.compile("[\x85\u2028\u2029\ud800-\udfff]")

_encode = json.JSONEncoder(ensure_ascii=False).encode


def to_json(record: Mapping[str, Any]) -> str:
    return escaped(_encode(record)) + "\n"


def escaped(json_text: str) -> str:
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", json_text)


def parse_object(line: str) -> dict[str, Any]:
    """One line's record. A bad line raises an `InputError` that does not name its place."""
    try:
        record = json.loads(line)
    except (RecursionError, ValueError) as error:
        raise InputError(
            f"this is not valid JSON ({getattr(error, 'msg', error)}). Write one object a line.", code="bad_json"
        ) from None
    if not isinstance(record, dict):
        raise InputError('this is not a JSON object. Write it as {"name": value, …}.', code="bad_json")
    return record
