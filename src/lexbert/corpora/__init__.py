"""Labelled corpora, from any supported format to examples. The content tells the format."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..files.sources import split_sheet
from ..files.text import StrPath, decode, read_bytes
from ..files.text_columns import DEFAULT_FIELD
from .brat import is_brat, read_brat
from .columns import read_columns
from .containers import PARQUET_SIGNATURE, dataset_rows, json_rows, parquet_rows
from .corpus import Corpus
from .layout import has_tags
from .named import read_name_table
from .offsets import OffsetUnit, doccano_unit
from .parsed import is_parsed, read_parsed
from .rows import read_rows

__all__ = ["Corpus", "from_dataset", "read_corpus"]

# A bracket alone proves nothing, as it can be the first token of a column file. A later line counts too, so that JSON
# under a comment is reported as bad JSON.
_JSON_START = re.compile(r"""^\s*(\[\s*)?\{\s*["']\w|\A\s*\[\s*\]\s*\Z""", re.MULTILINE)
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_corpus(
    path: StrPath, *, field: str | None = None, doccano_offsets: OffsetUnit | None = None, complete: bool = False
) -> Corpus:
    """Read tag columns, parsed columns, JSON, JSON Lines, Parquet, brat's files or a table of names.

    `field` is the key of each row's text, and `doccano_offsets` is what doccano's rows count. With `complete`, an empty
    cell of a table means that its text has no such name.
    """
    if is_brat(Path(path)):
        return read_brat(Path(path))
    if Path(split_sheet(path)[0]).suffix.lower() in _WORKBOOK_SUFFIXES:
        return read_name_table(path, field or DEFAULT_FIELD, complete)
    data = read_bytes(path)
    if data.startswith(PARQUET_SIGNATURE) and data.endswith(PARQUET_SIGNATURE):
        return read_rows(parquet_rows(data, path), path, "row", field, doccano_unit(doccano_offsets))
    text = decode(data, os.fspath(path))
    if _JSON_START.search(text.lstrip()[:500]):
        return read_rows(json_rows(text, path), path, "line", field, doccano_unit(doccano_offsets))
    if Path(path).suffix.lower() in (".csv", ".tsv") and not has_tags(text):
        return read_name_table(path, field or DEFAULT_FIELD, complete)
    return read_parsed(text, path) if is_parsed(text) else read_columns(text, path)


def from_dataset(
    dataset: Iterable[Mapping[str, Any]], *, field: str | None = None, doccano_offsets: OffsetUnit | None = None
) -> Corpus:
    """Read a `datasets.Dataset`, or any rows in one of the JSON formats."""
    return read_rows(dataset_rows(dataset), None, "row", field, doccano_unit(doccano_offsets))
