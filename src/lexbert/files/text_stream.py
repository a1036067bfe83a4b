"""Texts to tag, read as a stream: plain lines, JSON Lines with the text in a field, or the rows of a table."""

import json
import logging
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from ..errors import InputError
from ..text import MAX_TEXT_LENGTH, SURROGATE
from . import parquet
from .cells import Lost, as_text, value_of
from .json_lines import escaped, parse_object, to_json
from .sources import NO_HEADER, Source, open_source
from .tables import TOP_ROWS, Table, log_titles, read_table
from .text import StrPath, split_lines
from .text_columns import (
    DEFAULT_FIELD,
    check_is_header,
    continues_header,
    count_headings,
    text_column,
    unfamiliar_header,
)

logger = logging.getLogger(__name__)

MAX_LINE_LENGTH = 8 * MAX_TEXT_LENGTH  # JSON can take six characters to spell one

_JSON_DOCUMENT = re.compile(r'\s*(\[\s*(\{\s*"|"[^"]*"\s*[,\]])|\{\s*[\r\n]\s*")')
_HEADER_WITH_TEXT = re.compile(r"(?=\w*[\t,;])(\w*[\t,;])*text([\t,;]\w*)*[\r\n]")
_encode_row = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=as_text).encode


class Line(NamedTuple):
    number: int
    content: str  # of a table's row, its JSON
    error: InputError | None = None


class TextStream:
    """Plain text, with one text a line. Memory does not grow with their number."""

    def __init__(self, source: Source, field: str = DEFAULT_FIELD) -> None:
        self.source, self.name, self.field = source, source.name, field

    def lines(self) -> Iterator[Line]:
        text = self.source.text("\n" if "\n" in self.source.start else None)  # among LFs, a lone CR is part of a text
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH), ""), 1):
            rest, error = line, None
            while len(rest) == MAX_LINE_LENGTH and not rest.endswith("\n"):
                rest = text.readline(MAX_LINE_LENGTH)
                message = f"this line is over the limit of {MAX_TEXT_LENGTH:,} characters. Split it."
                error = InputError(message, code="text_too_long", limit=MAX_TEXT_LENGTH)
            yield Line(number, line.removeprefix("\ufeff").removesuffix("\n").removesuffix("\r"), error)

    def read(self, line: Line) -> tuple[dict[str, Any], str]:
        """The line's record and its text. A bad line raises an `InputError` that does not name its place."""
        if line.error is not None:
            raise line.error
        if SURROGATE.search(line.content):
            raise InputError(
                "this line has bytes that are not in the file's encoding. Save it again as UTF-8.", code="bad_encoding"
            )
        record, text = self._parse(line.content)
        if len(text) > MAX_TEXT_LENGTH:
            raise InputError(
                f"this text is over the limit of {MAX_TEXT_LENGTH:,} characters. Split it.",
                code="text_too_long",
                limit=MAX_TEXT_LENGTH,
            )
        return record, text

    def with_entities(self, line: Line, record: dict[str, Any], entities: Any) -> str:
        """The line of output for a record."""
        return to_json(record | {"entities": entities})

    def texts(self) -> Iterator[str]:
        return (text for _, text in self.records())

    def records(self) -> Iterator[tuple[dict[str, Any], str]]:
        """Each record with its text, for work in which one bad line is an error."""
        for line in self.lines():
            try:
                yield self.read(line)
            except InputError as error:
                raise error.at(self.name, line.number) from None

    def _parse(self, content: str) -> tuple[dict[str, Any], str]:
        return {"text": content}, content


class JsonTexts(TextStream):
    """JSON Lines. Blank lines are left out."""

    def lines(self) -> Iterator[Line]:
        return (line for line in super().lines() if line.content.strip())

    def with_entities(self, line: Line, record: dict[str, Any], entities: Any) -> str:
        """The record's own fields keep their spelling, such as the digits of a long decimal."""
        if "entities" in record:  # gold labels, perhaps, or a tweet's links
            return to_json({"input_entities": record["entities"]} | record | {"entities": entities})
        own = escaped(line.content.strip().replace("\r", " "))
        return own.removesuffix("}") + ", " + to_json({"entities": entities}).removeprefix("{")

    def _parse(self, content: str) -> tuple[dict[str, Any], str]:
        record = parse_object(content)
        keys = [self.field] if self.field in record else [key for key in record if key.lower() == self.field.lower()]
        if len(keys) != 1:
            fields = ", ".join(list(record)[:9])
            raise InputError(
                f"this record has no field {self.field!r}, only: {fields}. Rename the text's, or pass --field.",
                code="no_column",
                column=self.field,
                columns=list(record),
            )
        if not isinstance(text := record[keys[0]], str):
            raise InputError(
                f"the field {keys[0]!r} is not text. Write it as a string.", code="field_not_text", column=keys[0]
            )
        if half := SURROGATE.search(text):
            raise InputError(
                f"the text has half of a character, {half[0]!r}, at {half.start()}. Replace it.", code="bad_encoding"
            )
        return record, text


