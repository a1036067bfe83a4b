"""Examples in the formats of other tools. What a format cannot hold is logged."""

import logging
import re
from collections.abc import Iterator, Sequence
from itertools import compress, pairwise
from typing import Literal

import numpy as np

from ..errors import InputError
from ..files.json_lines import to_json
from ..spans import Span, winners
from ..text import UNSPACED, join_words
from .examples import Example
from .offsets import OffsetUnit, Reading, doccano_unit
from .schemes import standard_tag

logger = logging.getLogger(__name__)

Format = Literal["records", "conll", "doccano", "label-studio"]

_NO_TOKEN = re.compile("[\t\n\r\0\ufeff]")
_WORD_OR_MARK = re.compile(r"\w+|\S")


def format_corpus(examples: Sequence[Example], to: Format, doccano_offsets: OffsetUnit | None = None) -> Iterator[str]:
    """The text of a file of these examples, piece by piece."""
    if to != "records":
        partial = [number for number, example in enumerate(examples, 1) if example.partial]
        _report("Texts whose labels are partial, which this format cannot say", partial)
    match to:
        case "records":
            return (to_json(example.to_record()) for example in examples)
        case "conll":
            return _conll(examples)
        case "doccano":
            return _doccano(examples, doccano_unit(doccano_offsets) or "utf-16")
        case "label-studio":
            return _label_studio(examples)


def _conll(examples: Sequence[Example]) -> Iterator[str]:
    """Tokens and BIO tags. A comment states the text where its tokens alone would give another."""
    for name in {span.type for example in examples for span in example.entities}:
        if standard_tag(f"B-{name}") != f"B-{name}" or _NO_TOKEN.search(name):
            raise InputError(f"The type {name!r} cannot be part of a tag. Rename it, or choose another format.")
    overlapping, respaced = [], []
    for number, example in enumerate(examples, 1):
        text = _NO_TOKEN.sub(" ", example.text)
        starts, ends = np.array([span[:2] for span in example.entities], dtype=np.int64).reshape(-1, 2).T
        spans = list(compress(example.entities, winners(starts, ends)))
        overlapping += [number] * (len(example.entities) - len(spans))
        respaced += [number] * (text != example.text)
        tokens, tags = zip(*_tagged_tokens(text, spans), strict=True)
        if join_words(tokens)[0] != text or len(tokens) == 1 < len(text):
            yield f"# text = {text}\n"
        yield "".join(f"{token}\t{tag}\n" for token, tag in zip(tokens, tags, strict=True)) + "\n"
    _report("Entities left out because they overlap a longer one, which tags cannot show", overlapping)
    _report("Texts whose line breaks, tabs or null characters became spaces", respaced)


def _tagged_tokens(text: str, spans: Sequence[Span]) -> Iterator[tuple[str, str]]:
    """Characters in a script without spaces, and otherwise words, which are also cut at the edges of entities."""
    by_character = UNSPACED.search(text) or not text.strip()
    types = {span.start: span.type for span in spans}
    for start, end in pairwise(sorted({0, len(text), *types, *(span.end for span in spans)})):
        piece = text[start:end]
        tokens = list(piece) if by_character else _WORD_OR_MARK.findall(piece)
        for index, token in enumerate(tokens):
            yield token, f"{'I' if index else 'B'}-{types[start]}" if start in types else "O"


def _doccano(examples: Sequence[Example], unit: OffsetUnit) -> Iterator[str]:
    inside = []
    for number, example in enumerate(examples, 1):
        offsets = {position: offset for offset, position in enumerate(Reading(example.text, unit).positions)}
        spans = [span for span in example.entities if span.start in offsets and span.end in offsets]
        inside += [number] * (len(example.entities) - len(spans))
        labels = [[offsets[start], offsets[end], name] for start, end, name in spans]
        yield to_json({"id": number, "text": example.text, "label": labels})
    _report("Entities left out because they start or end inside a grapheme", inside)


def _label_studio(examples: Sequence[Example]) -> Iterator[str]:
    """One JSON array of tasks, under the names of Label Studio's template for named entities."""
    for number, example in enumerate(examples, 1):
        result = [
            {
                "id": f"{number}-{index}",
                "from_name": "label",
                "to_name": "text",
                "type": "labels",
                "value": {"start": start, "end": end, "text": example.text[start:end], "labels": [name]},
            }
            for index, (start, end, name) in enumerate(example.entities, 1)
        ]
        task = {"data": {"text": example.text}, "annotations": [{"result": result}]}
        yield ("," if number > 1 else "[") + to_json(task)
    yield "]\n" if examples else "[]\n"


def _report(loss: str, numbers: Sequence[int]) -> None:
    if numbers:
        logger.warning("%s: %s (first in text %d).", loss, f"{len(numbers):,}", numbers[0])
