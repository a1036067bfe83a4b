"""The HTML report of an evaluation: one file, with no scripts and nothing to fetch."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple

from ..corpora.examples import Example
from ..corpora.language import guess_language
from ..display import in_html
from ..lexicon_entries import MAX_WORD_LENGTH, Entry, Strength
from ..spans import Span
from ..tagging import Reader, Tagger
from ..tagging_entities import Entity, spans_of
from ..text import key_of
from .predictions import predict
from .scoring import confusion, error_kinds

NAMES_TO_TRY = 30


class Fix(NamedTuple):
    entry: Entry
    fixed: int
    new_errors: int  # right answers lost, and wrong ones gained


def render_report(
    title: str,
    examples: Sequence[Example],
    found: Sequence[Sequence[Entity]],
    scores: Mapping[str, Any],
    fixes: Sequence[Fix],
) -> str:
    return in_html(
        "report.html",
        title=title,
        language=guess_language(example.text for example in examples) or "",
        sentences=len(examples),
        scores=scores,
        types=list(scores["per_type"]),
        confusion=confusion((example.entities for example in examples), map(spans_of, found)),
        fixes=fixes,
        wrong=list(_wrong_sentences(examples, found)),
    )


def best_fixes(
    model: Tagger, tokenizer: Reader, examples: Sequence[Example], predicted: Sequence[Sequence[Span]]
) -> list[Fix]:
    """Try adding each of the most often missed names, and rank those that fix more than they break."""
    types = model.config.scheme.types
    missed = Counter(
        (example.text[span.start : span.end], span.type)
        for example, spans in zip(examples, predicted, strict=True)
        for span in sorted(set(example.entities).difference(spans))
        if span.type in types and span.end - span.start <= MAX_WORD_LENGTH
    )
    folded, fixes = [key_of(example.text) for example in examples], []
    for (word, name), _ in missed.most_common(NAMES_TO_TRY):
        if not any(map(str.isalnum, word)):
            continue
        is_curated = any((e.type, e.code) == (name, Strength.CURATED.code) for e in tokenizer.lexicon.lookup(word))
        entry = Entry(word, name, Strength.FORCE if is_curated or tokenizer.marking == "none" else Strength.CURATED)
        key = key_of(word)
        chosen = [index for index, text in enumerate(folded) if key in text]
        trial = copy(tokenizer.lexicon)
        trial.update([entry])
        edited = predict(model, tokenizer, [examples[index] for index in chosen], trial)
        fixed = new_errors = 0
        for index, after in zip(chosen, map(set, edited), strict=True):
            gold, before = set(examples[index].entities), set(predicted[index])
            fixed += len(gold & after - before)
            new_errors += len((gold ^ after) - (gold ^ before))
        if fixed > new_errors:
            fixes.append(Fix(entry, fixed, new_errors))
    return sorted(fixes, key=lambda fix: fix.new_errors - fix.fixed)


def _wrong_sentences(examples: Sequence[Example], found: Sequence[Sequence[Entity]]) -> Iterator[dict[str, Any]]:
    for number, (example, entities) in enumerate(zip(examples, found, strict=True), 1):
        gold, predicted = set(example.entities), set(spans_of(entities))
        if differing := gold ^ predicted:
            sides = {"gold": example.to_record()["entities"], "predicted": entities}
            marked = {
                side: [{**e, "wrong": span in differing} for e, span in zip(given, spans_of(given), strict=True)]
                for side, given in sides.items()
            }
            kinds = sorted(set(error_kinds(gold, predicted))) or ["overlap"]
            yield {"number": number, "text": example.text, "kinds": kinds} | marked
