"""Two models on the same sentences: their scores, and how sure the difference is."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..corpora.examples import Example
from ..corpora.splits import with_types, wording
from ..lexicon_files import HISTORY_FOLDER, digest_of
from ..spans import Span
from ..tagging import Reader, Tagger
from ..tagging_entities import spans_of
from .changes import Effect, effect_on
from .predictions import tag_examples
from .scoring import score

TRAINED_FILE = f"{HISTORY_FOLDER}/trained.txt"  # a digest of each labelled sentence. It is never uploaded
RESAMPLES = 2000
LEAST_DIFFERING = 6  # fewer sentences all favour one model by chance more than once in twenty times

Predictions = Sequence[Sequence[Span]]


def sentence_digest(example: Example) -> str:
    return digest_of(wording(example))


def trained_on(folder: Path) -> set[str]:
    """The digests of the sentences that a model learned from, as far as its folder knows them."""
    return (
        set((folder / TRAINED_FILE).read_text("ascii", "replace").split())
        if (folder / TRAINED_FILE).exists()
        else set()
    )


def compare(
    old: tuple[Tagger, Reader], new: tuple[Tagger, Reader], examples: Mapping[int, Example], is_labelled: bool
) -> tuple[dict[str, Any], list[Effect]]:
    """A report on the examples, which are keyed by their numbers, and the effect on each in which the models differ."""
    types = dict.fromkeys(name for _, tokenizer in (old, new) for name in tokenizer.lexicon.tagged_types)
    known = with_types(list(examples.values()), types)
    before, after = (tag_examples(*pair, known) for pair in (old, new))
    rows = zip(examples, known, before, after, strict=True)
    compared = (effect_on(n, e.text, was, now, e.entities if is_labelled else None) for n, e, was, now in rows)
    effects = [effect for effect in compared if effect]

    report: dict[str, Any] = {"texts": len(known), "changed": len(effects)}
    if is_labelled:
        gold, sides = [e.entities for e in known], [list(map(spans_of, side)) for side in (before, after)]
        report |= {"old": score(gold, sides[0]), "new": score(gold, sides[1]), "interval": gain_interval(gold, *sides)}
        for key, verdict in (("fixed", "fixes"), ("broken", "breaks")):
            report[key] = [effect.number for effect in effects if effect.verdict == verdict]
    return report, effects


def gain_interval(gold: Predictions, old: Predictions, new: Predictions) -> tuple[float, float]:
    """The 95% interval of the gain in F1, from resamplings of the sentences that both models share."""
    counts = np.array(
        [
            [
                (2 * len(set(wanted) & set(found)), len(wanted) + len(found))
                for wanted, found in zip(gold, side, strict=True)
            ]
            for side in (old, new)
        ]
    )
    rng, gains = np.random.default_rng(0), []
    for _ in range(RESAMPLES):
        right, both = counts[:, rng.integers(len(gold), size=len(gold))].sum(axis=1).T
        gains.append(np.diff(right / both.clip(1)).item())
    low, high = np.quantile(gains, (0.025, 0.975)).tolist()
    if (counts[0] != counts[1]).any(axis=1).sum() < LEAST_DIFFERING:
        return min(low, 0), max(high, 0)
    return low, high
