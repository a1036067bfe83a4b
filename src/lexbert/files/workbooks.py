"""Excel workbooks, in and out."""

import logging
import math
import tempfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache, partial
from itertools import chain, count, islice
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import ParseError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ..errors import InputError
from .cells import Formatted, Lost, Row, Sheet, storable
from .number_formats import pads_with_zeros, shown
from .other_formats import binary_format
from .quoting import is_quotable, name_or_number
from .sources import Source
from .xlsx_details import Details, column_letters, is_xlsx, read_details, without_unusable_dimensions

logger = logging.getLogger(__name__)

# Excel's limits. It counts a cell's length in UTF-16 units.
MAX_ROWS, MAX_COLUMNS, MAX_CELL_LENGTH, MAX_DIGITS = 1_048_576, 16_384, 32_767, 15
MAX_NOTE_ROWS = 10
LONG_CELLS = "Long cells"

# What zipfile and ElementTree raise for a damaged file.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, OSError, ParseError, RuntimeError, ValueError)
_TIME_FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}


def sheet_names(source: Source) -> list[str]:
    with _opened(source) as workbook:
        return workbook.sheet_names


def rows(source: Source) -> Iterator[Row]:
    """The rows of the chosen sheet. A cell that is merged downwards counts in each of its rows."""
    with _opened(source) as workbook:
        sheet = _chosen_sheet(workbook, source)
        source.hides_formats = not is_xlsx(source.stream)
        formats, unsaved = Details({}, []) if source.hides_formats else read_details(source.stream, sheet.name)
    if sheet.start is None or sheet.end is None:
        if unsaved:
            raise _unsaved_formula(*unsaved[0]).problem.at(source.name)
        return
    margin, columns = sheet.start[1], range(sheet.start[1], sheet.end[1] + 1)
    # To calamine, a formula with no value is an empty cell, so it may end the sheet too early.
    source.size = height = max([sheet.end[0], *(row for row, _ in unsaved)]) + 1
    stored: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True, empty_as_none=True)
    all_rows = chain(stored, ([None] * len(columns) for _ in range(sheet.end[0] + 1, height)))
    formulas, merged_down, source.merged_across = defaultdict(list), defaultdict(list), {}
    for row, column in unsaved:
        if column in columns:
            formulas[row].append(column)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        if left in columns:
            source.merged_across.setdefault(top + 1, []).append(range(left - margin, right - margin + 1))
            for row in range(top + 1, min(bottom + 1, height)):
                merged_down[row].append(left - margin)

    above: list[Any] = []
    for row, cells in enumerate(all_rows):
        for index, value in enumerate(cells):
            if type(value) is float and value.is_integer():
                cells[index] = int(value) if abs(value) < 10**MAX_DIGITS else _rounded(value, row, margin + index)
            elif type(value) is CellError:
                cells[index] = value.value
        for column, code in formats[row].items() if row in formats else ():
            if column in columns and type(number := cells[column - margin]) in (int, float):
                cells[column - margin] = shown(number, code) if pads_with_zeros(code) else Formatted(number, code)
        for column in formulas.get(row, ()):
            cells[column - margin] = _unsaved_formula(row, column)
        is_filled = _is_filled(cells)
        for column in merged_down.get(row, ()):
            cells[column] = above[column]
        above, source.position = cells, row + 1
        if is_filled:
            yield row + 1, cells


@contextmanager
def _opened(source: Source) -> Iterator[CalamineWorkbook]:
    try:
        stream = without_unusable_dimensions(source.stream) if is_xlsx(source.stream) else source.stream
        stream.seek(0)
        yield CalamineWorkbook.from_filelike(stream)
    except InputError:
        raise
    except PasswordError:
        raise InputError(
            "this workbook has a password. Save a copy without one.", source.name, code="password"
        ) from None
    except (CalamineError, *_DAMAGE) as error:
        raise InputError(_why_unreadable(source.stream, error), source.name, code="bad_workbook") from None


def _why_unreadable(stream: IO[bytes], error: Exception) -> str:
    """Other files are in the same containers as workbooks. A zip file that is cut short does not show what it was."""
    stream.seek(0)
    advice = binary_format(stream.read())
    if advice and "workbook" not in advice and ("zip" not in advice or zipfile.is_zipfile(stream)):
        return f"this is not a workbook but {advice}."
    return f"cannot read this as a workbook ({error}). Open it in Excel, and save it again as .xlsx."


def _chosen_sheet(workbook: CalamineWorkbook, source: Source) -> CalamineSheet:
    """The sheet that the source names or numbers, or else the only one that has more than a few notes."""
    load, names = partial(workbook.get_sheet_by_name, load_merged_cells=True), workbook.sheet_names
    by_name = {str(number): name for number, name in enumerate(names, 1)} | {name: name for name in names}
    if source.sheet in by_name:
        return load(by_name[source.sheet])
    visible = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
    sheets = [load(sheet.name) for sheet in workbook.sheets_metadata if (sheet.typ, sheet.visible) == visible]
    filled = [sheet for sheet in sheets if sheet.height]
    tables = [sheet for sheet in filled if sheet.width > 1 or sheet.height > MAX_NOTE_ROWS] or filled or sheets[:1]
    if len(tables) != 1 or source.sheet is not None:
        problem = "cannot tell which sheet to read" if source.sheet is None else f"there is no sheet {source.sheet!r}"
        file = source.name if is_quotable(source.name) else "FILE"
        example = name_or_number(names, names.index(tables[0].name)) if tables else "SHEET"
        listed = ", ".join(map(repr, names))
        raise InputError(
            f'{problem}. The sheets are {listed}. Name one after the file: "{file}#{example}".',
            source.name,
            code="choose_sheet",
            sheets=names,
        )
    source.sheet = tables[0].name
    if len(names) > 1:
        logger.info("%s: reading the sheet %r, and no other.", source.name, source.sheet)
    return tables[0]


