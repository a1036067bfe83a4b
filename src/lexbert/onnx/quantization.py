"""Linear layers that multiply in 8 bits, in an exported graph.

ONNX Runtime's own dynamic quantization scales a whole batch at once, so a text's scores would depend on the others.
Here a scale is fixed, or else belongs to one token.
"""

from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from ..lexicon_entries import Strength
from ..modeling_encoders import LAYOUTS
from ..modeling_lexbert import LexBertForTokenClassification
from ..tagging import Reader
from ..tagging_read import Matches, Tokens
from .graph import OPSET

SMOOTHING = 0.6  # how much of the difference between channels moves into the weights (SmoothQuant: Xiao et al., 2023)
HEADROOM = 1.2  # above the largest value seen. Larger ones are clipped
PROBE_LENGTHS = (1, 4, 16) * 8 + (32,) * 24 + (256,)


def quantize(tagger: LexBertForTokenClassification, tokenizer: Reader) -> None:
    """Replace the encoder's linear layers. Only an exported graph can then run them."""
    encoder = tagger.lexbert.encoder
    linears = {name: module for name, module in encoder.named_modules() if isinstance(module, nn.Linear)}
    # Norms and attention keep these layers' inputs in a known range. Nothing so limits the feed-forward units.
    layout = LAYOUTS.get(encoder.config.model_type)
    bounded = (*layout.attention.inputs, layout.attention.output, *layout.feed_forward.inputs) if layout else ()
    peaks = _peaks(tagger, tokenizer, [linear for name, linear in linears.items() if name.endswith(bounded)])
    for name, linear in linears.items():
        encoder.set_submodule(name, _FixedScale(linear, peaks[linear]) if linear in peaks else _ScaleByToken(linear))


def _peaks(
    tagger: LexBertForTokenClassification, tokenizer: Reader, linears: Collection[nn.Linear]
) -> dict[nn.Module, Tensor]:
    """For each layer, the largest size of each channel of its input."""
    peaks: dict[nn.Module, Tensor] = {}

    def note(linear: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        sizes = inputs[0].abs().flatten(0, -2).amax(dim=0)
        peaks[linear] = sizes.maximum(peaks.get(linear, sizes))

    with ExitStack() as hooks:
        for linear in linears:
            hooks.enter_context(linear.register_forward_pre_hook(note))
        tagger.score_tokens(_probe(tagger, tokenizer))
    return peaks


def _probe(tagger: LexBertForTokenClassification, tokenizer: Reader) -> Tokens:
    """Random tokens with random matches. The peaks are a trait of the weights, so no real text is needed."""
    rng, tokens = np.random.default_rng(0), tokenizer.read([" ".join("1" * length) for length in PROBE_LENGTHS])
    ids = rng.integers(tagger.get_input_embeddings().num_embeddings, size=len(tokens.ids))
    start = np.arange(0, len(ids), 5)
    end = np.minimum(start + rng.integers(1, 8, len(start)), np.repeat(tokens.bounds[1:], tokens.lengths)[start])
    types = rng.integers(len(tagger.config.lexicon_types), size=len(start))
    strengths = np.full_like(start, Strength.BULK.code)
    return replace(tokens, ids=ids, matches=Matches.of(np.column_stack([start, end, types, strengths])))


class _Int8Linear(nn.Module):
    """Weights have a scale for each output, and seven bits, since on AVX2 a sum of two products must fit in 16."""

    weight: Tensor
    scale: Tensor
    middle: Tensor

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        scale = weight.detach().abs().amax(dim=1).clamp(min=1e-12) / 64
        self.register_buffer("weight", (weight.detach().T / scale).round().to(torch.int8).contiguous())
        self.register_buffer("scale", scale)
        self.register_buffer("middle", torch.tensor(128, dtype=torch.uint8))
        self.bias = bias

    def product(self, tokens: Tensor, step: Tensor, bias: Tensor | None = None) -> Tensor:
        """`tokens` is [tokens, inputs]. They are rounded to multiples of `step`, which is [] or [tokens]."""
        rounded = torch.onnx.ops.symbolic(
            "QuantizeLinear",
            (tokens, step, self.middle.expand_as(step)),
            {"axis": 0},
            dtype=torch.uint8,
            shape=tokens.shape,
            version=OPSET,
        )
        return torch.onnx.ops.symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (rounded, self.weight, step[:, None] if step.ndim else step, self.scale, self.middle, None, bias),
            dtype=torch.float32,
            shape=(tokens.shape[0], len(self.scale)),
            version=1,
        )


class _FixedScale(_Int8Linear):
    """The quicker kind: it searches for no peak, and its kernel applies the scale and the bias in the same pass."""

    gains: Tensor
    step: Tensor

    def __init__(self, linear: nn.Linear, peaks: Tensor) -> None:
        # A few channels are many times as large as the rest, which would be left with a few levels each.
        peaks = peaks.maximum(peaks.median()).clamp(min=1e-6)
        gains = peaks**-SMOOTHING
        super().__init__(linear.weight / gains, linear.bias)
        self.register_buffer("gains", gains)
        self.register_buffer("step", HEADROOM * (peaks * gains).max() / 127)

    def forward(self, input: Tensor) -> Tensor:
        product = self.product(input.flatten(0, -2) * self.gains, self.step, self.bias)
        return product.view(*input.shape[:-1], len(self.scale))


class _ScaleByToken(_Int8Linear):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__(linear.weight, linear.bias)

    def forward(self, input: Tensor) -> Tensor:
        tokens = input.flatten(0, -2)
        step = torch.maximum(tokens.amax(dim=1), -tokens.amin(dim=1)).clamp(min=1e-12) / 127
        product = self.product(tokens, step).view(*input.shape[:-1], len(self.scale))
        return product if self.bias is None else product + self.bias
