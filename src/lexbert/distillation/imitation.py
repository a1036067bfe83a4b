"""What a student learns from: its teacher's answers to the very input that it gets."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..modeling_base import pick
from ..modeling_lexbert import LexBertForTokenClassification
from ..spans import Ints
from ..tagging_read import Labelled, Tokens
from ..training.noise import garbled, new_rng
from ..training.objectives import Objective, states_and_scores
from .shape import Shape

TEMPERATURE = 2.0
NOISE = 0.1  # the share of tokens replaced by others, so that the student sees the teacher on text that is new to both
SAMPLE_TOKENS, SAMPLE_TEXTS, SAMPLE_LENGTH = 12_000, 32, 256  # in all, at a time, and of each text


class Imitation(Objective):
    """The distance from the teacher's last states and tag probabilities. `all_ids` are those of the whole text."""

    model: LexBertForTokenClassification

    def __init__(
        self, student: LexBertForTokenClassification, teacher: LexBertForTokenClassification, all_ids: Ints
    ) -> None:
        super().__init__(student)
        self._all_ids = all_ids
        depth = teacher.config.num_hidden_layers / student.config.num_hidden_layers
        self.cost = depth * (Shape.of(student.config).share_of(teacher.config) + 1 / 3)  # the teacher only reads
        self._teach = torch.no_grad()(partial(states_and_scores, teacher.eval()))  # not a submodule, so not trained
        for module in student.modules():  # no input comes twice, so dropout would only blur the copy
            if isinstance(module, nn.Dropout):
                module.p = 0.0

    def forward(self, batch: Labelled, number: int) -> Tensor:
        tokens = self._garbled(batch)
        (wanted, wanted_scores), (given, scores) = self._teach(tokens), states_and_scores(self.model, tokens)
        if self.model.config.by_word:  # nothing reads the scores of a word's other pieces
            scores, wanted_scores = (pick(side, np.flatnonzero(~tokens.continues)) for side in (scores, wanted_scores))
        odds = [(side / TEMPERATURE).log_softmax(dim=-1) for side in (scores, wanted_scores)]
        divergence = TEMPERATURE**2 * functional.kl_div(odds[0], odds[1], reduction="sum", log_target=True)
        distance = (given - wanted).square().mean(dim=-1).sum()
        return (divergence + distance) / max(len(tokens.ids), 1)

    def samples(self, dataset: Labelled) -> Iterator[Tokens]:
        """Inputs from random texts, on which to measure the teacher."""
        lengths, order = dataset.tokens.lengths.clip(max=SAMPLE_LENGTH), torch.randperm(len(dataset.tokens)).numpy()
        order = order[(lengths[order].cumsum() <= SAMPLE_TOKENS) & (lengths[order] > 0)]
        order = order[lengths[order].argsort(kind="stable")]
        for first in range(0, len(order), SAMPLE_TEXTS):
            texts = order[first : first + SAMPLE_TEXTS]
            tokens = self._garbled(dataset.select(texts.tolist()))
            yield tokens.cut(tokens.bounds[:-1], tokens.bounds[:-1] + lengths[texts])

    def _garbled(self, batch: Labelled) -> Tokens:
        return garbled(self.model.redraw(batch), NOISE, self._all_ids, new_rng())
