"""The cells and rows of tables."""

import datetime
import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple

from ..errors import InputError
from .number_formats import shown

# The number of a line or of a sheet's row, and its cells. Those of CSV are text. The others keep their own types.
Row = tuple[int, Sequence[Any]]


class Sheet(NamedTuple):
    """A table to write. `rows` can be called more than once. `types` has the Arrow types that are known already."""

    name: str
    header: Sequence[str]
    rows: Callable[[], Iterable[Sequence[Any]]]
    types: Mapping[str, Any] = MappingProxyType({})
    typed_in: Sequence[str] = ()  # the columns that a person fills in, where Excel must not turn 51.2000 into 51.2
    chart: tuple[int, range] | None = None  # in a workbook, stacked bars for its first rows and these columns


@dataclass(slots=True, eq=False)
class Formatted:
    """A workbook's number that its format may show otherwise, as `0.00` shows 250.1."""

    value: float
    code: str


@dataclass(slots=True, eq=False)
class Lost:
    """A cell whose contents the workbook has not kept. That is an error only for a reader that needs them."""

    value: Any  # what is left
    problem: InputError


def value_of(cell: Any) -> Any:
    return cell.value if type(cell) in (Formatted, Lost) else cell


def as_text(cell: Any) -> str:
    """The cell as it is shown."""
    if isinstance(cell, str):
        return cell
    if cell is None:
        return ""
    if isinstance(cell, Formatted):
        return shown(cell.value, cell.code)
    if isinstance(cell, Lost):
        return as_text(cell.value)
    if isinstance(cell, float):  # pandas stores whole numbers so beside an empty cell, and that as NaN
        return "" if math.isnan(cell) else repr(cell).removesuffix(".0")
    if isinstance(cell, bool | list | dict):
        return json.dumps(cell, ensure_ascii=False, default=as_text)
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat().replace("T", " ")
    return cell.hex() if isinstance(cell, bytes) else str(cell)


def storable(cell: Any) -> str:
    """The cell as text that UTF-8 can hold. JSON can spell half of a character, and it stays spelled so."""
    return as_text(cell).encode(errors="backslashreplace").decode()
