"""Continuing to train a model, without losing what it knows."""

import copy
import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from ..corpora.examples import Example
from ..corpora.splits import entity_types
from ..errors import InputError
from ..evaluation.predictions import predict
from ..hub.checkpoints import locate, read_record, weights_stamp
from ..hub.stock_tagger import credit, from_stock, is_lexbert
from ..jobs.parallel import processes
from ..lexicon_files import LEXICON_FILE
from ..loading import load
from ..modeling_lexbert import LexBertForTokenClassification
from ..spans import OUTSIDE, Bools, states_of
from ..tagging import Reader, Tagger
from ..tagging_read import Labelled, Tokens
from ..tokenization_lexbert import LexBertTokenizer
from .inputs import Inputs
from .noise import garbled, new_rng
from .objectives import Objective, states_and_scores
from .settings import Settings

logger = logging.getLogger(__name__)

SHAPE = ("encoder", "marking", "v2_repair", "crf", "boundary_loss", "layers")
NOISE = 0.3  # the share of tokens replaced by others, which makes text that the new labels say nothing about
STATES_WEIGHT = 5.0
WEIGHT, FADING = 3.0, 100  # rehearsal has half of this weight at so many sentences, since more speak for themselves


@dataclass(frozen=True)
class Start:
    """The model that training continues from. Its `repr` identifies it in the fingerprint of a run."""

    model: LexBertForTokenClassification = field(repr=False)
    tokenizer: LexBertTokenizer = field(repr=False)
    folder: Path | None = field(repr=False)
    credit: dict[str, str]
    stamp: object
    record: dict[str, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def open(cls, source: str | os.PathLike[str], settings: Settings) -> Self:
        """`source` is a lexbert model or a stock tagger."""
        if given := settings.given(*SHAPE):
            raise InputError(f"With --from, the model keeps its shape. Leave out {', '.join(given)}.")
        if not is_lexbert(source):
            folder = Path(source) if os.path.isdir(source) else None
            return cls(*from_stock(source), folder, credit(source), folder and weights_stamp(folder))
        model, tokenizer = load(folder := locate(source), "cpu")
        if not isinstance(model, LexBertForTokenClassification):
            raise InputError("--from takes a Lex-BERT model, and not an export or a boundary model.", source)
        record = read_record(folder)
        facts = record.get("imported") or record.get("started_from") or credit(source)
        return cls(model.float(), tokenizer, folder, facts, weights_stamp(folder), record)

    @property
    def shape(self) -> dict[str, Any]:
        """The settings that the model fixes."""
        return {name: getattr(self.model.config, name) for name in SHAPE if hasattr(self.model.config, name)}

    @property
    def is_from_a_list(self) -> bool:
        return "new_names" in self.record

    @property
    def language(self) -> str | None:
        return self.record.get("language")

    def frozen_copy(self) -> LexBertForTokenClassification:
        frozen: LexBertForTokenClassification = copy.deepcopy(self.model).to(processes().device)
        return frozen

    def take_later_edits(self) -> None:
        """Take in the edits that were made to the model's lexicon while the run went on."""
        if self.folder is not None and (self.folder / LEXICON_FILE).exists():
            self.tokenizer.lexicon.refresh(self.folder / LEXICON_FILE)


def with_old_answers(inputs: Inputs, model: Tagger, tokenizer: Reader) -> Inputs:
    train, texts = (with_old_types(examples, model, tokenizer) for examples in (inputs.splits.train, inputs.texts))
    return inputs._replace(splits=inputs.splits._replace(train=train), texts=texts)


def with_old_types(examples: Sequence[Example], model: Tagger, tokenizer: Reader) -> list[Example]:
    """Let the model label the types that the examples are silent about, or training would teach it to drop them.

    Those are the types that no example has and, in a partial example, all of them.
    """
    types = model.config.scheme.types
    absent = set(types).difference(entity_types(examples))
    asked = [example for example in examples if absent or example.partial]
    answers = dict(zip(asked, predict(model, tokenizer, asked), strict=True))
    examples = [
        example.filled(span for span in answers.get(example, ()) if span.type in (types if example.partial else absent))
        for example in examples
    ]
    if added := sorted(absent.intersection(entity_types(e for e in examples if not e.partial))):
        logger.info("The new sentences have no %s, so the model's own answers stand for those.", ", ".join(added))
    return examples


class Rehearsal(Objective):
    """Adds to another objective the distance from the `old` model's answers, on a garbled copy of each batch.

    Tokens where the new labels correct the old model are left out.
    """

    model: LexBertForTokenClassification

    def __init__(self, learning: Objective, old: LexBertForTokenClassification, tokens: Tokens) -> None:
        super().__init__(learning.model)
        self.learning, self.passes, self._types = learning, learning.passes, len(old.config.lexicon_types)
        self.cost = learning.cost + 1 + 2 / 3  # one more pass, and the old model reads twice
        self._all_ids, self._weight = tokens.ids, WEIGHT * FADING / (FADING + len(tokens))
        self._recall = torch.no_grad()(partial(states_and_scores, old.eval()))  # not a submodule, so not trained

    def forward(self, batch: Labelled, number: int) -> Tensor:
        loss: Tensor = self.learning(batch, number)
        return loss if number else loss + self._weight * self._distance(batch)

    def _distance(self, batch: Labelled) -> Tensor:
        rng, tokens = new_rng(), self.model.redraw(batch)
        known = replace(tokens, matches=tokens.matches[tokens.matches.type < self._types])
        noisy = garbled(known, NOISE, self._all_ids, rng)
        (old_states, wanted), (states, given) = self._recall(noisy), states_and_scores(self.model, noisy)
        given, size = given[:, : wanted.shape[1]].log_softmax(dim=2), wanted.shape[2]
        # What the old model calls outside may now be of a new type.
        outside = torch.cat([given[..., :1], given[..., size:]], dim=2).logsumexp(dim=2, keepdim=True)
        losses = -(wanted.softmax(dim=2) * torch.cat([outside, given[..., 1:size]], dim=2)).sum(dim=(1, 2))
        losses = losses + STATES_WEIGHT * (states - old_states).square().mean(dim=1)
        return (losses * losses.new_tensor(self._agrees(batch, known))).sum() / max(len(losses), 1)

    def _agrees(self, batch: Labelled, tokens: Tokens) -> Bools:
        """For each token, whether the labels leave the old model's answer standing."""
        scores, labels = self._recall(tokens)[1], self.model.config.scheme.label_of_state
        answers, gold = (
            scores.argmax(dim=2).cpu().numpy(),
            states_of(np.column_stack(batch.chains))[:, : scores.shape[1]],
        )
        agrees: Bools = (labels[answers] == labels[np.where(gold < scores.shape[2], gold, OUTSIDE)]).all(axis=1)
        return agrees
