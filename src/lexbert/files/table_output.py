"""Writing tables, in the format that a file's extension names."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

from ..errors import InputError
from ..lexicon_files import replacing
from . import parquet, workbooks
from .cells import Formatted, Sheet, as_text

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")

# A spreadsheet runs a cell that starts like a formula, in either width, unless an apostrophe comes first.
# Text that has the apostrophe already gets another, so that `unguarded` can tell the two apart.
_FORMULA = re.compile(r"(?![-+]?[\d.]+(?:[eE][-+]?\d+)?\Z)'*\s*[-=+@＝＋－＠]")
_DECIMAL = re.compile(r"-?[0-9]+\.[0-9]+")


def is_table(path: Path) -> bool:
    if path.suffix.lower() in (".xls", ".xlsm", ".xlsb", ".ods"):
        raise InputError("cannot write this kind of workbook. Name it .xlsx.", path)
    return path.suffix.lower() in TABLE_SUFFIXES


def write_table(path: Path, sheets: Sequence[Sheet]) -> None:
    """Write atomically. A workbook gets all the sheets, and the other formats the last."""
    suffix = path.suffix.lower()
    with replacing(path.resolve()) as draft:
        if suffix == ".xlsx":
            workbooks.write(draft, sheets)
        elif suffix == ".parquet":
            parquet.write(draft, sheets[-1])
        else:
            with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
                write_csv(file, sheets[-1], "\t" if suffix == ".tsv" else ",")


def write_csv(file: IO[str], sheet: Sheet, delimiter: str = ",") -> None:
    file.write("\ufeff")  # tells Excel that this is UTF-8
    writer = csv.writer(file, delimiter=delimiter)
    writer.writerow(map(guarded, sheet.header))
    writer.writerows(map(guarded, cells) for cells in sheet.rows())


def unguarded(cell: str) -> str:
    """A cell of our own CSV, without the apostrophe that kept it from being a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def guarded(cell: Any) -> Any:
    if cell is None or type(cell) in (int, float):
        return cell
    if isinstance(cell, Formatted):  # the zero of 250.10 is kept, but no digit is rounded away
        text = as_text(cell)
        return text if _DECIMAL.fullmatch(text) and float(text) == cell.value else cell.value
    text = as_text(cell)
    return "'" + text if _FORMULA.match(text) else text
