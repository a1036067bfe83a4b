"""Rows of JSON, Parquet or a dataset: the keys of each tell its format."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from ..errors import InputError, NoLabelsError
from ..files.text import StrPath
from .containers import NumberedRows
from .corpus import Corpus, CorpusBuilder, Unit
from .fields import Row, checked, first_key, items, required
from .label_studio import is_task, read_task
from .named import add_named, names_in
from .offsets import OffsetUnit, best_reading
from .records import SPAN_KEYS, SPAN_LIST_KEYS, Labelled, Note, read_cluener, read_gliner, read_record, text_key
from .schemes import parse_tag

_TAG_KEYS = ("ner_tags", "tags", "labels")
_LABEL_KEYS = (*_TAG_KEYS, "tokens", "tokenized_text", "ner", "annotations", "partial")


def read_rows(
    rows: NumberedRows, path: StrPath | None, unit: Unit, field: str | None, doccano_offsets: OffsetUnit | None
) -> Corpus:
    builder = CorpusBuilder(path, unit)
    unread: dict[str, None] = {}
    inclusive_at = wordless_at = None
    for place, value in rows:
        with builder.at(place):
            row = value if isinstance(value, Mapping) else checked(value, dict, "this row")
            builder.is_partial = _is_partial(row)
            if _has_tags(row):
                _add_tokens(row, builder, place)
                unread |= dict.fromkeys(_unread_keys(row, row.get("text")))
            elif (key := _span_key(row)) and not is_task(row) and (names := names_in(row, key)) is not None:
                add_named(builder, required(row, str, text_key(row, field)), names, place)
            elif labelled := _read_labels(row, field, doccano_offsets, partial(builder.note, place=place)):
                labels, readings = labelled
                reading = best_reading(readings, labels)
                builder.add_spans(reading.text, [reading.span(label) for label in labels], place)
                unread |= dict.fromkeys(_unread_keys(row, reading.text))
                if reading.inclusive and not readings[0].inclusive:
                    inclusive_at = inclusive_at or place
                elif labels and not any(label.word for label in labels):
                    wordless_at = wordless_at or place
            if inclusive_at and wordless_at:
                raise InputError(
                    f"the words of {unit} {inclusive_at} show inclusive ends, and {unit} {wordless_at} states no "
                    "words, so its ends could be either. State every span's word.",
                    code="bad_span",
                )
    return replace(builder.build(), unread=list(unread))


def _is_partial(row: Row) -> bool:
    if (value := row.get("partial")) not in (None, True, False):
        raise InputError(f"'partial' is {value!r:.40}. Make it true or false, with no quotes.", code="bad_labels")
    return bool(value)


def _has_tags(row: Row) -> bool:
    """Prodigy's tokens are objects, and have no tags. An empty list of entities does not hide tags."""
    match row.get("tokens"):
        case None | [dict(), *_]:
            return False
    return not row.get("entities") and bool(first_key(row, *_TAG_KEYS) or not _span_key(row))


def _add_tokens(row: Row, builder: CorpusBuilder, place: int) -> None:
    if any(isinstance(tag, int) for tag in required(row, list, *_TAG_KEYS)):
        raise InputError(
            "these tags are numbers that have no names. Write tags such as B-LOC, "
            "or save the data as Parquet with a ClassLabel feature that names them.",
            code="bad_labels",
        )
    tokens, tags = items(row, str, "tokens"), [parse_tag(tag) for tag in items(row, str, *_TAG_KEYS)]
    if len(tokens) != len(tags):
        raise InputError(
            f"there are {len(tokens):,} tokens and {len(tags):,} tags. Give each token one tag.", code="bad_labels"
        )
    text = row.get("text")
    builder.add_tagged(tokens, tags, [place] * len(tags), text if isinstance(text, str) else None, place)


def _read_labels(row: Row, field: str | None, doccano_offsets: OffsetUnit | None, note: Note) -> Labelled | None:
    # `lexbert tag` adds `entities` to the user's own keys, which can have any name.
    if not first_key(row, "entities"):
        if first_key(row, "tokenized_text"):
            return read_gliner(row)
        if is_task(row):
            return read_task(row, field, note)
        if reason := _reason_to_skip(row):
            note(reason)
            return None
        if row.get("answer") == "accept" and not row.get("spans"):  # Prodigy can leave out an empty list
            row = {**row, "spans": []}
    if not (key := _span_key(row)):
        raise NoLabelsError(
            f"found no labels under the keys {', '.join(map(repr, row)) or 'of this empty row'}. "
            "Give it 'text' and 'entities' (an empty list for none), or 'tokens' and 'ner_tags'.",
            code="no_labels",
        )
    text = required(row, str, text_key(row, field))
    if key == "label" and isinstance(row[key], dict):
        return read_cluener(row, text)
    return read_record(row, text, key, doccano_offsets, note)


def _span_key(row: Row) -> str | None:
    """The key of the spans. Neither an empty list nor a list of the whole text's classes hides those of another."""
    for key in SPAN_LIST_KEYS:
        match row.get(key):
            case [dict() | list(), *_]:
                return key
            case dict(cluener) if cluener:
                return key
    return first_key(row, *SPAN_LIST_KEYS)


def _reason_to_skip(row: Row) -> str | None:
    if row.get("answer") in ("reject", "ignore"):
        return "Tasks skipped because Prodigy's answer is not accept"
    if row.get("_view_id") == "ner":
        return "Tasks skipped because Prodigy asked about one span, which leaves the others unknown"
    if first_key(row, "error") and first_key(row, "line"):
        return "Rows skipped because `lexbert tag` could not read them"
    return None


def _unread_keys(row: Row, text: object) -> Iterator[str]:
    """Those of the row, of the `data` of a Label Studio task, and of the spans."""
    span_key, data = _span_key(row), row.get("data")
    for key, value in ({**row, "data": None, **data} if isinstance(data, dict) else row).items():
        if key == span_key and isinstance(value, list):
            yield from (name for span in value if isinstance(span, dict) for name in span if name not in SPAN_KEYS)
        elif key not in (span_key, *_LABEL_KEYS) and value is not None and value is not text:
            yield key
