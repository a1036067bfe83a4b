"""What a run consists of, in both architectures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from torch import nn

from ..corpora.examples import Example
from ..tagger_model import TaggerModel
from ..tokenization_lexbert import LexBertTokenizer
from ..tokens import Labelled
from .objectives import Objective
from .settings import Settings


class Splits(NamedTuple):
    train: Sequence[Example]
    dev: Sequence[Example]
    test: Sequence[Example] = ()
    dev_chooses: bool = True  # the epoch. If not, it is the last


@dataclass(frozen=True)
class Setup:
    """All that the training loop needs of an architecture."""

    objective: Objective
    tokenizer: LexBertTokenizer
    dataset: Labelled
    settings: Settings  # with the architecture's defaults filled in
    encoder: nn.Module  # the part that learns at `settings.lr`; the rest learns at `settings.head_lr`
    weight_decay: float
    before_scoring: Callable[[Any], None] = lambda model: None
    afterwards: Callable[[Any, Any], None] = lambda model, quickly: None  # what the best epoch's model learns next
    calibrate: Callable[[Any], None] | None = None  # fits the best epoch's decoding to dev
    redraw: Callable[[int], Labelled] | None = None  # from a seed, an epoch's texts, about as many as `dataset` has
    lead_in: Labelled | None = None  # for one more epoch, before the others
    facts: Callable[[Any], dict[str, Any]] = lambda model: {}  # for the record, from the final model

    @property
    def model(self) -> TaggerModel:
        return self.objective.model
