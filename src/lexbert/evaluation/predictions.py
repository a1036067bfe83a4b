"""Scoring a model on labelled examples."""

from collections.abc import Sequence
from typing import Any

from ..corpora.examples import Example
from ..jobs.parallel import map_shards
from ..lexicon import Lexicon
from ..lexicon_entries import Strength
from ..spans import Span
from ..tagging import Reader, Tagger, tag
from ..tagging_entities import Entity, spans_of
from .scoring import ratio, score


def tag_examples(
    model: Tagger, tokenizer: Reader, examples: Sequence[Example], lexicon: Lexicon | None = None
) -> list[list[Entity]]:
    """Tag the examples, each in one process. Their parses are used only by a boundary model without a parser."""
    use_parses = getattr(tokenizer, "parser", None) is None and all(example.words is not None for example in examples)

    def tag_share(share: Sequence[Example]) -> list[list[Entity]]:
        parses = [example.words for example in share] if use_parses else None
        return tag(model, tokenizer, [example.text for example in share], lexicon, parses=parses)

    return map_shards(tag_share, examples)


def predict(
    model: Tagger, tokenizer: Reader, examples: Sequence[Example], lexicon: Lexicon | None = None
) -> list[list[Span]]:
    return list(map(spans_of, tag_examples(model, tokenizer, examples, lexicon)))


def lexicon_effect(
    model: Tagger, tokenizer: Reader, examples: Sequence[Example], predicted: Sequence[Sequence[Span]]
) -> dict[str, Any]:
    """Recall on the names inside and outside the lexicon, and F1 without it."""
    found: dict[bool, list[bool]] = {True: [], False: []}
    for example, spans in zip(examples, map(set, predicted), strict=True):
        for span in example.entities:
            entries = tokenizer.lexicon.lookup(example.text[span.start : span.end])
            found[any(entry.strength != Strength.BLOCK for entry in entries)].append(span in spans)
    gold = [example.entities for example in examples]
    return {
        "names_inside": len(found[True]),
        "recall_inside": ratio(sum(found[True]), len(found[True])),
        "names_outside": len(found[False]),
        "recall_outside": ratio(sum(found[False]), len(found[False])),
        "f1_off": score(gold, predict(model, tokenizer, examples, Lexicon()))["f1"],
    }