class TableTexts(JsonTexts):
    """A table, each of whose rows becomes a line of JSON. Empty rows are left out."""

    def __init__(self, source: Source, field: str = DEFAULT_FIELD) -> None:
        super().__init__(source, field)
        self._read_table = partial(read_table, source, partial(count_headings, field))
        self._table = table = self._read_table()
        self._header = unfamiliar_header(table.top) if table.header is None else table.header
        (line, header), *rows = table.top[self._header :] or [(1, [field])]
        if source.header_line == NO_HEADER:
            self._header, header, rows = -1, [""] * max((len(cells) for _, cells in table.top), default=1), table.top
        below = [cells for _, cells in rows]
        try:
            self._column = text_column(header, below, field)
            if table.header is None and table.top and source.header_line is None:
                check_is_header(header, below, self._column)
        except InputError as error:
            raise error.at(self.name, line or None) from None
        if below and len(header) > 1 and continues_header(header, below[0], self._column):
            header = [lower or upper for upper, lower in zip_longest(header, below[0], fillvalue="")]
            self._header += 1
        self.columns = _distinct(header)
        self.field = self.columns[self._column]
        log_titles(source, table.top[: max(self._header, 0)])
        logger.info("%s: the texts are in the column %r.", self.name, self.field)

    def lines(self) -> Iterator[Line]:
        for number, cells in islice(self._table.rows, self._header + 1, None):
            if "".join(cells[len(self.columns) :]).strip():
                error = "this row has more cells than the header. Put quotation marks around a cell with a separator."
                yield Line(number, _encode_row(cells), InputError(error, code="extra_cells"))
            else:
                values = cells if self.source.kind == "text" else [c if type(c) is str else _in_json(c) for c in cells]
                record = dict(zip_longest(self.columns, values[: len(self.columns)]))
                text = cells[self._column] if self._column < len(cells) else ""
                record[self.field] = as_text(text)
                yield Line(number, _encode_row(record), text.problem if type(text) is Lost else None)

    def typed_records(self) -> Iterator[dict[str, Any]]:
        """The rows of a workbook or of Parquet once more, with the dates and decimals that JSON holds only as text."""
        table: Table = self._read_table()
        for _, cells in islice(table.rows, self._header + 1, None):
            values = (cell.value if type(cell) is Lost else cell for cell in cells)
            yield dict(zip(self.columns, values, strict=True))

    def arrow_types(self) -> dict[str, Any]:
        is_parquet = self.source.kind == "parquet"
        return dict(zip(self.columns, parquet.column_types(self.source), strict=True)) if is_parquet else {}


def read_texts(source: Source, field: str = DEFAULT_FIELD) -> TextStream:
    """A CSV file looks like any text, so its extension, a `field` or a column `text` must say that it is a table."""
    if is_json_lines(source):
        return JsonTexts(source, _json_field(source) if field == DEFAULT_FIELD else field)
    if source.is_spreadsheet or field != DEFAULT_FIELD or _HEADER_WITH_TEXT.match(source.start):
        return TableTexts(source, field)
    return TextStream(source)


@contextmanager
def open_texts(file: StrPath | None, field: str = DEFAULT_FIELD) -> Iterator[TextStream]:
    """Open a file or, for `None` or `-`, standard input."""
    with open_source(file) as source:
        yield read_texts(source, field)


def is_json_lines(source: Source) -> bool:
    start, suffix = source.start, source.suffix
    if _JSON_DOCUMENT.match(start) or (suffix == ".json" and start.lstrip().startswith("[")):
        raise InputError(
            "this is one JSON document. Save it as JSON Lines, with one object on each line.",
            source.name,
            code="bad_json",
        )
    lines = _first_lines(source)
    objects = sum(bool(re.match(r"\{\s*[\"'].*[\"']\s*:", line[:1000])) for line in lines)
    return source.kind == "text" and (suffix in (".jsonl", ".ndjson", ".json") or 2 * objects >= max(len(lines), 1))


def _in_json(cell: Any) -> Any:
    """JSON has no NaN, which pandas stores for an empty cell."""
    value = value_of(cell)
    return None if type(value) is float and not math.isfinite(value) else value


def _first_lines(source: Source) -> list[str]:
    return list(islice(filter(None, map(str.strip, split_lines(source.start))), TOP_ROWS))


def _json_field(source: Source) -> str:
    """The field that would be chosen if the first records were a table."""
    records = []
    for line in _first_lines(source):
        with suppress(InputError):
            records.append(parse_object(line))
    if not (fields := list(dict.fromkeys(key for record in records for key in record))):
        return DEFAULT_FIELD
    try:
        field = fields[text_column(fields, [list(map(record.get, fields)) for record in records], DEFAULT_FIELD)]
    except InputError as error:
        raise error.at(source.name) from None
    if field != DEFAULT_FIELD:
        logger.info("%s: the texts are in the field %r.", source.name, field)
    return field


def _distinct(header: Sequence[str]) -> list[str]:
    """A name for each column, also for one with no heading or with another's. `entities` is taken by the output."""
    names: dict[str, None] = {}
    for number, heading in enumerate(header, 1):
        name = "input_entities" if heading == "entities" else heading or f"column {number}"
        while name in names:
            name += f" ({number})"
        names[name] = None
    return list(names)
