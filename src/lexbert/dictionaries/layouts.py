"""Any dictionary as rows of text, with the columns of each role."""

import logging
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from ..errors import InputError
from ..files.cells import Lost, Row, as_text
from ..files.json_lines import parse_object
from ..files.sources import Source
from ..files.tables import DELIMITERS, listed, log_titles, read_table
from ..files.text_stream import JsonTexts, is_json_lines
from .columns import Chosen, Columns, count_headings, find_roles
from .headers import check_aliases_have_headings, check_one_row, is_filled, spread_merged
from .lists import ListReader

logger = logging.getLogger(__name__)

# A comment, a hint for Excel, and Markdown's fence and rule. The space keeps hashtags and `#9` as words.
_COMMENTS = ("# ", "sep=", "```", "|--", "| --", "|:-", "| :-")
_TOTAL = re.compile(r"[合总總共] *[计計][:：]?|grand total", re.IGNORECASE)  # a bare `Total` is also a brand
_NOT_WORDS = {
    "markup or code": re.compile(
        r"^</?[A-Za-z].*>$|[{}]$|\);$|^INSERT INTO "  # XML, programs and SQL
        r"|^(- )?[\w.-]+(: |:$| ?= ?)|^\[[A-Za-z]+\]$",  # YAML and INI
        re.ASCII,
    ),
    "running text": re.compile(r"。|^(\S+ ){5}.*[a-z]{4}[.?!]$"),
}


class Layout(NamedTuple):
    rows: Iterable[Row]  # with text in the columns that have a role
    width: int
    columns: Columns
    description: str


def read_layout(source: Source, chosen: Chosen, types: Collection[str], needs_types: bool) -> Layout:
    """`types` are those that the file may well have, folded. Unless it `needs_types`, they are not used."""
    if is_json_lines(source):
        if chosen:
            raise InputError(
                "the phrases of an EntityRuler have no columns. Leave out --columns.", source.name, code="bad_json"
            )
        description = "spaCy's EntityRuler: word = 'pattern', type = 'label', id = 'id'"
        return Layout(_phrases(source), 3, {"word": [0], "type": [1], "id": [2]}, description)
    rows, top, index = read_table(source, partial(count_headings, chosen, types), DELIMITERS + "，；", _COMMENTS)
    if not top:
        return Layout(rows, 1, {"word": [0]}, "")
    if index is None and count_headings({}, types, top[0][1][0].split()) > 1:
        raise InputError(
            "spaces separate these columns, but words can hold them. Use tabs.",
            source.name,
            top[0][0],
            code="spaces_between_columns",
        )
    if index is None and not chosen:
        description = "no header: word = the first column, then any type or strength. Numbers are not used"
        _check_holds_words(source, [(line, " ".join(cells).strip()) for line, cells in top], 1)
        rows = _as_shown(source, rows, range(len(top[0][1])))
        first = list(islice(rows, len(top)))  # a cell that is lost here must be named before it causes a doubt
        rows = ListReader(source, types, needs_types).rows(top, chain(first, rows))
        return Layout(rows, 3, {"word": [0], "type": [1], "strength": [2]}, description)

    if index is None:
        header, rows = _numbered_columns(source, top, rows, chosen)
    else:
        header = spread_merged(top[index][1], source.merged_across.get(top[index][0], ()))
    below = top[(index or 0) + 1 :]
    cells_below = [cells for _, cells in below]
    try:
        if index is not None and below and source.kind != "parquet":
            check_one_row(top[index - 1][1] if index else (), top[index][1], cells_below[0])
        if "alias" not in chosen:
            check_aliases_have_headings(header, cells_below)
        columns = find_roles(header, cells_below, chosen, needs_types)
    except InputError as error:
        raise error.at(source.name, top[index or 0][0] or None) from None
    if "word" not in chosen:
        [at] = columns["word"]
        _check_holds_words(source, [(line, cells[at]) for line, cells in below if at < len(cells)], at + 1)

    if index is not None:
        log_titles(source, top[:index])
        rows = _data_rows(source, islice(rows, index + 1, None), top[index][1])
    used = {index for found in columns.values() for index in found}
    rows = _as_shown(source, rows, used, columns["id"])
    if {"cui", "name"} <= set(header):
        rows = _medcat_rows(rows, header)
    names = [heading or f"column {number}" for number, heading in enumerate(header, 1)]
    roles = [f"{role} = {listed(names[i] for i in found)}" for role, found in columns.items() if found]
    unused = [name for i, name in enumerate(names) if i not in used and (header[i] or is_filled(cells_below, i))]
    return Layout(rows, len(header), columns, "; ".join(roles) + (f". Not used: {listed(unused)}" if unused else ""))


