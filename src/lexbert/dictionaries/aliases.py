"""Several aliases in one cell. A column has one separator, so that the other marks can be parts of names."""

import ast
import logging
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from ..errors import InputError
from ..files.cells import Row
from .words import PLACEHOLDERS, word_of

logger = logging.getLogger(__name__)

_OUTSIDE_BRACKETS = r"(?![^(（\n]{0,60}[)）])"
# Not the comma of `1,6-二磷酸果糖`, `N,N-二甲基甲酰胺` or `Acme, Inc.`
_COMMA = (
    r"[,，](?!(?<=[\d'′].)\d)"
    r"(?!(?<=[A-Za-zα-ω\d'′].)(?<![A-Za-z]{2}.)[A-Za-zα-ω]['′]*[-,，])"
    r"(?![^\S\n]*(?i:inc|ltd|llc)\b)"
)
# A slash is not among them, since it joins the parts of one name.
_MARKS = {
    "bar": re.compile("[|｜]"),
    "semicolon": re.compile(f"[;；]{_OUTSIDE_BRACKETS}"),
    "、": re.compile(f"、{_OUTSIDE_BRACKETS}"),
    "comma": re.compile(_COMMA + _OUTSIDE_BRACKETS),
}
# A comma as English writes it may separate `Tylenol, Panadol`, or be a part of `Diabetes Mellitus, Type 2`.
_PLAIN_COMMA = re.compile(_COMMA + r"(?!(?<=[ -ɏ],) [ -ɏ])" + _OUTSIDE_BRACKETS)
_SIGNS_OF_LISTS = _MARKS | {"comma": _PLAIN_COMMA}
_LINE_BREAK = re.compile(r"\S\s*[\r\n]\s*\S")

SEPARATORS = {name: [name] for name in _MARKS} | {"any": list(_MARKS), "none": []}


def alias_splitter(rows: Iterable[Row], column: int, chosen: str | None, file: str) -> Callable[[str], list[str]]:
    """A function from a cell of the column to its aliases. `chosen` is one of `SEPARATORS`, if the user gave it."""
    cells = [(line, row[column]) for line, row in rows if column < len(row)]
    marks = _marks_in(cells, file) if chosen is None else SEPARATORS[chosen]
    separator = re.compile("|".join([r"[\r\n]", *(_MARKS[name].pattern for name in marks)]))

    def split(cell: str) -> list[str]:
        if not cell:
            return []
        items = _items(cell) if cell.startswith("[") else None
        pieces = separator.split(cell) if items is None else items
        return [alias for alias in map(word_of, pieces) if alias not in PLACEHOLDERS]

    return split


def _marks_in(cells: Sequence[tuple[int, str]], file: str) -> list[str]:
    """The column's separator, if it has one. No name holds a bar, so a bar settles it."""
    column = "\n".join([cell for _, cell in cells])
    if "[" in column:
        cells = [(line, cell) for line, cell in cells if not cell.startswith("[") or _items(cell) is None]
        column = "\n".join([cell for _, cell in cells])

    def first_with(mark: re.Pattern[str]) -> tuple[int, str]:
        return next((line, cell[:40]) for line, cell in cells if mark.search(cell))

    found = [name for name, sign in _SIGNS_OF_LISTS.items() if sign.search(column)]
    if len(found) > 1:
        (_, one), (line, other) = (first_with(_SIGNS_OF_LISTS[name]) for name in found[:2])
        if found[0] != "bar":
            raise InputError(
                f"cannot tell what separates the aliases: {found[0]!r} as in {one!r}, or {found[1]!r} as in {other!r}. "
                f'Put | between them, or add --columns "separator=any" if every such mark does, '
                f'or "separator={found[0]}" if only that one does.',
                file,
                line,
                code="choose_separator",
                cell=one,
            )
        logger.warning("%s:%d: only | separates these aliases, so other marks are kept, as in %r.", file, line, other)
    if not found and _MARKS["comma"].search(column) and not any(_LINE_BREAK.search(cell) for _, cell in cells):
        line, cell = first_with(_MARKS["comma"])
        raise InputError(
            f"cannot tell whether {cell!r} is one alias or several. Put | between aliases, or add "
            '--columns "separator=comma" if commas separate them, or "separator=none" if they do not.',
            file,
            line,
            code="choose_separator",
            cell=cell,
        )
    return found[:1]


def _items(cell: str) -> list[str] | None:
    """Those of a list of Parquet, or of one that pandas or JSON wrote into a cell."""
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError, TypeError):
        return list(map(str, ast.literal_eval(cell)))
    return None
