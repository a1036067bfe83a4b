"""How long a run will take on this machine, from the speed of one matrix product, and how much memory it needs."""

import math
import time
from functools import cache

import psutil
import torch
from torch import nn

from ..modeling_encoders import has_native_bf16

USUAL_WIDTH = 768
SHARE_OF_PEAK = 0.55  # what a whole step reaches of a lone product's speed
LEAST_STEP_SECONDS = 0.04  # on a GPU, it is starting the kernels that takes the time
FIXED_SECONDS = 20  # for starting, loading, scoring and saving
KEPT_PER_LAYER = 24  # for the backward pass, a token keeps so many numbers for each unit of width
SPARE_BYTES = 250e6  # for scoring, saving and what the allocator holds
MIN_STEPS, MIN_EPOCHS, MAX_EPOCHS = 250, 3, 20


def default_epochs(steps_per_epoch: int) -> int:
    """A small corpus gets more."""
    return min(max(MIN_EPOCHS, math.ceil(MIN_STEPS / steps_per_epoch)), MAX_EPOCHS)


def seconds_to_read(tokens: float, layers: int, width: int = USUAL_WIDTH) -> float:
    """A layer has 12 × width² weights, and each is one multiplication and one addition for each token."""
    return 2 * 12 * width**2 * layers * tokens / (SHARE_OF_PEAK * _operations_per_second())


def seconds_to_train(tokens: float, steps: int, layers: int, width: int = USUAL_WIDTH) -> float:
    """`tokens` counts each epoch and each pass. Going backwards takes twice as long as reading."""
    return max(3 * seconds_to_read(tokens, layers, width), LEAST_STEP_SECONDS * steps)


def bytes_to_train(model: nn.Module, tokens_per_pass: int, layers: int, width: int) -> float:
    """On a CPU, with what the process holds already. A weight that learns also gets a gradient and Adam's two means."""
    learning = sum(weight.nbytes for weight in model.parameters() if weight.requires_grad)
    kept = 4 * KEPT_PER_LAYER * width * layers * tokens_per_pass
    return float(psutil.Process().memory_info().rss + 3 * learning + kept + SPARE_BYTES)


def in_words(seconds: float) -> str:
    if seconds < 90:
        return "a minute"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"


@cache
def _operations_per_second() -> float:
    device = (torch.accelerator.is_available() and torch.accelerator.current_accelerator()) or torch.device("cpu")
    dtype = torch.bfloat16 if has_native_bf16(device) else torch.float32
    tokens, weights = (torch.ones(rows, USUAL_WIDTH, device=device, dtype=dtype) for rows in (512, 4 * USUAL_WIDTH))
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        (tokens @ weights.T)[0, 0].item()  # which waits for a GPU
        seconds.append(time.perf_counter() - start)
    return 2 * tokens.numel() * len(weights) / min(seconds)
