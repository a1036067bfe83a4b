"""Precision and recall from a random sample of texts, each with the interval in which the true value lies."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from ..spans import Ints, Span

Z = 1.96  # for 95%


class Share(TypedDict):
    value: float
    low: float
    high: float
    of: int  # the number of entities


class Quality(TypedDict):
    texts: int
    precision: Share | None  # if anything was found
    recall: Share | None  # if there was anything to find


def quality(gold: Sequence[Sequence[Span]], found: Sequence[Sequence[Span]]) -> Quality:
    rows = [(len(set(wanted) & set(own)), len(own), len(wanted)) for wanted, own in zip(gold, found, strict=True)]
    right, given, wanted = np.array(rows, dtype=np.int64).reshape(-1, 3).T
    return Quality(texts=len(rows), precision=_share(right, given), recall=_share(right, wanted))


def _share(right: Ints, entities: Ints) -> Share | None:
    """Wilson's interval. The entities of one text tend to be right or wrong together, so they count as fewer.

    That effective size is the one at which independent entities would vary as much (Korn and Graubard, 1998).
    """
    if not (total := int(entities.sum())):
        return None
    value, texts = float(right.sum() / total), int(np.count_nonzero(entities))
    variance = np.square(right - value * entities).sum() / total**2 * texts / max(texts - 1, 1)
    size = float(min(total, value * (1 - value) / variance) if variance else texts)
    t = Z + (Z**3 + Z) / (4 * max(texts - 1, 1))  # Student's quantile, to first order
    centre = (value + t**2 / (2 * size)) / (1 + t**2 / size)
    radius = t * (value * (1 - value) / size + t**2 / (4 * size**2)) ** 0.5 / (1 + t**2 / size)
    return Share(value=value, low=max(centre - radius, 0), high=min(centre + radius, 1), of=total)
