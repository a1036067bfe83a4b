"""Which separator a column file uses, and which of its columns hold the tokens and the tags."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from ..errors import InputError, NoLabelsError
from ..files.text import StrPath
from .schemes import standard_tag

Splitter = Callable[[str], list[str]]

_IDENTIFIER = re.compile(r"(sentence:? ?)?[0-9]*", re.IGNORECASE)


class Layout(NamedTuple):
    split: Splitter
    width: int
    token_column: int
    tag_column: int
    has_other_tags: bool


def find_layout(sample: Sequence[str], path: StrPath) -> Layout:
    """Choose the separator under which most lines have a tag."""
    split, rows = max(((split, _tagged_rows(sample, split)) for split in _SPLITTERS), key=lambda pair: len(pair[1]))
    if not rows:
        raise NoLabelsError(
            "found no tags. Put a token and a tag such as B-LOC or O on each line, or use JSON Lines or Parquet.",
            path,
            code="no_labels",
        )
    width = Counter(map(len, rows)).most_common(1)[0][0]
    columns = list(zip(*(cells for cells in rows if len(cells) == width), strict=True))
    counts = [sum(standard_tag(cell) is not None for cell in column) for column in columns]
    # CoNLL-2003 has chunk tags before its entity tags. They must not win because an entity tag has a typing error.
    *other_tags, tag_column = (index for index, count in enumerate(counts) if 2 * count >= max(counts))
    token_column = _token_column({index: cells for index, cells in enumerate(columns) if index != tag_column}, path)
    return Layout(split, width, token_column, tag_column, any(index != token_column for index in other_tags))


def _tagged_rows(lines: Sequence[str], split: Splitter) -> list[list[str]]:
    return [cells for cells in map(split, lines) if len(cells) > 1 and any(map(standard_tag, cells))]


def _token_column(columns: dict[int, tuple[str, ...]], path: StrPath) -> int:
    """The first column that is neither empty nor a numbering of the tokens."""
    first, *rest = [index for index, cells in columns.items() if any(cells)] or columns
    if not rest or not all(map(_IDENTIFIER.fullmatch, columns[first])):
        return first
    # Tokens are numbered from 0 or 1 again in each sentence, so no higher number comes twice in a row.
    if not all(columns[first]) or any(a == b not in ("0", "1") for a, b in pairwise(columns[first])):
        raise InputError(
            "the first column numbers sentences. Delete it, and put an empty line after each one.",
            path,
            code="bad_labels",
        )
    return rest[0]


def _split_at_blanks(line: str) -> list[str]:
    """Split at tabs or else at spaces. A token may itself be a space, or any other white space."""
    if "\t" in line.rstrip():
        first, *rest = line.split("\t")
        return [first, *filter(None, map(str.strip, rest))]
    cells = line.split()
    return [line[0], *cells] if line[:1].isspace() and len(cells) == 1 else cells


def _split_as_csv(delimiter: str, line: str) -> list[str]:
    if '"' not in line or len(line) > csv.field_size_limit():
        return line.split(delimiter)
    cells = next(csv.reader([line], delimiter=delimiter))
    return cells if len(cells) > 1 else line.split(delimiter)  # a bare quotation mark is a token


# Of separators that do equally well, the first wins.
_SPLITTERS: list[Splitter] = [_split_at_blanks, *(partial(_split_as_csv, delimiter) for delimiter in "\t,;|")]


def has_tags(text: str) -> bool:
    """Whether most of its first lines have a tag, under some separator."""
    sample = [line for line in text[:100_000].splitlines()[:200] if line.strip() and not line.startswith("#")]
    return any(2 * len(_tagged_rows(sample, split)) >= len(sample) for split in _SPLITTERS)
