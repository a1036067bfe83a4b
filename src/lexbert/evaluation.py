"""Scoring a model on labelled examples."""

from collections.abc import Sequence
from typing import Any

from .examples import Example
from .lexicon import Lexicon, Strength
from .scoring import Groups, ratio, score
from .spans import Span
from .tagging import spans_of, tag


def predict(
    model: Any, tokenizer: Any, examples: Sequence[Example], lexicon: Lexicon | None = None
) -> list[list[Span]]:
    """Tag the examples. Their parses are used only by a boundary model that has no parser of its own."""
    parses = [example.words for example in examples]
    use_parses = getattr(tokenizer, "parser", None) is None and None not in parses
    texts = [example.text for example in examples]
    return list(map(spans_of, tag(model, tokenizer, texts, lexicon, parses=parses if use_parses else None)))


def evaluate(
    model: Any, tokenizer: Any, examples: Sequence[Example], lexicon_report: bool = False, groups: Groups | None = None
) -> dict[str, Any]:
    """The scores of `scoring.score`, and with `lexicon_report` what the lexicon contributes, under `lexicon`."""
    gold = [example.entities for example in examples]
    predicted = predict(model, tokenizer, examples)
    scores = score(gold, predicted, groups)
    if lexicon_report:
        found: dict[bool, list[bool]] = {True: [], False: []}
        for example, spans in zip(examples, map(set, predicted), strict=True):
            for span in example.entities:
                entries = tokenizer.lexicon.lookup(example.text[span.start : span.end])
                found[any(entry.strength != Strength.BLOCK for entry in entries)].append(span in spans)
        scores["lexicon"] = {
            "names_inside": len(found[True]),
            "recall_inside": ratio(sum(found[True]), len(found[True])),
            "names_outside": len(found[False]),
            "recall_outside": ratio(sum(found[False]), len(found[False])),
            "f1_off": score(gold, predict(model, tokenizer, examples, Lexicon()))["f1"],
        }
    return scores
