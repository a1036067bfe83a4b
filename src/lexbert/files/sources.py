"""An open file or pipe, and what its first bytes say about it."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Literal

from ..errors import InputError
from .other_formats import refuse_markup
from .text import MARK_DAMAGE, StrPath, encoding_of, open_file

Kind = Literal["text", "workbook", "parquet"]

STANDARD_INPUT = "standard input"
NO_HEADER = 0  # as a `header_line`
HEAD_BYTES = 2**20  # the encoding and the format are told from this much

_SIGNATURES: dict[bytes, Kind] = {b"PK\x03\x04": "workbook", b"\xd0\xcf\x11\xe0": "workbook", b"PAR1\x15": "parquet"}

# Many systems export text under a workbook's name.
_TABLE_SUFFIXES = (".csv", ".tsv", ".xls", ".xlsx")


class Source:
    """Text can be read once, as a stream. A workbook or Parquet can be read again and again.

    `position` goes from 0 to `size`, in bytes of text or else in rows. `start` is the beginning of the text.
    """

    def __init__(self, stream: IO[bytes], name: str, size: int | None = None, sheet: str | None = None) -> None:
        self.stream, self.name, self.size, self.sheet, self.position = stream, name, size, sheet, 0
        self.suffix = Path(name).suffix.lower()
        self.is_interactive = stream.isatty()
        self._head = b"" if self.is_interactive else stream.read(HEAD_BYTES)
        self.kind: Kind = next((kind for mark, kind in _SIGNATURES.items() if self._head.startswith(mark)), "text")
        self.is_spreadsheet = self.kind != "text" or self.suffix in _TABLE_SUFFIXES
        self.start = ""
        self.merged_across: dict[int, list[range]] = {}  # by a sheet's row, the cells that are merged into one
        self.header_line: int | None = None  # of a table, if a person has chosen it
        self.hides_formats = False  # as a workbook other than .xlsx does
        if sheet is not None and self.kind != "workbook":
            raise InputError(
                f"this is not a workbook, so it has no sheets. Leave out #{sheet}.", name, code="no_sheets"
            )
        if self.kind == "text":
            whole = _whole_characters(self._head)
            self._encoding = sys.stdin.encoding if self.is_interactive else encoding_of(whole, name)
            self.start = whole.decode(self._encoding, MARK_DAMAGE).removeprefix("\ufeff")
            refuse_markup(self.start, name)
        elif not stream.seekable():
            self.stream = io.BytesIO(self._head + stream.read())

    def text(self, newline: str | None = "") -> IO[str]:
        """All of the text, with a surrogate in the place of any bytes that are not in its encoding."""
        return io.TextIOWrapper(io.BufferedReader(_Replayed(self._head, self)), self._encoding, MARK_DAMAGE, newline)


@contextmanager
def open_source(file: StrPath | None) -> Iterator[Source]:
    """Open `FILE`, `WORKBOOK#SHEET` or, for `None` or `-`, standard input."""
    if file is None or os.fspath(file) == "-":
        yield Source(sys.stdin.buffer, STANDARD_INPUT)
    else:
        path, sheet = split_sheet(file)
        with open_file(path) as stream:
            yield Source(stream, path, os.fstat(stream.fileno()).st_size or None, sheet)


def split_sheet(file: StrPath) -> tuple[str, str | None]:
    name = os.fspath(file)
    path, _, sheet = name.rpartition("#")
    return (path, sheet) if os.path.isfile(path) and not os.path.exists(name) else (name, None)


def _whole_characters(head: bytes) -> bytes:
    """In our encodings, a character ends with any byte below the digits that brings the length to an even number."""
    if len(head) < HEAD_BYTES:
        return head
    return head[: next((end for end in range(HEAD_BYTES, 0, -2) if head[end - 1] < ord("0")), 0)]


class _Replayed(io.RawIOBase):
    """A stream whose head has been read already. A pipe cannot seek back."""

    def __init__(self, head: bytes, source: Any) -> None:
        self._head, self._source = io.BytesIO(head), source

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._head.readinto(buffer) or self._source.stream.readinto1(buffer)
        self._source.position += size
        return size
