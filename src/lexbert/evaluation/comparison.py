"""Two models on the same sentences: their scores, and how sure the difference is."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..corpora.examples import Example
from ..corpora.splits import wording
from ..lexicon_files import HISTORY_FOLDER, digest_of
from ..spans import Span

TRAINED_FILE = f"{HISTORY_FOLDER}/trained.txt"  # a digest of each labelled sentence. It is never uploaded
RESAMPLES = 2000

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
    return low, high
