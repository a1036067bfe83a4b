import numpy as np
import pytest

from lexbert.evaluation.sampled import quality
from lexbert.spans import Span


@pytest.mark.parametrize(("texts", "recall"), [(10, 0.5), (40, 0.9)])
def test_the_interval_holds_the_true_value_though_a_texts_entities_fail_together(texts, recall):
    rng, hits, widths = np.random.default_rng(0), [], []
    for _ in range(400):
        gold = [[Span(n, n + 1, "LOC") for n in range(size)] for size in rng.integers(6, size=texts)]
        chances = rng.beta(recall, 1 - recall, texts)
        found = [[span for span in own if rng.random() < chance] for own, chance in zip(gold, chances, strict=True)]
        share = quality(gold, found)["recall"]
        hits.append(share["low"] <= recall <= share["high"])
        widths.append(share["high"] - share["low"])
    assert np.mean(hits) > 0.92
    assert np.mean(widths) < 4 * (recall * (1 - recall) / texts) ** 0.5


def test_no_entities_give_no_share():
    assert quality([[]], [[]]) == {"texts": 1, "precision": None, "recall": None}
