"""Tag schemes: BIO, BIOES, BMES and BILOU, all read as BIOES."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from ..errors import InputError
from ..text import fold

_PREFIXES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S"}
_SPELLINGS = (
    re.compile(r"(?P<prefix>[BIMELSU])[-_](?P<type>\w[^,;\t]*)", re.IGNORECASE),
    re.compile(r"(?P<type>\w[\w.]+)-(?P<prefix>[BIMES])"),
)


@lru_cache(maxsize=4096)
def standard_tag(spelling: str) -> str | None:
    """The BIOES form of a tag such as `M-LOC`, `b_LOC` or `LOC-B`, or None if this is no tag."""
    spelling = spelling.strip()
    if spelling in ("O", "o"):
        return "O"
    for pattern in _SPELLINGS:
        if match := pattern.fullmatch(spelling):
            return f"{_PREFIXES[match['prefix'].upper()]}-{match['type']}"
    return None


def parse_tag(spelling: str) -> str:
    if tag := standard_tag(spelling):
        return tag
    raise InputError(
        f"{spelling[:40]!r} is not a tag. Write the letter O, or a prefix and a type as in B-LOC.",
        code="bad_tag",
        cell=spelling[:40],
    )


def marks_ends(tags: Sequence[str]) -> bool:
    return any(tag[0] in "ES" for tag in tags)


def orphans(tags: Sequence[str]) -> Iterator[int]:
    """The index of each tag that continues an entity where none of its type is open."""
    for index, (previous, tag) in enumerate(pairwise(["O", *tags])):
        if tag[0] in "IE" and not _continues(previous, tag):
            yield index


def unclosed(tags: Sequence[str]) -> Iterator[int]:
    """The index of each tag that leaves an entity open where the next does not continue it."""
    for index, (tag, following) in enumerate(pairwise([*tags, "O"])):
        if tag[0] in "BI" and not _continues(tag, following):
            yield index


def _continues(left: str, right: str) -> bool:
    return left[0] in "BI" and right[0] in "IE" and fold(left[2:]) == fold(right[2:])
