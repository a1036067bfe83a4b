"""Which row of a table of texts is its header, and which column holds the texts."""

import re
from collections.abc import Sequence
from statistics import median
from typing import Any

from ..errors import InputError
from ..text import fold
from .cells import Row
from .quoting import name_or_number
from .tables import MAX_TITLE_ROWS, find_columns, listed

DEFAULT_FIELD = "text"

_USUAL_HEADINGS = frozenset(["text", "content", "sentence", "文本", "内容", "內容", "正文", "句子"])
_DIGIT = re.compile(r"\d")


def count_headings(field: str, cells: Sequence[str]) -> int:
    """1 if the row names the column of the texts."""
    wanted = _USUAL_HEADINGS if field == DEFAULT_FIELD else () if field.isdecimal() else [fold(field.strip())]
    return any(fold(cell) in wanted for cell in cells if len(cell) < 200)


def unfamiliar_header(top: Sequence[Row]) -> int:
    """The first row with a cell over each column that is in use. The first may lack one, as pandas' index does."""
    filled = [{index for index, cell in enumerate(cells) if cell} for _, cells in top]
    used = {index for index in set().union(*filled) if 2 * sum(index in row for row in filled) > len(top)}
    return next((index for index, row in enumerate(filled[: MAX_TITLE_ROWS + 1]) if row >= used - {0}), 0)


def check_is_header(header: Sequence[str], below: Sequence[Sequence[str]], column: int) -> None:
    """A text that passed for a heading would go untagged. A heading is shorter than texts, or stands over numbers."""
    lengths = [len(cells[column]) for cells in below if column < len(cells)]
    numeric = [index for index, cells in enumerate(zip(*below, strict=False)) if all(map(_DIGIT.search, cells))]
    over_numbers = [header[index] for index in numeric if index != column and index < len(header)]
    if over_numbers:
        is_header = not all(map(_DIGIT.search, over_numbers))
    else:
        is_header = bool(lengths) and 2 * len(header[column]) <= median(lengths)
    if not is_header:
        raise InputError(
            f"cannot tell whether {header[column][:40]!r} is a heading or a text. "
            f"If it is a heading, give it as --field. If not, add a header row that names it {DEFAULT_FIELD!r}.",
            code="heading_or_text",
            cell=header[column][:40],
        )


def continues_header(header: Sequence[str], under: Sequence[str], column: int) -> bool:
    """Whether the next row is the header's second: the heading of the texts is merged down into it, or repeated."""
    return bool(header[column]) and list(under[column : column + 1]) == [header[column]]


def text_column(header: Sequence[str], below: Sequence[Sequence[Any]], field: str) -> int:
    """The column that `field` names. By default, the only one with a usual heading, or else the only one with prose."""
    columns = find_columns(header, field)
    if not columns and field == DEFAULT_FIELD:
        usual = [index for index, heading in enumerate(header) if fold(heading) in _USUAL_HEADINGS]
        filled = [
            [cells[index] for cells in below if index < len(cells) and cells[index]] for index in range(len(header))
        ]
        prose = [index for index, cells in enumerate(filled) if 3 * sum(map(_is_prose, cells)) > len(cells)]
        columns = usual or prose or ([0] if len(header) == 1 else [])
    if len(columns) == 1:
        return columns[0]
    if field != DEFAULT_FIELD and not columns:
        raise InputError(
            f"there is no column {field!r}, only {listed(header)}. Give one of them as --field.",
            code="no_column",
            column=field,
            columns=header,
        )
    example = max(columns, default=0, key=lambda index: sum(len(str(c[index])) for c in below if index < len(c)))
    argument = f'"{name_or_number(header, example)}"'
    raise InputError(
        f"cannot tell which of the columns {listed(header)} holds the texts. "
        f"Name just that one {DEFAULT_FIELD!r}, or choose it, as with --field {argument}.",
        code="choose_text_column",
    )


def _is_prose(cell: Any) -> bool:
    """Whether it is more than a number, a date or a code."""
    if not isinstance(cell, str):
        return False
    start = cell[:200].strip()
    return sum(map(str.isalpha, start)) > len(_DIGIT.findall(start)) and (" " in start or not start.isascii())
