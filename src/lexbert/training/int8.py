"""Training with 8-bit matrix products, for CPUs that have int8 instructions but no bf16 ones.

Weights, gradients and the optimizer stay in fp32. Only the three products of each large linear layer are rounded.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from ..errors import InputError
from ..modeling_encoders import MIN_WIDTH

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def has_native_int8(device: torch.device) -> bool:
    return device.type == "cpu" and torch.cpu._is_vnni_supported()


def check_int8(device: torch.device) -> None:
    """Refuse where the products would be slow, or their kernels cannot be built."""
    if not has_native_int8(device):
        raise InputError("Training in int8 needs a CPU with AVX-512 VNNI, and no GPU. Leave out --mixed-precision.")
    try:
        _round_rows(torch.ones(2, MIN_WIDTH))
    except RuntimeError as error:
        raise InputError(
            "Training in int8 needs a C++ compiler and Python's headers. Install them, or leave out --mixed-precision."
        ) from error


class Int8Matmul(TorchFunctionMode):
    """Within this block, large linear layers multiply in int8, as do their backward passes."""

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        match args:
            case (input, weight, Tensor() as bias) if func is functional.linear and min(weight.shape) >= MIN_WIDTH:
                return _Linear.apply(input.flatten(end_dim=-2), weight, bias).unflatten(0, input.shape[:-1])
        return func(*args, **(kwargs or {}))


class _Linear(torch.autograd.Function):
    """Each token and each row of the weight has its own scale.

    The backward products sum over those, so their scales go into the gradient, and both rounded matrices serve again.
    """

    @staticmethod
    def forward(context: Any, input: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        tokens, token_scales = _round_rows(input.detach())
        rows, row_scales = _round_rows(weight.detach())
        context.save_for_backward(tokens, token_scales, rows, row_scales)
        return _output(torch._int_mm(tokens, rows.T), token_scales, row_scales, bias.detach())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor | None, Tensor]:
        tokens, token_scales, rows, row_scales = context.saved_tensors
        gradient = gradient.contiguous()
        rounded, scales = _round_by_token(gradient, row_scales)
        of_input, of_weight = _scale_rows(torch._int_mm(rounded, rows), scales), None
        if context.needs_input_grad[1]:
            rounded, scales = _round_by_output(gradient, token_scales)
            of_weight = _scale_rows(torch._int_mm(rounded.T, tokens), scales.view(-1, 1))
        return of_input, of_weight, gradient.sum(dim=0)


def _fused(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Compile on first use. One operation at a time, rounding would cost nearly all that the products save."""
    compiled = cache(lambda: torch.compile(function, dynamic=True))
    return wraps(function)(lambda *args, **kwargs: compiled()(*args, **kwargs))


def _round(values: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    scales = values.abs().amax(dim, keepdim=True).clamp(min=1e-30) / 127
    return (values * scales.reciprocal()).round().to(torch.int8), scales


@_fused
def _round_rows(values: Tensor) -> tuple[Tensor, Tensor]:
    return _round(values, 1)


@_fused
def _round_by_token(gradient: Tensor, row_scales: Tensor) -> tuple[Tensor, Tensor]:
    return _round(gradient * row_scales.T, 1)


@_fused
def _round_by_output(gradient: Tensor, token_scales: Tensor) -> tuple[Tensor, Tensor]:
    return _round(gradient * token_scales, 0)


@_fused
def _output(product: Tensor, token_scales: Tensor, row_scales: Tensor, bias: Tensor) -> Tensor:
    return product * token_scales * row_scales.T + bias


@_fused
def _scale_rows(product: Tensor, scales: Tensor) -> Tensor:
    return product * scales
