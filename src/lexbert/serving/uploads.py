"""A file from the page: its columns, its texts or entries, and the same file with its entities."""

import io
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from ..dictionaries import read_dictionary
from ..errors import InputError
from ..files import workbooks
from ..files.cells import storable
from ..files.json_lines import parse_object
from ..files.sources import Source
from ..files.table_output import write_table
from ..files.tables import read_table
from ..files.text_columns import DEFAULT_FIELD, count_headings, unfamiliar_header
from ..files.text_stream import JsonTexts, TextStream, is_json_lines, read_texts
from ..jobs.tagged_tables import tagged_sheets
from ..lexicon_entries import Entry, LexiconError, Strength
from ..tagging_entities import Entity
from .batcher import MAX_CHARACTERS, TooLargeError

MAX_ROWS = 100_000
SHOWN_ROWS, SHOWN_CHARACTERS = 3, 200


class Columns(TypedDict):
    sheets: list[str]
    sheet: str | None
    rows: list[list[str]]  # the first ones, or none for plain lines
    header: int  # which of them seems to be that
    field: str | None  # the column of the texts, if that is clear


class Upload(NamedTuple):
    name: str
    data: bytes
    sheet: str | None = None
    field: str = DEFAULT_FIELD

    def columns(self) -> Columns:
        """What it takes to choose a sheet and a column."""
        source = self._open()
        sheets = workbooks.sheet_names(source) if source.kind == "workbook" else []
        try:
            rows, header = _top(source)
        except InputError:
            if self.sheet or len(sheets) < 2:
                raise
            return self._replace(sheet=sheets[0]).columns()
        field = None
        with suppress(InputError):
            field = self._stream().field
        shown = [[storable(cell)[:SHOWN_CHARACTERS] for cell in row] for row in rows[: header + 1 + SHOWN_ROWS]]
        return Columns(sheets=sheets, sheet=source.sheet, rows=shown, header=header, field=field)

    def texts(self) -> list[str]:
        texts = list(islice(self._stream().texts(), MAX_ROWS + 1))
        if len(texts) > MAX_ROWS:
            raise TooLargeError(f"this has over {MAX_ROWS:,} rows. Split it, or use `lexbert tag`.", self.name)
        if long := next((number for number, text in enumerate(texts, 1) if len(text) > MAX_CHARACTERS), None):
            message = f"text {long:,} has over {MAX_CHARACTERS:,} characters. Split it, or use `lexbert tag`."
            raise TooLargeError(message, self.name)
        if not any(map(str.strip, texts)):
            raise InputError("there is no text here. Put one on each line, or choose another column.", self.name)
        return texts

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
        if re.search(r"[=/\\]|::", entry_type + (self.sheet or "").replace("=", "")):  # they would name another file
            raise InputError("the name of a type or a sheet cannot have =, a slash or :: here. Rename it.", self.name)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "dictionary" + re.sub(r"[^.\w]", "", Path(self.name).suffix)[:10])
            path.write_bytes(self.data)
            spec = f"{entry_type and entry_type + '='}{path}{'#' + self.sheet if self.sheet else ''}"
            try:
                return read_dictionary(spec, strength, types, columns)
            except (InputError, LexiconError) as error:
                raise InputError(str(error).replace(str(path), self.name)) from None

    def _open(self) -> Source:
        return Source(io.BytesIO(self.data), self.name, len(self.data), self.sheet)

    def _stream(self) -> TextStream:
        return read_texts(self._open(), self.field)


def _top(source: Source) -> tuple[Sequence[Sequence[Any]], int]:
    """The first rows, and the index of the header."""
    if is_json_lines(source):
        records = list(islice(_records(source), SHOWN_ROWS))
        fields = list(dict.fromkeys(key for record in records for key in record))
        return [fields, *(list(map(record.get, fields)) for record in records)] if fields else [], 0
    if not source.is_spreadsheet:
        return [], 0
    _, top, header = read_table(source, partial(count_headings, DEFAULT_FIELD))
    return [cells for _, cells in top], unfamiliar_header(top) if header is None else header


def _records(source: Source) -> Iterator[dict[str, Any]]:
    for line in JsonTexts(source).lines():
        with suppress(InputError):  # it is reported when the texts are read
            yield parse_object(line.content)
