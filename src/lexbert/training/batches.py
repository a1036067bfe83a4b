"""Which texts are trained on together."""

import random
from collections.abc import Sequence

BATCHES_PER_POOL = 50


def draw_batches(lengths: Sequence[int], size: int, count: int, seed: int) -> list[list[int]]:
    """Shuffle the texts, and sort them by length within pools, so that a batch needs little padding.

    A few batches repeat if that is needed to make `count`, which gives every process equally many.
    """
    rng = random.Random(seed)
    texts, batches = rng.sample(range(len(lengths)), len(lengths)), []
    for start in range(0, len(texts), size * BATCHES_PER_POOL):
        pool = sorted(texts[start : start + size * BATCHES_PER_POOL], key=lengths.__getitem__)
        batches += [pool[first : first + size] for first in range(0, len(pool), size)]
    rng.shuffle(batches)
    return [batches[index % len(batches)] for index in range(count)]
