"""Inputs that no corpus has: garbled text, and entries in the wrong place."""

from dataclasses import replace

import numpy as np
import torch

from ..lexicon_entries import Strength
from ..spans import Ints
from ..tagging_read import Matches, Tokens


def new_rng() -> np.random.Generator:
    """Seeded from torch, so that it follows the seed of the run."""
    return np.random.default_rng(int(torch.randint(2**62, ())))


def garbled(tokens: Tokens, share: float, all_ids: Ints, rng: np.random.Generator) -> Tokens:
    """With a share of the tokens replaced by others from `all_ids`."""
    size = len(tokens.ids)
    return replace(tokens, ids=np.where(rng.random(size) < share, rng.choice(all_ids, size), tokens.ids))


def with_strays(tokens: Tokens, types: Ints, rng: np.random.Generator) -> Tokens:
    """With one more curated match for each of `types`, of two to four tokens and at a random place."""
    start, types = rng.permutation(len(tokens.ids))[: len(types)], types[: len(tokens.ids)]
    end = np.minimum(start + rng.integers(2, 5, len(start)), tokens.bounds[tokens.text[start] + 1])
    strays = np.column_stack([start, end, types, np.full_like(start, Strength.CURATED.code)])
    return replace(tokens, matches=Matches.of(np.vstack([tokens.matches.rows, strays])))