def _numbered_columns(
    source: Source, top: Sequence[Row], rows: Iterator[Row], chosen: Chosen
) -> tuple[Sequence[str], Iterator[Row]]:
    """The header and the rows of a table in which no heading is known, and whose columns the user has chosen."""
    names = [name for names in chosen.values() for name in names]
    numbers = [int(name) for name in names if name.isdecimal()]
    width = max(len(cells) for _, cells in top)
    if width == 1 and (width := min(max(numbers, default=1), 100)) > 1:  # then spaces separate the columns
        split = str.rsplit if chosen.get("word") == ["1"] else str.split
        rows = ((line, split(" ".join(cells), None, width - 1)) for line, cells in _as_shown(source, rows, [0]))
    return top[0][1] if len(numbers) < len(names) else [str(number + 1) for number in range(width)], rows


def _check_holds_words(source: Source, cells: Sequence[tuple[int, str]], column: int) -> None:
    """Refuse code, settings and prose, which any text file would otherwise turn into entries."""
    for what, pattern in _NOT_WORDS.items():
        found = [(line, cell) for line, cell in cells if pattern.search(cell[:1000])]
        if 2 * len(found) > len(cells):
            line, cell = found[0]
            raise InputError(
                f"this is {what}, such as {cell[:40]!r}, and not a list of words. Put one word on each line, or in a "
                f'column named "word". If these are the words, add --columns "word={column}".',
                source.name,
                line or None,
                code="not_words",
                cell=cell[:40],
            )


def _as_shown(source: Source, rows: Iterator[Row], used: Collection[int], ids: Collection[int] = ()) -> Iterator[Row]:
    """The rows with text in the columns that are used. A workbook must not have lost what they hold."""
    if source.kind == "text":
        yield from rows
        return
    may_lack_zeros = source.hides_formats
    for line, row in rows:
        cells = list(row)
        for index in used:
            if index >= len(cells) or type(cell := cells[index]) is str:
                continue
            if isinstance(cell, Lost):
                raise cell.problem.at(source.name, line)
            cells[index] = text = as_text(cell)
            if index in ids and isinstance(cell, date) and source.kind == "workbook":
                message = f"this id has become the date {text}. Give its column the format Text, and enter it again."
                raise InputError(message, source.name, line, code="id_is_date", cell=text)
            if index in ids and may_lack_zeros and text:
                message = "%s:%d: this id is the number %s. If it is shown with more zeros, save the workbook as .xlsx."
                logger.warning(message, source.name, line, text)
                may_lack_zeros = False
        yield line, cells


def _medcat_rows(rows: Iterator[Row], header: Sequence[str]) -> Iterator[Row]:
    """MedCAT puts `|` between names, and marks a concept's standard name with P. That must be its first word."""
    at = header.index("name")
    if "name_status" in header:
        status = header.index("name_status")
        rows = iter(sorted(rows, key=lambda row: "P" not in row[1][status : status + 1]))
    for line, cells in rows:
        for name in "".join(cells[at : at + 1]).split("|"):
            yield line, [*cells[:at], name, *cells[at + 1 :]]


def _data_rows(source: Source, rows: Iterator[Row], header: list[str]) -> Iterator[Row]:
    if len(header) == 1:
        return rows
    first = next(filter(None, header), "")
    # Files joined end to end repeat their header.
    rows = (row for row in rows if first not in row[1] or list(map(as_text, row[1])) != header)
    return _without_total(source, rows)


def _without_total(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    if (last := next(rows, None)) is None:
        return
    for row in rows:
        yield last
        last = row
    if _TOTAL.fullmatch(next(filter(None, (as_text(cell).strip() for cell in last[1])), "")):
        logger.info("%s:%d: skipped the row of totals.", source.name, last[0])
    else:
        yield last


def _phrases(source: Source) -> Iterator[Row]:
    for number, line, _ in JsonTexts(source).lines():
        try:
            record = parse_object(line)
            if isinstance(record.get("pattern"), list):
                raise InputError(
                    "this is a pattern of tokens, and only phrases can be read. Write it as a string.", code="bad_json"
                )
            if not all(isinstance(record.get(key), str) for key in ("label", "pattern")):
                raise InputError(
                    'this JSON is not a phrase of an EntityRuler. Write {"label": "…", "pattern": "…"}.',
                    code="bad_json",
                )
        except InputError as error:
            raise error.at(source.name, number) from None
        yield number, (record["pattern"], record["label"], as_text(record.get("id")))
