"""Tagging a data frame: one of pandas or Polars, a `datasets.Dataset`, an Arrow table, or a batch of any of those."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, get_type_hints

import pyarrow as pa

from ..errors import InputError
from ..files.table_names import NUMBER, heading
from ..hub.checkpoints import weights_stamp
from ..jobs.tagged_tables import apart, shown
from ..lexicon_files import LEXICON_FILE
from ..loading import load
from ..tagging import Reader, Tagger, tag
from ..tagging_entities import Entity

__all__ = ["ENTITY_SCHEMA", "tag_frame", "tag_frames"]

Model = str | os.PathLike[str] | tuple[Tagger, Reader]

_ARROW_TYPES = {int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
# It is the same whatever is found, as Spark, Ray and `datasets` need. Lists are joined, as in any table of `tag`.
ENTITY_SCHEMA = pa.schema(
    (heading(key), _ARROW_TYPES.get(kind, pa.string())) for key, kind in get_type_hints(Entity).items()
)


def tag_frame(frame: Any, model: Model, column: str = "text", **options: Any) -> Any:
    """Tag a frame's texts, and return a frame of the same kind with a row for each entity.

    Args:
        frame: A data frame. A mapping from headings to columns, as `datasets.map` and Ray give, returns an Arrow table.
        model: A model's folder or Hub id, which each process loads once. Or what `lexbert.load` returned.
        column: The heading of the texts. A missing value counts as an empty text.
        options: `link`, `near` and `explain`, as for `lexbert.tag`.

    Returns:
        `text_number`, the frame's own columns, and those of `ENTITY_SCHEMA`. A text with no entity has one row.
    """
    frame = pa.table({name: frame[name] for name in frame}) if isinstance(frame, Mapping) else frame
    headings = list(frame.column_names if hasattr(frame, "column_names") else frame.columns)
    if column not in headings:
        raise InputError(f"This frame has no column {column!r}. Give one as column=: {', '.join(map(str, headings))}.")
    found = tag(*(model if isinstance(model, tuple) else _loaded(os.fspath(model))), _texts(frame[column]), **options)
    nothing: Any = {}
    rows = [(number, entity) for number, own in enumerate(found) for entity in own or [nothing]]
    cells = [{heading(key): shown(value) for key, value in entity.items()} for _, entity in rows]
    numbers = [number for number, _ in rows]
    ours = pa.Table.from_pylist(cells, ENTITY_SCHEMA).add_column(
        0, NUMBER, pa.array([n + 1 for n in numbers], pa.int64())
    )
    own = list(apart(headings, ours.column_names))
    return _joined(frame, dict(zip(headings, own, strict=True)), numbers, ours, [NUMBER, *own, *ENTITY_SCHEMA.names])


def tag_frames(frames: Iterable[Any], model: Model, column: str = "text", **options: Any) -> Iterator[Any]:
    """`tag_frame` for each of the frames, as Spark's `mapInPandas` wants it."""
    return (tag_frame(frame, model, column, **options) for frame in frames)


def _loaded(model: str) -> tuple[Tagger, Reader]:
    """With the edits that have been saved since it was loaded."""
    folder = Path(model).absolute()
    if not folder.is_dir():
        return _load_once(model, None)
    pair = _load_once(str(folder), repr(weights_stamp(folder)))
    pair[1].lexicon.refresh(folder / LEXICON_FILE)
    return pair


@lru_cache(maxsize=2)
def _load_once(model: str, _stamp: object) -> tuple[Tagger, Reader]:
    return load(model)


def _texts(column: Any) -> list[str]:
    if hasattr(column, "isna"):  # pandas has several ways to say that a value is missing
        column = column.astype(object).where(~column.isna(), None)
    values = column.to_pylist() if hasattr(column, "to_pylist") else column
    return ["" if value is None or (isinstance(value, float) and math.isnan(value)) else value for value in values]


def _joined(frame: Any, renamed: dict[str, str], rows: Sequence[int], ours: pa.Table, order: Sequence[str]) -> Any:
    """These rows of the frame beside our columns, in the frame's own library."""
    if isinstance(frame, pa.Table):
        taken = frame.take(pa.array(rows, pa.int64())).rename_columns(renamed)
        return pa.table([*taken.columns, *ours.columns], [*taken.column_names, *ours.column_names]).select(order)
    if hasattr(frame, "iloc"):
        import pandas  # type: ignore[import-untyped]

        nullable = {pa.int64(): "Int64", pa.float64(): "Float64", pa.bool_(): "boolean", pa.string(): "string"}
        taken = frame.iloc[list(rows)].rename(columns=renamed)
        added = ours.to_pandas(types_mapper=lambda kind: pandas.api.types.pandas_dtype(nullable[kind]))
        return pandas.concat([taken.reset_index(drop=True), added], axis=1)[list(order)].set_axis(taken.index)
    if hasattr(frame, "hstack"):
        return frame[list(rows), :].rename(renamed).hstack(type(frame)(ours)).select(order)
    import datasets

    taken = frame.select(rows).rename_columns({old: new for old, new in renamed.items() if old != new})
    return datasets.concatenate_datasets([taken, datasets.Dataset(ours)], axis=1).select_columns(list(order))