def _rounded(value: float, row: int, column: int) -> Lost:
    cell = f"{column_letters(column)}{row + 1}"
    problem = InputError(
        f"the cell {cell} has a number of over {MAX_DIGITS} digits, which a workbook rounds. "
        "Give its column the format Text, and enter the numbers again from their source.",
        code="rounded_number",
        cell=cell,
    )
    return Lost(int(Decimal(repr(value))) if abs(value) < 1e21 else value, problem)


def _unsaved_formula(row: int, column: int) -> Lost:
    cell = f"{column_letters(column)}{row + 1}"
    message = f"the cell {cell} has a formula with no saved value. Open the workbook in Excel, and save it."
    return Lost(None, InputError(message, code="unsaved_formula", cell=cell))


def _is_filled(cells: Sequence[Any]) -> bool:
    for cell in cells:  # noqa: SIM110 (on every row, `any` takes twice as long)
        if cell is not None and (type(cell) is not str or cell.strip()):
            return True
    return False


def write(path: Path, sheets: Sequence[Sheet]) -> None:
    """Text is never a formula. Rows that do not fit go on in a further sheet, and so do cells."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    if any(len(sheet.header) > MAX_COLUMNS for sheet in sheets):
        raise InputError(
            f"A workbook holds at most {MAX_COLUMNS:,} columns. Write CSV or Parquet instead.",
            code="too_many_columns",
            limit=MAX_COLUMNS,
        )
    with tempfile.TemporaryDirectory() as scratch:
        workbook = Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        writer = _Writer(workbook)
        for sheet in sheets:
            writer.add(sheet)
        if writer.long_cells:
            logger.warning("Some cells are too long for Excel. They go on in the sheet %r.", LONG_CELLS)
            writer.add(Sheet(LONG_CELLS, ["sheet", "row", "column", "continuation"], writer.long_cells.copy))
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError


class _Writer:
    def __init__(self, workbook: Any) -> None:
        self.workbook = workbook
        self.bold = workbook.add_format({"bold": True})
        self.style = cache(lambda code: workbook.add_format({"num_format": code}))
        self.long_cells: list[tuple[str, int, int, str]] = []

    def add(self, sheet: Sheet) -> None:
        remaining = iter(sheet.rows())
        following = list(islice(remaining, 1))
        for part in count(1):
            page = self.workbook.add_worksheet(sheet.name if part == 1 else f"{sheet.name} {part}")
            page.freeze_panes(1, 0)
            page.set_column(0, len(sheet.header) - 1, 20)
            for column, heading in enumerate(sheet.header):
                if heading in sheet.typed_in:
                    page.set_column(column, column, 20, self.style("@"))
                self._write_text(page, 0, column, heading, self.bold)
            row = 0
            for row, cells in enumerate(islice(chain(following, remaining), MAX_ROWS - 1), 1):
                for column, cell in enumerate(cells):
                    if cell is not None and cell != "":
                        self._write(page, row, column, cell)
            page.autofilter(0, 0, row, len(sheet.header) - 1)
            if sheet.chart is not None and part == 1 and row:
                self._add_chart(page, *sheet.chart)
            if not (following := list(islice(remaining, 1))):
                return

    def _add_chart(self, page: Any, rows: int, columns: range) -> None:
        """The first column names the bars."""
        chart = self.workbook.add_chart({"type": "bar", "subtype": "stacked"})
        for column in columns:
            names, values = ([page.name, 1, own, rows, own] for own in (0, column))
            chart.add_series({"name": [page.name, 0, column], "categories": names, "values": values})
        chart.set_y_axis({"reverse": True})
        chart.set_size({"width": 900, "height": 560})
        page.insert_chart(1, min(columns.stop, 16) + 1, chart)

    def _write(self, page: Any, row: int, column: int, cell: Any) -> None:
        """What Excel cannot hold as it is, such as a long number or a date with a time zone, is written as text."""
        if isinstance(cell, str):
            self._write_text(page, row, column, cell)
        elif isinstance(cell, bool):
            page.write_boolean(row, column, cell)
        elif isinstance(cell, Formatted):
            page.write_number(row, column, cell.value, self.style(cell.code))
        elif _is_excel_number(cell):
            page.write_number(row, column, cell)
        elif _is_excel_time(cell):
            page.write_datetime(row, column, cell, self.style(_TIME_FORMATS.get(type(cell), _TIME_FORMATS[datetime])))
        else:
            self._write_text(page, row, column, cell)

    def _write_text(self, page: Any, row: int, column: int, cell: Any, style: Any = None) -> None:
        text, safe = storable(cell), MAX_CELL_LENGTH // 2
        if len(text) > safe and len(text.encode("utf-16-le")) > 2 * MAX_CELL_LENGTH:
            text, *rest = (text[start : start + safe] for start in range(0, len(text), safe))
            self.long_cells += [(page.name, row + 1, column + 1, piece) for piece in rest]
        page.write_string(row, column, text, style)


def _is_excel_number(cell: Any) -> bool:
    if isinstance(cell, Decimal):
        return cell.is_finite() and len(cell.as_tuple().digits) <= MAX_DIGITS
    return abs(cell) < 10**MAX_DIGITS if isinstance(cell, int) else isinstance(cell, float) and math.isfinite(cell)


def _is_excel_time(cell: Any) -> bool:
    is_time = isinstance(cell, tuple(_TIME_FORMATS))
    return is_time and getattr(cell, "tzinfo", None) is None and getattr(cell, "year", math.inf) > 1900
