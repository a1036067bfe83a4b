"""Numbered rows, out of JSON, Parquet and datasets."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..errors import InputError
from ..files.parquet import columns_of
from ..files.text import StrPath, split_lines

NumberedRows = Iterator[tuple[int, Any]]

PARQUET_SIGNATURE = b"PAR1"

_BETWEEN_ROWS = re.compile(r"[\s,\[\]\ufeff]*")


def json_rows(text: str, path: StrPath) -> NumberedRows:
    """The objects of JSON Lines or of a JSON array, each with the line that it starts on."""
    text = "\n".join(split_lines(text))
    decoder = json.JSONDecoder(strict=False)  # a tab typed inside a string is a tab
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN_ROWS.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            row, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            message = f"this is not valid JSON ({error.msg}, column {error.colno}). Correct it or export it again."
            raise InputError(message, path, error.lineno, code="bad_json") from None
        except (RecursionError, ValueError):
            raise InputError(
                "this JSON nests too deeply or has too long a number. Correct it.", path, line, code="bad_json"
            ) from None
        yield line, row
    if text.lstrip().startswith("[") and "]" not in text[end:]:
        raise InputError(
            "this JSON array is never closed, so rows may be missing. Export it again.", path, line, code="bad_json"
        )


def parquet_rows(data: bytes, path: StrPath) -> NumberedRows:
    import pyarrow
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data)).read()
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(
            f"this Parquet file is damaged ({error}). Download or export it again.", path, code="bad_parquet"
        ) from None
    metadata = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    values = (cells for batch in table.to_batches(1024) for cells in zip(*columns_of(batch, path), strict=True))
    names = table.column_names
    rows = (dict(zip(names, cells, strict=True)) for cells in values)
    return _with_label_names(rows, metadata.get("info", {}).get("features", {}))


def dataset_rows(dataset: Iterable[Mapping[str, Any]]) -> NumberedRows:
    if isinstance(dataset, Mapping):
        raise InputError(f"expected rows, and got a mapping of {', '.join(map(str, dataset))}. Pass one split.")
    features = getattr(dataset, "features", None)
    return _with_label_names(dataset, features.to_dict() if features else {})


def _with_label_names(rows: Iterable[Any], features: Mapping[str, Any]) -> NumberedRows:
    """Replace the numbers in each list of `ClassLabel`s with their names. `features` is in its JSON form."""
    label_names = {column: names for column, feature in features.items() if (names := _label_names(feature))}
    for number, row in enumerate(rows, 1):
        named = {
            column: [names.get(label, label) for label in row[column]]
            for column, names in label_names.items()
            if isinstance(row.get(column), list)
        }
        yield number, ({**row, **named} if named else row)


def _label_names(feature: Any) -> dict[int, str]:
    item = feature[0] if isinstance(feature, Sequence) else feature.get("feature", {})
    return dict(enumerate(item["names"])) if item.get("_type") == "ClassLabel" else {}
