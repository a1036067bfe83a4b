"""Garbled text, on which one model can be taught to answer as another does."""

from dataclasses import replace

import numpy as np
import torch

from ..spans import Ints
from ..tagging_read import Tokens


def new_rng() -> np.random.Generator:
    """Seeded from torch, so that it follows the seed of the run."""
    return np.random.default_rng(int(torch.randint(2**62, ())))


def garbled(tokens: Tokens, share: float, all_ids: Ints, rng: np.random.Generator) -> Tokens:
    """With a share of the tokens replaced by others from `all_ids`."""
    size = len(tokens.ids)
    return replace(tokens, ids=np.where(rng.random(size) < share, rng.choice(all_ids, size), tokens.ids))
