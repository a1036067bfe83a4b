"""What differs between stock encoders and between processors: masks, layer names and fast kernels."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.overrides import TorchFunctionMode
from transformers import PreTrainedConfig

from .tagging_windows import POSITIONS_AFTER_PADDING, POSITIONS_BY_ORDER, POSITIONS_FROM_ZERO

MIN_WIDTH = 256  # narrower layers take little time, and stay exact
MIN_ELEMENTS = 2**15  # below this, converting a tensor for oneDNN costs more than it saves


def check_encoder(config: PreTrainedConfig, marking: str = "none") -> None:
    supported = sorted(POSITIONS_FROM_ZERO + POSITIONS_AFTER_PADDING + POSITIONS_BY_ORDER)
    if config.model_type not in supported:
        raise ValueError(f"{config.model_type} encoders are not supported. Use one of: {', '.join(supported)}.")
    if marking == "v2" and config.model_type in POSITIONS_BY_ORDER:
        raise ValueError("DeBERTa cannot give a marker the position of its word, as V2 needs. Use fused or v1 marking.")


def encoder_mask(config: PreTrainedConfig, visible: Tensor, position_ids: Tensor, dtype: torch.dtype) -> Any:
    """The mask that this encoder takes, for `visible` [batch, i, j]: whether token i attends to token j.

    If all tokens see the same, the axis i can have size 1.
    """

    def additive(allowed: Tensor) -> Tensor:  # eager and SDPA attention read a boolean or 0/1 mask in different ways
        return torch.where(allowed, 0.0, torch.finfo(dtype).min).to(dtype)[:, None]

    if config.model_type in POSITIONS_BY_ORDER:
        return visible[:, 0].long()
    if config.model_type == "modernbert":  # its local layers go by position, so a V2 marker is near its word
        is_near = (position_ids[:, :, None] - position_ids[:, None, :]).abs() <= config.local_attention // 2
        return {"full_attention": additive(visible), "sliding_attention": additive(visible & is_near)}
    return additive(visible)


def keep_layers(config: PreTrainedConfig, count: int) -> None:
    config.num_hidden_layers = count
    if getattr(config, "layer_types", None):
        config.layer_types = config.layer_types[:count]


class Block(NamedTuple):
    """Linear layers of one encoder layer. Row n of each of the `inputs` feeds only column n of the `output`.

    An input that is several matrices in one has that many times the rows.
    """

    inputs: tuple[str, ...]
    output: str


class Layout(NamedTuple):
    layers: str
    attention: Block
    feed_forward: Block
    units: str = "intermediate_size"  # the config's name for the number of feed-forward units


_BERT = Layout(
    "encoder.layer",
    Block(("attention.self.query", "attention.self.key", "attention.self.value"), "attention.output.dense"),
    Block(("intermediate.dense",), "output.dense"),
)
# DeBERTa is missing, since its attention has a fixed number of heads.
LAYOUTS = dict.fromkeys(("bert", "camembert", "electra", "ernie", "roberta", "xlm-roberta"), _BERT) | {
    "distilbert": Layout(
        "transformer.layer",
        Block(("attention.q_lin", "attention.k_lin", "attention.v_lin"), "attention.out_lin"),
        Block(("ffn.lin1",), "ffn.lin2"),
        "hidden_dim",
    ),
    "modernbert": Layout("layers", Block(("attn.Wqkv",), "attn.Wo"), Block(("mlp.Wi",), "mlp.Wo")),
}


def head_size(config: Any) -> int:
    return int(config.hidden_size // config.num_attention_heads)


def keep_heads(encoder: Any, count: int) -> None:
    """Give each layer of a new encoder room for only `count` heads of the usual size. Its weights are yet to be set.

    transformers 5 no longer prunes heads, but these encoders count their heads from the size of their matrices.
    """
    config, layout = encoder.config, LAYOUTS[encoder.config.model_type]
    width = count * head_size(config)
    for layer in encoder.get_submodule(layout.layers):
        for name in (*layout.attention.inputs, layout.attention.output):
            old = layer.get_submodule(name)
            parts = old.out_features // config.hidden_size
            size = (width, old.out_features) if name == layout.attention.output else (old.in_features, parts * width)
            layer.set_submodule(name, nn.Linear(size[0], size[1], old.bias is not None, dtype=old.weight.dtype))


def has_native_bf16(device: torch.device) -> bool:
    """Where bf16 is only emulated, it is far slower than fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    if device.type == "cpu":
        return torch.cpu._is_avx512_bf16_supported()
    return device.type == "mps" and torch.backends.mps.is_macos_or_newer(14, 0)


def any_shape_attention() -> AbstractContextManager[Any]:
    """Attention without cuDNN's kernel, which builds a plan for each new shape. Few of our batches share one."""
    return sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])


@contextmanager
def quick_inference(device: torch.device, dtype: torch.dtype, width: int) -> Iterator[None]:
    """Within this block and thread, a stock encoder without gradients runs sooner. The model is not changed.

    Products are in bf16 where the processor has it. Unlike fp16, that cannot overflow where fp32 does not.
    """
    with ExitStack() as stack:
        if device.type == "cuda":
            stack.enter_context(any_shape_attention())
        if dtype == torch.float32 and width >= MIN_WIDTH and has_native_bf16(device):
            stack.enter_context(torch.autocast(device.type, torch.bfloat16))
        elif dtype == torch.float32 and device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512":
            stack.enter_context(_OneDnnMatmul())
        yield


class _OneDnnMatmul(TorchFunctionMode):
    """torch gives fp32 products to MKL, which uses AVX-512 only on Intel's processors. oneDNN uses it on AMD's too."""

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        if func is functional.linear and len(args) > 1 and type(args[1]) in (Tensor, torch.nn.Parameter):
            input, weight, *bias = args
            if input.dtype == torch.float32 and input.numel() >= MIN_ELEMENTS and not torch.is_autocast_enabled("cpu"):
                return func(input.to_mkldnn(), weight, *bias, **(kwargs or {})).to_dense()
        return func(*args, **(kwargs or {}))
