"""Dropout, attention and linear layers for training on a CPU: the stock functions, sooner and in less memory."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

MASK_POOL = 2**23  # elements. The attention weights of a pass are at most 16 heads × 768 tokens × 512
ROW_MULTIPLE = 32
# By default torch and oneDNN each keep 1,024 kernels with their buffers, so memory would grow all through a run.
KERNEL_CACHES = {"LRU_CACHE_CAPACITY": "64", "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "256"}


def limit_kernel_caches() -> None:
    """The libraries read these variables at their first product, and have no other way to set them."""
    for name, size in KERNEL_CACHES.items():
        os.environ.setdefault(name, size)


class CpuKernels(TorchFunctionMode):
    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        return _OWN.get(func, func)(*args, **(kwargs or {}))


def _dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """The mask is a random stretch of one long mask, so it takes neither time to draw nor memory to keep."""
    size = input.numel()
    if not training or inplace or not 0 < p < 1 or size >= MASK_POOL:
        return functional.dropout(input, p, training, inplace)
    start = int(torch.randint(MASK_POOL - size, ()))
    return input * _long_mask(p, input.dtype)[start : start + size].view(input.shape)


@cache
def _long_mask(p: float, dtype: torch.dtype) -> Tensor:
    return torch.empty(MASK_POOL, dtype=dtype).bernoulli_(1 - p, generator=torch.Generator().manual_seed(0)) / (1 - p)


def _attention(
    query: Tensor, key: Tensor, value: Tensor, attn_mask: Tensor | None = None, dropout_p: float = 0.0, **options: Any
) -> Tensor:
    """With dropout, torch has no fused kernel for a CPU, and falls back to fp32 whatever the precision."""
    is_usual = options.get("scale") and not (options.get("is_causal") or options.get("enable_gqa"))
    if not (dropout_p and is_usual and attn_mask is not None and attn_mask.is_floating_point()):
        return functional.scaled_dot_product_attention(query, key, value, attn_mask, dropout_p, **options)
    scores = query * options["scale"] @ key.mT
    return _dropout(scores.add_(attn_mask.to(scores.dtype)).softmax(dim=-1), dropout_p) @ value


def _linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """In bf16, oneDNN builds and keeps a kernel for each shape. Rounding the number of tokens up leaves few shapes."""
    if not torch.is_autocast_enabled("cpu"):
        return functional.linear(input, weight, bias)
    rows = input.flatten(end_dim=-2).to(torch.get_autocast_dtype("cpu"))
    padded = functional.pad(rows, (0, 0, 0, -len(rows) % ROW_MULTIPLE))
    return functional.linear(padded, weight, bias)[: len(rows)].view(*input.shape[:-1], len(weight))


_OWN: dict[Any, Any] = {
    functional.dropout: _dropout,
    functional.scaled_dot_product_attention: _attention,
    functional.linear: _linear,
}
