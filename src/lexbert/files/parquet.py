"""Parquet, in and out. pyarrow is imported on first use, since it is slow to import."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import InputError
from .cells import Row, Sheet, storable, value_of
from .sources import Source
from .text import StrPath

ROWS_PER_BATCH = 10_000

# For each mixture of Python types that Arrow has one type for, its name. Any other column is stored as text.
_ARROW_TYPES: dict[frozenset[type], str] = {
    frozenset([bool]): "bool",
    frozenset([int]): "int64",
    frozenset([float]): "double",
    frozenset([int, float]): "double",
    frozenset([date]): "date32",
    frozenset([datetime]): "timestamp[us]",
    frozenset([time]): "time64[us]",
    frozenset([timedelta]): "duration[us]",
}


def rows(source: Source) -> Iterator[Row]:
    """The names of the columns as row 0, and then the rows."""
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(source.stream)
        source.size, source.position = file.metadata.num_rows, 0
        yield 0, file.schema_arrow.names
        for batch in file.iter_batches(ROWS_PER_BATCH):
            for cells in zip(*columns_of(batch, source.name), strict=True):
                source.position += 1
                yield source.position, cells
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(
            f"this Parquet file is damaged ({error}). Export it again.", source.name, code="bad_parquet"
        ) from None


def columns_of(batch: Any, file: StrPath) -> Iterator[list[Any]]:
    """The values in each column of Arrow's batch of rows."""
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        try:
            yield column.to_pylist()
        except (OverflowError, ValueError) as error:
            raise InputError(
                f"the column {name!r} has a value that cannot be read, such as a date after the year 9999 ({error}). "
                "Export that column as text, or leave it out.",
                file,
                code="bad_parquet",
            ) from None


def column_types(source: Source) -> list[Any]:
    from pyarrow.parquet import read_schema

    return list(read_schema(source.stream).types)


def write(path: Path, sheet: Sheet) -> None:
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    found: list[set[type]] = [set() for _ in sheet.header]
    for columns in _batches(sheet):
        for kinds, cells in zip(found, columns, strict=True):
            kinds.update(map(type, cells))
            if int in kinds and any(type(cell) is int and abs(cell) > 2**53 for cell in cells):
                kinds.add(str)  # a double would round it
    types = [
        sheet.types.get(name, pyarrow.type_for_alias(_ARROW_TYPES.get(frozenset(kinds - {type(None)}), "string")))
        for name, kinds in zip(sheet.header, found, strict=True)
    ]
    schema = pyarrow.schema(zip(map(storable, sheet.header), types, strict=True))
    with ParquetWriter(path, schema) as writer:
        for columns in _batches(sheet):
            arrays = [
                [None if cell is None else storable(cell) for cell in cells] if kind == pyarrow.string() else cells
                for kind, cells in zip(types, columns, strict=True)
            ]
            writer.write_batch(pyarrow.record_batch(arrays, schema=schema))


def _batches(sheet: Sheet) -> Iterator[list[tuple[Any, ...]]]:
    remaining = iter(sheet.rows())
    while batch := list(islice(remaining, ROWS_PER_BATCH)):
        yield [tuple(map(value_of, cells)) for cells in zip(*batch, strict=True)]
