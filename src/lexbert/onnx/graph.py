"""The ONNX graph of a Lex-BERT tagger. It scores windows; matching and decoding stay in Python."""

import logging
import warnings
from typing import Any

import torch
from torch import Tensor, nn

from ..modeling_lexbert import LexBertForTokenClassification
from ..tagging import Reader
from ..tagging_windows import Batch

OPSET = 20


def trace(tagger: LexBertForTokenClassification, tokenizer: Reader) -> Any:
    """The `torch.onnx.ONNXProgram` of `tagger.score_windows`, for any number and length of windows."""
    tagger.set_attn_implementation("eager")  # SDPA's graph has extra passes that guard against empty rows
    for name, module in list(tagger.named_modules()):
        if isinstance(module, nn.LayerNorm):
            tagger.set_submodule(name, _FlatNorm(module))
    [example] = tagger.lexbert.cut(tokenizer.read(["1 2 3"] * 2))[1]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program: Any = torch.onnx.export(
            _Scorer(tagger).eval(),
            tuple(example),
            input_names=Batch._fields,
            output_names=["scores"],
            dynamic_shapes=(tuple({0: "windows", 1: "length"} for _ in example),),
            opset_version=OPSET,
            verbose=False,
        )
    # The exporter notes each node's stack trace, with the paths of this machine.
    graph = program.model.graph
    for part in (graph, *graph.all_nodes(), *graph.inputs, *graph.outputs, *graph.initializers.values()):
        part.metadata_props.clear()
    return program


class _Scorer(nn.Module):
    def __init__(self, tagger: LexBertForTokenClassification) -> None:
        super().__init__()
        self.tagger = tagger

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.tagger.score_windows(*inputs)[..., : self.tagger.config.scores_size]


class _FlatNorm(nn.Module):
    """The reshaping costs nothing, and keeps ONNX Runtime from fusing the norm with the sum before it.

    On a CPU its fused SkipLayerNormalization takes nine times as long as those two.
    """

    def __init__(self, norm: nn.LayerNorm) -> None:
        super().__init__()
        self.norm = norm

    def forward(self, input: Tensor) -> Tensor:
        normed: Tensor = self.norm(input.flatten(0, -2))
        return normed.view_as(input)
