"""Rows of JSON, Parquet or a dataset: the keys of each tell its format."""

from collections.abc import Mapping
from functools import partial

from ..errors import InputError
from ..examples import Example
from ..files import StrPath
from .containers import NumberedRows
from .corpus import Corpus, CorpusBuilder, Unit
from .exports import Note, min_regions, read_doccano, read_label_studio, read_label_studio_min
from .fields import Row, checked, first_key, items, required
from .records import read_cluener, read_record
from .schemes import parse_tag

_TAG_KEYS = ("ner_tags", "tags", "labels")


def read_rows(rows: NumberedRows, path: StrPath | None, unit: Unit) -> Corpus:
    builder = CorpusBuilder(path, unit)
    for place, value in rows:
        with builder.at(place):
            row = value if isinstance(value, Mapping) else checked(value, dict, "this row")
            if first_key(row, "tokens") and not first_key(row, "entities"):
                _add_tokens(row, builder, place)
            elif example := _read_spans(row, partial(builder.note, place=place)):
                builder.add(example, place)
    return builder.build()


def _add_tokens(row: Row, builder: CorpusBuilder, place: int) -> None:
    if any(isinstance(tag, int) for tag in required(row, list, *_TAG_KEYS)):
        raise InputError(
            "these tags are numbers that have no names. Write tags such as B-LOC, "
            "or save the data as Parquet with a ClassLabel feature that names them."
        )
    tokens, tags = items(row, str, "tokens"), [parse_tag(tag) for tag in items(row, str, *_TAG_KEYS)]
    if len(tokens) != len(tags):
        raise InputError(f"there are {len(tokens):,} tokens and {len(tags):,} tags. Give each token one tag.")
    text = row.get("text")
    builder.add_tagged(tokens, tags, [place] * len(tags), text if isinstance(text, str) else None, place)


def _read_spans(row: Row, note: Note) -> Example | None:
    key = first_key(row, "entities", "label", "labels")
    if isinstance(row.get("data"), dict):
        return read_label_studio(row, note)
    if "annotation_id" in row or min_regions(row):
        return read_label_studio_min(row, note)
    match key, row.get(key or ""):
        case "label", dict():
            return read_cluener(row)
        case ("label" | "labels", _) | ("entities", [{"start_offset": _} | list(), *_]):
            return read_doccano(row, note)
        case "entities", _:
            return read_record(row)
    raise InputError(
        f"found no labels under the keys {', '.join(map(repr, row)) or 'of this empty row'}. "
        "Give it 'text' and 'entities' (an empty list for none), or 'tokens' and 'ner_tags'."
    )
