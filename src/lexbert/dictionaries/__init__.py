"""Dictionaries, from any supported format to entries."""

import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from ..errors import InputError
from ..files import StrPath, read_text, split_lines
from ..lexicon import UNTYPED, Entry, Strength

_NAME_TAGS = {"nr": "PER", "nrt": "PER", "nrfg": "PER", "ns": "LOC", "nt": "ORG", "nz": "NAME"}


def read_dictionary(
    spec: StrPath, strength: Strength = Strength.BULK, types: Sequence[str] | None = None
) -> list[Entry]:
    """Read `FILE` or `TYPE=FILE`."""
    given, path = "", os.fspath(spec)
    if "=" in path and not os.path.exists(path):
        given, _, path = path.partition("=")
    entries = {}
    for line in split_lines(read_text(path)):
        word, *rest = (" ".join(cell.split()) for cell in line.split("\t"))
        if word:
            named = next((cell for cell in rest if cell and not cell[0].isdecimal()), UNTYPED)
            entries[Entry(word, given or named, strength)] = None
    return list(entries)


def general_dictionary() -> list[Entry]:
    """jieba's words of two or more characters."""
    package = find_spec("jieba")
    if package is None or package.origin is None:
        raise InputError("the general dictionary comes with jieba. Install it: pip install jieba")
    rows = map(str.split, split_lines(read_text(Path(package.origin).with_name("dict.txt"))))
    return list(dict.fromkeys(Entry(word, _NAME_TAGS.get(tag, UNTYPED)) for word, _, tag in rows if len(word) > 1))
