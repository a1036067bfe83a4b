"""Rows that have a text and a list of spans, under whichever names their tool gives to these."""

import re
import reprlib
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import NamedTuple

from ..errors import InputError
from ..text import join_words
from .fields import Row, checked, first_key, items, label_of, required
from .offsets import DOCCANO_VARIABLE, OFFSET_UNITS, Label, OffsetUnit, Reading, best_reading

Note = Callable[[str], None]

_TEXT_KEYS = ("text", "originalText", "data")
SPAN_LIST_KEYS = ("entities", "spans", "label", "labels")
_START_KEYS = ("start", "start_offset", "start_idx", "start_pos")
_END_KEYS = ("end", "end_offset", "end_idx", "end_pos")
TYPE_KEYS = ("entity_group", "label", "type", "label_type", "entity_type")
WORD_KEYS = ("word", "text", "entity", "mention", "span", "surface")
SPAN_KEYS = (*_START_KEYS, *_END_KEYS, *TYPE_KEYS, *WORD_KEYS)

_METADATA_KEY = re.compile(r"(.*_)?(id|at)|_.*|annotator|answer|lead_time", re.IGNORECASE)
_UNIT_NAMES = {"code-points": "code points", "utf-16": "UTF-16 units"}


class Labelled(NamedTuple):
    """A row's labels, and the readings of its text that its format allows, the usual one first."""

    labels: Sequence[Label]
    readings: Sequence[Reading]


def text_key(row: Row, field: str | None) -> str:
    """`field`, or a usual name, or else the key of the row's only string."""
    if key := field or next((key for key in _TEXT_KEYS if isinstance(row.get(key), str)), None):
        return key
    keys = [] if "text" in row else _string_keys(row, ignoring=SPAN_LIST_KEYS)
    if len(keys) > 1:
        raise InputError(
            f"cannot tell which of {', '.join(keys)} was labelled. "
            "Rename that key to 'text', or name it with `lexbert convert --field`.",
            code="choose_text_column",
        )
    return keys[0] if keys else "text"


def read_record(row: Row, text: str, key: str, doccano_offsets: OffsetUnit | None, note: Note) -> Labelled:
    """The spans under `key`. Stated words tell how they are counted, and without any the format does."""
    spans = required(row, list, key)
    labels = [_label(span, text) for span in spans]
    if any(label.word for label in labels):
        return Labelled(labels, [Reading(text, *way) for way in product(OFFSET_UNITS, (False, True))])
    if any(isinstance(span, dict) and first_key(span, *_END_KEYS) == "end_idx" for span in spans):
        raise InputError(
            "'end_idx' is inclusive in some corpora and exclusive in others, and no word is stated that could tell. "
            "Add each span's 'word', or put the end after the last character and name it 'end'.",
            code="bad_span",
        )
    if all(isinstance(span, dict) and not first_key(span, "start_offset") for span in spans):
        return Labelled(labels, [Reading(text)])
    return Labelled(labels, [Reading(text, doccano_offsets or _likeliest_unit(row, text, labels, note))])


def _likeliest_unit(row: Row, text: str, labels: Sequence[Label], note: Note) -> OffsetUnit:
    """By default doccano counts UTF-16 units. It also numbers its rows, and scripts that write them do neither."""
    points, utf_16, graphemes = (Reading(text, unit) for unit in OFFSET_UNITS)
    unit = best_reading([utf_16, points] if first_key(row, "id") else [points, utf_16], labels).unit
    results = {tuple(map(reading.find, labels)) for reading in (points, utf_16, graphemes)}
    if sum(None not in spans for spans in results) > 1:
        note(
            "Texts whose entities depend on how doccano counted, and whose offsets were read as "
            f"{_UNIT_NAMES[unit]} (if it counted graphemes, set {DOCCANO_VARIABLE}=graphemes)"
        )
    return unit


def _label(span: object, text: str) -> Label:
    match span:
        case [start, end, entity_type, *stated] if len(stated) <= 1:
            return label_of(start, end, entity_type, *stated)
        case dict():
            start, end, word = (span.get(first_key(span, *keys)) for keys in (_START_KEYS, _END_KEYS, WORD_KEYS))
            label = label_of(start, end, required(span, str, *TYPE_KEYS), word)
            return label if label.word else label._replace(word=_word_under_another_key(span, label, text))
    raise InputError(f"cannot read the label {reprlib.repr(span)}. Write it as [start, end, type].", code="bad_labels")


def _word_under_another_key(span: Row, label: Label, text: str) -> str:
    """A string of the span that the text has at about its offsets is its word, and no note or attribute."""
    strings = (span[key] for key in _string_keys(span, ignoring=SPAN_KEYS))
    words = (word for word in strings if word in text[max(label.start - len(word) + 1, 0) : label.end + len(word) - 1])
    return max(words, key=len, default="")


def _string_keys(row: Row, ignoring: Iterable[str]) -> list[str]:
    keys = (key for key, value in row.items() if isinstance(value, str) and key not in ignoring)
    return [key for key in keys if not _METADATA_KEY.fullmatch(key)]


def read_cluener(row: Row, text: str) -> Labelled:
    """`{"label": {type: {word: [[first, last]]}}}`, where `last` is inclusive."""
    labels = []
    for entity_type, words in required(row, dict, "label").items():
        # In a table, each row has the types and the words of all the others too, as None.
        for word, ranges in checked(words or {}, dict, repr(entity_type)).items():
            for offsets in checked(ranges or [], list, repr(word)):
                if not isinstance(offsets, list) or len(offsets) != 2:
                    raise InputError(
                        f"cannot read the offsets of {word!r}. Write them as [[first, last]].", code="bad_labels"
                    )
                labels.append(label_of(offsets[0], offsets[1], entity_type, word))
    return Labelled(labels, [Reading(text, inclusive=True), Reading(text)])


def read_gliner(row: Row) -> Labelled:
    """`{"tokenized_text": tokens, "ner": [[first, last, type]]}`, which counts tokens, and `last` is inclusive."""
    tokens = items(row, str, "tokenized_text")
    text, starts = join_words(tokens)
    labels = []
    for span in required(row, list, "ner"):
        first, last, entity_type, word = _label(span, "")
        if not 0 <= first <= last < len(tokens):
            raise InputError(
                f"[{first}, {last}] is not a span of these {len(tokens):,} tokens. "
                "Count them from 0, and give the first and the last.",
                code="bad_span",
            )
        labels.append(Label(starts[first], starts[last] + len(tokens[last]), entity_type, word))
    return Labelled(labels, [Reading(text)])
