"""What training lowers."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

PUSH = 0.7  # the length of a sentence's adversarial push, over that of an average token embedding


class Objective(nn.Module):
    """From a batch to its mean loss, which by default is the model's own. `done` is the share of steps taken so far."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, done: float, **batch: Tensor) -> Tensor:
        loss: Tensor = self.model(**batch).loss
        return loss


class Adversarial(Objective):
    """In the last `share` of training, Lex-BERT's loss after its input embeddings are pushed the way that raises it."""

    def __init__(self, model: Any, share: float) -> None:
        super().__init__(model)
        self.share = share
        self.length = PUSH * model.get_input_embeddings().weight.detach().norm(dim=1).mean().item()

    def forward(self, done: float, **batch: Tensor) -> Tensor:
        if done < 1 - self.share:
            return super().forward(done, **batch)
        probes: list[Tensor] = []  # one for each pass of the encoder

        def probe(embeddings: Tensor) -> Tensor:
            probes.append(torch.zeros_like(embeddings, requires_grad=True))
            return probes[-1]

        slopes = iter(torch.autograd.grad(self._loss_with(probe, batch), probes))
        return self._loss_with(lambda _: self.length * _unit(next(slopes)), batch)

    def _loss_with(self, push: Callable[[Tensor], Tensor], batch: Mapping[str, Tensor]) -> Tensor:
        def add_push(_: nn.Module, args: Any, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
            return args, kwargs | {"inputs_embeds": kwargs["inputs_embeds"] + push(kwargs["inputs_embeds"])}

        with self.model.lexbert.encoder.register_forward_pre_hook(add_push, with_kwargs=True):
            loss: Tensor = self.model(**batch).loss
        return loss


def _unit(slopes: Tensor) -> Tensor:
    """[sentences, length, size], scaled to length 1 for each sentence."""
    return functional.normalize(slopes.flatten(1)).view_as(slopes)
