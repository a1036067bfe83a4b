"""A file from the page: its columns, its texts or entries, and the same file with its entities."""

import io
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from ..corpora.examples import Example
from ..corpora.splits import read_examples
from ..dictionaries import read_dictionary
from ..errors import InputError
from ..files import workbooks
from ..files.cells import Row, storable
from ..files.json_lines import parse_object
from ..files.sources import Source
from ..files.table_output import write_table
from ..files.tables import TOP_ROWS, read_table
from ..files.text_columns import DEFAULT_FIELD, count_headings, unfamiliar_header
from ..files.text_stream import JsonTexts, TextStream, is_json_lines, read_texts
from ..jobs.tagged_tables import tagged_sheets
from ..lexicon_entries import Entry, Strength
from ..tagging_entities import Entity
from ..text import UserError
from .batcher import MAX_CHARACTERS, TooLargeError

MAX_ROWS = 100_000
SHOWN_ROWS, SHOWN_CHARACTERS = 3, 200
MAX_CELL = 40  # characters. A longer cell is no id


class Columns(TypedDict):
    sheets: list[str]
    sheet: str | None
    rows: list[list[str]]  # the first ones, or none for plain lines
    lines: list[int]  # their numbers in the file
    header: int  # which of them seems to be that
    field: str | None  # the column of the texts, if that is clear


class Upload(NamedTuple):
    name: str
    data: bytes
    sheet: str | None = None
    field: str = DEFAULT_FIELD
    header_line: int | None = None

    @property
    def title(self) -> str:
        return f"{self.name}#{self.sheet}" if self.sheet else self.name

    def columns(self) -> Columns:
        """What it takes to choose a sheet and a column."""
        source = self._open()
        sheets = workbooks.sheet_names(source) if source.kind == "workbook" else []
        try:
            top, header = _top(source)
        except InputError:
            if self.sheet or len(sheets) < 2:
                raise
            return self._replace(sheet=sheets[0]).columns()
        field = None
        with suppress(InputError):
            field = self._stream().field
        top = top[: header + 1 + SHOWN_ROWS]
        rows = [[storable(cell)[:SHOWN_CHARACTERS] for cell in cells] for _, cells in top]
        lines = [line for line, _ in top]
        return Columns(sheets=sheets, sheet=source.sheet, rows=rows, lines=lines, header=header, field=field)

    def texts(self) -> list[str]:
        return [text for text, _ in self.texts_and_cells()]

    def texts_and_cells(self) -> list[tuple[str, list[str]]]:
        """Each text, with the short cells of its row's other columns."""
        stream = self._stream()
        rows = [
            (text, _short_cells(value for name, value in record.items() if name != stream.field))
            for record, text in islice(stream.records(), MAX_ROWS + 1)
        ]
        if len(rows) > MAX_ROWS:
            message = f"this has over {MAX_ROWS:,} rows. Split it, or use `lexbert tag`."
            raise TooLargeError(message, self.name, code="too_many_rows", limit=MAX_ROWS)
        if long := next((number for number, (text, _) in enumerate(rows, 1) if len(text) > MAX_CHARACTERS), None):
            message = f"text {long:,} has over {MAX_CHARACTERS:,} characters. Split it, or use `lexbert tag`."
            raise TooLargeError(message, self.name, code="text_too_long", limit=MAX_CHARACTERS)
        if not any(text.strip() for text, _ in rows):
            message = "there is no text here. Put one on each line, or choose another column."
            raise InputError(message, self.name, code="no_texts")
        return rows

    def other_columns(self) -> list[str]:
        stream = self._stream()
        names = dict.fromkeys(name for record, _ in islice(stream.records(), TOP_ROWS) for name in record)
        return [name for name in names if name not in (stream.field, "entities")]

    def tagged(self, found: Mapping[int, Sequence[Entity]], suffix: str) -> bytes:
        """What `lexbert tag` would write, with the entities of each text by its number."""
        stream = self._stream()
        lines = [
            stream.with_entities(line, stream.read(line)[0], found.get(number, []))
            for number, line in enumerate(stream.lines(), 1)
        ]
        if suffix == "jsonl":
            return "".join(lines).encode()
        with tempfile.TemporaryDirectory() as folder:
            write_table(path := Path(folder, f"tagged.{suffix}"), tagged_sheets(lambda: lines, stream))
            return path.read_bytes()

    def entries(self, entry_type: str, strength: Strength, types: Sequence[str] | None, columns: str) -> list[Entry]:
        if re.search(r"[=/\\]|::", entry_type):  # it would name another file
            raise InputError("a type cannot have =, a slash or :: here. Rename it.", self.name, code="bad_name")
        with self._on_disk() as file:
            return read_dictionary(
                f"{entry_type and entry_type + '='}{file}", strength, types, columns, self.header_line
            )

    def examples(self, complete: bool) -> list[Example]:
        with self._on_disk() as file:
            return read_examples(file, partial=True, field=self.field, complete=complete)

    @contextmanager
    def _on_disk(self) -> Iterator[str]:
        """`FILE[#SHEET]`, for the readers that take a path. Their errors get the file's own name back."""
        if re.search(r"[/\\]|::", self.sheet or ""):
            raise InputError("a sheet cannot have a slash or :: here. Rename it.", self.name, code="bad_name")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "upload" + re.sub(r"[^.\w]", "", Path(self.name).suffix)[:10])
            path.write_bytes(self.data)
            try:
                yield f"{path}#{self.sheet}" if self.sheet else str(path)
            except UserError as error:
                error.message = error.message.replace(str(path), self.name)
                raise error.at(self.name, error.line) from None

    def _open(self) -> Source:
        source = Source(io.BytesIO(self.data), self.name, len(self.data), self.sheet)
        source.header_line = self.header_line
        return source

    def _stream(self) -> TextStream:
        return read_texts(self._open(), self.field)


def _short_cells(values: Iterable[object]) -> list[str]:
    cells = (" ".join(storable(value).split()) for value in values)
    return [cell for cell in cells if 0 < len(cell) <= MAX_CELL]


def _top(source: Source) -> tuple[Sequence[Row], int]:
    """The first rows, and the index of the header."""
    if is_json_lines(source):
        records = list(islice(_records(source), SHOWN_ROWS))
        fields = list(dict.fromkeys(key for record in records for key in record))
        return list(enumerate([fields, *(list(map(record.get, fields)) for record in records)] if fields else [])), 0
    if not source.is_spreadsheet:
        return [], 0
    _, top, header = read_table(source, partial(count_headings, DEFAULT_FIELD))
    return top, unfamiliar_header(top) if header is None else header


def _records(source: Source) -> Iterator[dict[str, Any]]:
    for line in JsonTexts(source).lines():
        with suppress(InputError):  # it is reported when the texts are read
            yield parse_object(line.content)
