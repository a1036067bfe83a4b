"""Checked access to the fields of a row, so that a wrong one is named and not met as a crash."""

import re
import reprlib
from collections.abc import Mapping
from typing import Any, TypeVar

from ..errors import InputError
from .offsets import Label

Row = Mapping[str, Any]
T = TypeVar("T")

_KINDS: dict[type, str] = {str: "a string", list: "a list", dict: "an object"}


def checked(value: object, kind: type[T], what: str) -> T:
    if isinstance(value, kind):
        return value
    raise InputError(f"{what} is {reprlib.repr(value)}. Make it {_KINDS[kind]}.", code="bad_labels")


def first_key(row: Row, *keys: str) -> str | None:
    """The first of these keys that has a value. Tables fill the keys that a row lacks with None."""
    return next((key for key in keys if row.get(key) is not None), None)


def required(row: Row, kind: type[T], *keys: str) -> T:
    """The value under a key, or under one of its other names."""
    if key := first_key(row, *keys):
        return checked(row[key], kind, repr(key))
    raise InputError(f"{reprlib.repr(row)} has no {keys[0]!r}. Add it.", code="bad_labels")


def items(row: Row, kind: type[T], *keys: str) -> list[T]:
    """The list under a key, with each of its items checked."""
    what = f"an item of {first_key(row, *keys)!r}"
    return [checked(item, kind, what) for item in required(row, list, *keys)]


def label_of(start: object, end: object, entity_type: object, word: object = None) -> Label:
    name = checked(entity_type, str, "a type").strip()
    return Label(_offset(start, "start"), _offset(end, "end"), name, checked(word or "", str, "a stated word"))


def _offset(value: object, name: str) -> int:
    """Data that has been through a spreadsheet or a data frame may have 3 as 3.0 or "3"."""
    if match := re.fullmatch(r"(-?[0-9]{1,12})(\.0)?", str(value)):
        return int(match[1])
    raise InputError(f"a span's {name} is {reprlib.repr(value)}. Make it a whole number.", code="bad_labels")
