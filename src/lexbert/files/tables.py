"""The one reader of tables: CSV and TSV, workbooks and Parquet."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from ..errors import InputError
from ..text import MAX_TEXT_LENGTH, fold
from . import parquet, workbooks
from .cells import Row, as_text
from .sources import Source

logger = logging.getLogger(__name__)

DELIMITERS = "\t,;|"
TOP_ROWS = 200
MAX_TITLE_ROWS = 10
MAX_SAMPLE_LENGTH = 100_000  # of a line, while the delimiter is sought, so that no cell is over csv's limit

_DIGITS = re.compile(r"\d+")

# How many of a row's cells the caller knows as headings.
CountHeadings = Callable[[Sequence[str]], int]

csv.field_size_limit(8 * MAX_TEXT_LENGTH)


class Table(NamedTuple):
    rows: Iterator[Row]  # all that hold anything, titles and header too
    top: list[tuple[int, list[str]]]  # the first of them, as trimmed text
    header: int | None  # its index among the rows, if one has known headings


def read_table(
    source: Source, count_headings: CountHeadings, delimiters: str = DELIMITERS, comments: tuple[str, ...] = ()
) -> Table:
    """Start to read a table. In text, the lines that start with one of `comments` are left out."""
    if source.kind == "text":
        rows = _text_rows(source, count_headings, delimiters, comments)
    else:
        rows = parquet.rows(source) if source.kind == "parquet" else workbooks.rows(source)
    first = list(islice(rows, TOP_ROWS))
    top = [(line, [as_text(cell).strip() for cell in cells]) for line, cells in first]
    if source.kind == "parquet":
        header: int | None = 0
    elif source.header_line is None:
        header = _find_header(top, count_headings)
    else:
        header = next((index for index, (line, _) in enumerate(top) if line == source.header_line), None)
    return Table(chain(first, rows), top, header)


def log_titles(source: Source, titles: Sequence[Row]) -> None:
    if titles:
        shown = (" ".join(filter(None, cells))[:40] for _, cells in titles)
        logger.info("%s: skipped above the header: %s", source.name, listed(shown))


def find_columns(header: Sequence[str], wanted: str) -> list[int]:
    """The columns with this heading, or else with it in another case or width, or else with this number."""
    wanted = wanted.strip()
    return (
        [index for index, heading in enumerate(header) if heading == wanted]
        or [index for index, heading in enumerate(header) if fold(heading) == fold(wanted)]
        or [index for index in range(len(header)) if str(index + 1) == wanted]
    )


def listed(cells: Iterable[str]) -> str:
    return ", ".join(repr(cell[:40]) for cell in islice(cells, 50))


def _find_header(top: Sequence[Row], count_headings: CountHeadings) -> int | None:
    """The row with the most headings. Data can hold one by chance, so one is enough only under what are titles."""
    rows = top[: MAX_TITLE_ROWS + 1]
    widths = [sum(map(bool, cells)) for _, cells in rows]
    after_gap = next((index for index in range(1, len(rows)) if rows[index][0] > rows[index - 1][0] + 1), None)
    counts = {
        index: count
        for index, count in enumerate(count_headings(cells) for _, cells in rows)
        if count > 1 or (count and (index == after_gap or widths[index] > max(widths[:index], default=0)))
    }
    return max(counts, key=counts.__getitem__, default=None)


def _text_rows(
    source: Source, count_headings: CountHeadings, delimiters: str, comments: tuple[str, ...]
) -> Iterator[Row]:
    row_lines: list[str] = []  # those of the row that is being read

    def cleaned(lines: Iterable[str]) -> Iterator[str]:
        for line in lines:
            line = line.removeprefix("\ufeff")  # files joined end to end keep their byte order marks
            row_lines.append(line)
            yield "\n" if line.startswith(comments) else line

    text = source.text()
    first = list(islice(text, TOP_ROWS))
    sample = [line[:MAX_SAMPLE_LENGTH] for line in cleaned(first) if line.strip()]
    delimiter = _delimiter(sample, count_headings, delimiters)
    padded = delimiter != "\t" and all(f"{delimiter} " in line for line in sample if delimiter in line)
    reader = csv.reader(cleaned(chain(first, text)), delimiter=delimiter, skipinitialspace=padded, strict=True)
    while True:
        number = reader.line_num + 1
        row_lines.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error):
                message = f"a cell has over {MAX_TEXT_LENGTH:,} characters. Split it, or close its quotation marks."
                raise InputError(message, source.name, number, code="bad_quotes") from None
            if len(row_lines) > 1 or "expected after" not in str(error):
                message = f"cannot read this row ({error}). Check its quotation marks."
                raise InputError(message, source.name, number, code="bad_quotes") from None
            cells = row_lines[0].rstrip("\r\n").split(delimiter)  # as in `"Blue" Fern`: people and scripts do not quote
        if len(row_lines) > 1 and _look_like_rows(row_lines, delimiter, len(cells)):
            raise InputError(
                f"a quotation mark makes one row of the lines {number} to {reader.line_num}, though each looks like a "
                "row. If they are rows, delete the mark. If they are one, save the table as .xlsx.",
                source.name,
                number,
                code="bad_quotes",
            )
        if "".join(cells).strip():
            yield number, cells


def _look_like_rows(lines: Sequence[str], delimiter: str, width: int) -> bool:
    """Whether each line has all the cells of a row, as when a text starts with `"` and a later one ends in it.

    A text of several lines may well have a comma in each, so then one column must be alike too, as ids are.
    """
    rows = [line.rstrip("\r\n").split(delimiter) for line in lines if line.strip()]
    if width < 2 or any(len(cells) != width for cells in rows):
        return False
    full_columns = [cells for cells in zip(*rows, strict=True) if all(cell.strip('" ') for cell in cells)]
    if delimiter == "\t":
        return bool(full_columns)
    return any(len({_DIGITS.sub("0", cell) for cell in cells}) == 1 for cells in full_columns)


def _delimiter(lines: Sequence[str], count_headings: CountHeadings, delimiters: str) -> str:
    """The one that shows most headings, or else that splits most rows. A tab leaves the lines of one column whole."""

    def merit(delimiter: str) -> tuple[int, int, int]:
        rows = [[cell.strip(' "') for cell in cells] for cells in csv.reader(lines, delimiter=delimiter)]
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        header = _find_header(list(enumerate(rows)), count_headings)
        if header is not None and (len(rows[header]) > 1 or delimiter == "\t"):
            return count_headings(rows[header]), len(rows[header]), widths[len(rows[header])]
        is_split = 2 * widths.total() > len(rows) or delimiter == "\t"
        return 0, widths.total() if is_split else -1, max(widths.values(), default=0)

    return max(delimiters, key=merit)
