"""Training losses."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..modeling_base import TaggerModel
from ..modeling_lexbert import LexBertForTokenClassification
from ..tagging_read import Labelled, Tokens

PUSH = 1.0  # its length over a whole batch


class Objective(nn.Module):
    """From a batch to its mean loss, which by default is the model's own. Each pass has a backward pass of its own."""

    passes = 1
    cost = 1.0  # of a step, against one pass of a model of this depth and full width

    def __init__(self, model: TaggerModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: Labelled, number: int) -> Tensor:
        return self.model.loss(batch)


class TwoPasses(Objective):
    """The second pass is harder, and is held to the first one's answers (Liang et al., 2021).

    Its embeddings are pushed in the direction that hurt the first most (Miyato, Dai and Goodfellow, 2017).
    """

    model: LexBertForTokenClassification
    passes, cost = 2, 2.0

    def __init__(self, model: LexBertForTokenClassification, tokens_per_batch: float) -> None:
        super().__init__(model)
        self._tokens_per_batch = tokens_per_batch

    def forward(self, batch: Labelled, number: int) -> Tensor:
        model = self.model
        if number == 0:
            self._tokens, self._ids = model.redraw(batch), np.unique(batch.tokens.ids)
            width = model.get_input_embeddings().embedding_dim
            self._push = torch.zeros(len(self._ids) + 1, width, device=model.device, requires_grad=True)
            outputs = self._outputs(self._tokens, self._push)
            self._first = self._log_probabilities(outputs.detach())
            return model.loss_of(outputs, batch) / 2
        assert self._push.grad is not None
        slope = self._push.grad.nan_to_num(0, 0, 0)
        length = PUSH * (len(batch.gold) / self._tokens_per_batch) ** 0.5  # this may be a part of a batch
        outputs = self._outputs(self._tokens, length * slope / slope.norm().clamp(min=1e-12))
        first, second = self._first, self._log_probabilities(outputs)
        divergence = ((first.exp() - second.exp()) * (first - second)).sum() / max(len(first), 1)
        return (model.loss_of(outputs, batch) + divergence) / 2

    def _outputs(self, tokens: Tokens, push: Tensor) -> Tensor:
        """`push` has a row for each of the batch's ids, and a last one for special tokens."""
        encoder, ids = self.model.lexbert, torch.as_tensor(np.append(self._ids, 2**62), device=push.device)

        def run(input_ids: Tensor, position_ids: Tensor, segments: Tensor, anchors: Tensor, features: Tensor) -> Tensor:
            rows = torch.searchsorted(ids, input_ids)
            pushed = encoder.embed(input_ids) + functional.embedding(
                rows.where(ids[rows] == input_ids, len(ids) - 1), push
            )
            states = encoder.encode(input_ids, position_ids, segments, anchors, features, pushed)[0]
            return self.model.classify(states, anchors)

        return encoder.by_token(tokens, run).float()

    def _log_probabilities(self, outputs: Tensor) -> Tensor:
        config = self.model.config
        return outputs[:, : config.scores_size].reshape(-1, config.depth, config.scheme.size).log_softmax(dim=2)


def states_and_scores(model: LexBertForTokenClassification, tokens: Tokens) -> tuple[Tensor, Tensor]:
    """The encoder's last states [tokens, width], and the scores [tokens, chains, states]."""

    def run(input_ids: Tensor, position_ids: Tensor, segments: Tensor, anchors: Tensor, features: Tensor) -> Tensor:
        states = model.lexbert.encode(input_ids, position_ids, segments, anchors, features)[0]
        scores = model.classify(states, anchors)[..., : model.config.scores_size]
        return torch.cat([states.float(), scores.float()], dim=-1)

    both, width = model.lexbert.by_token(tokens, run), model.config.hidden_size
    return both[:, :width], both[:, width:].unflatten(1, (model.config.depth, -1))
