"""How well adding words repairs a model's misses. The words come from the answers, so this is not accuracy."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from lexbert.corpora.examples import Example
from lexbert.dictionaries.curation import longest_matches
from lexbert.evaluation.predictions import predict
from lexbert.evaluation.scoring import ratio
from lexbert.lexicon import Lexicon
from lexbert.lexicon_entries import Entry, Strength
from lexbert.spans import Span


def measure_editing(
    model: Any, tokenizer: Any, examples: Sequence[Example], before: Sequence[Sequence[Span]], strength: Strength
) -> dict[str, float]:
    """Add every missed name of two or more characters, tag again, and compare."""
    gold = {(n, span) for n, example in enumerate(examples) for span in example.entities}
    right = gold & {(n, span) for n, spans in enumerate(before) for span in spans}
    misses = {
        (n, span) for n, span in gold - right if span.end - span.start >= 2 and span.type in tokenizer.entity_types
    }
    added = [Entry(examples[n].text[span.start : span.end], span.type, strength) for n, span in sorted(misses)]
    edited = predict(model, tokenizer, examples, Lexicon([*tokenizer.lexicon, *added]))
    after = {(n, span) for n, spans in enumerate(edited) for span in spans}

    # An occurrence is wrong if it is gold under none of the word's types, and turned down if tagged under none.
    occurrences = defaultdict(set)
    only_added = Lexicon(added)
    for n, example in enumerate(examples):
        for start, end, entry in longest_matches(only_added, example.text):
            occurrences[n, start].add((n, Span(start, end, entry.type)))
    wrong = [readings for readings in occurrences.values() if readings.isdisjoint(gold)]
    return {
        "misses": len(misses),
        "fixed": ratio(len(misses & after), len(misses)),
        "kept": ratio(len(right & after), len(right)),
        "wrong_occurrences": len(wrong),
        "turned_down": ratio(sum(readings.isdisjoint(after) for readings in wrong), len(wrong)),
    }
