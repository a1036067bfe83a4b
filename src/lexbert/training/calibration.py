"""Fitting decoding to dev: a temperature that makes probabilities true, and the threshold that is best for F1."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..evaluation.scoring import ratio
from ..modeling_base import TaggerModel
from ..spans import Floats, Ints, batch_by_length
from ..tagging import max_tokens_per_call
from ..tagging_read import Labelled

TEMPERATURES = [1 + step / 5 for step in range(16)]
THRESHOLDS = [0.25, 0.3, 0.35, 0.4, 0.45, 0.5]
NEGLIGIBLE = 0.02  # a lower probability counts as none
MIN_ENTITIES = 50  # fewer say too little about how often the model is wrong
MAX_ROWS = 1000


def calibrate(model: TaggerModel, dev: Labelled) -> None:
    """Set `config.temperature` and `config.threshold`, if dev has enough entities."""
    dev = dev.select(range(0, len(dev.tokens), len(dev.tokens) // MAX_ROWS + 1))
    if (wanted := len(dev.entities(model.config.scheme))) < MIN_ENTITIES:
        return
    errors, counts = map(sum, zip(*_outcomes(model, dev), strict=True))
    best = int(np.argmin(errors))
    # With true probabilities, an entity raises the expected F1 if its chance is above half of the best F1 (Lipton,
    # Elkan and Narayanaswamy, 2014). That is steadier than the threshold which happens to score best on a small dev.
    best_f1 = max(ratio(2 * right, found + wanted) for right, found in np.array(counts)[best].tolist())
    model.config.temperature, model.config.threshold = TEMPERATURES[best], max(round(best_f1 / 2, 2), THRESHOLDS[0])


def _outcomes(model: TaggerModel, dev: Labelled) -> Iterator[tuple[Floats, Ints]]:
    """Batch by batch: each temperature's Brier score, and at each threshold its right and found entities."""
    decoder, scheme = model.config.span_decoder(model.transitions), model.config.scheme
    for batch in map(dev.select, batch_by_length(dev.tokens.lengths.tolist(), max_tokens_per_call(model.config))):
        scores = model.score_tokens(batch.tokens)
        if decoder.by_word:
            batch, scores = batch.as_words(scheme), scores[~batch.tokens.continues]
        chains, gold = decoder.constrain(batch.tokens, scores), batch.entities(scheme).key
        errors, counts = [], []
        for temperature in TEMPERATURES:
            decoder = replace(decoder, temperature=temperature, threshold=NEGLIGIBLE)
            found = decoder.candidates(batch.tokens, chains, decoder.posteriors(batch.tokens, chains))
            is_right = np.isin(found.key, gold)
            errors.append(np.square(found.score.clip(max=1) - is_right).sum() + len(gold) - is_right.sum())
            kept = decoder.likeliest(found)
            above = kept.score > np.array(THRESHOLDS)[:, None]
            counts.append(np.column_stack([(above & np.isin(kept.key, gold)).sum(axis=1), above.sum(axis=1)]))
        yield np.array(errors), np.array(counts)
