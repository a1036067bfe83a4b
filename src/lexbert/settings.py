"""The settings of a training run. This module imports nothing heavy, so that `--help` is quick."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from .errors import InputError

Marking = Literal["none", "v1", "v2", "fused"]
V2Repair = Literal["word", "paper"]
Precision = Literal["no", "fp16", "bf16"]


@dataclass(frozen=True)
class Settings:
    """Each field is the option of `lexbert train` with that name. `None` means a value that suits the run."""

    encoder: str = "google-bert/bert-base-chinese"
    marking: Marking = "fused"
    v2_repair: V2Repair = "word"
    general_lexicon: bool = False
    add_training_names: bool = False
    layers: int | None = None
    max_examples: int | None = None
    epochs: int | None = None
    lr: float | None = None
    head_lr: float = 2e-3
    batch_size: int = 16
    accumulation: int = 1
    eval_every: int = 1
    mixed_precision: Precision | None = None
    log_with: tuple[str, ...] = ()
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("layers", "max_examples", "epochs", "lr", "head_lr", "batch_size", "accumulation", "eval_every"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"--{name.replace('_', '-')} is {value}. Give a number above 0.")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"--seed is {self.seed}. Give a number from 0 to {2**32 - 1}.")
        for name, choices in (("marking", get_args(Marking)), ("v2_repair", get_args(V2Repair))):
            if getattr(self, name) not in choices:
                raise InputError(f"{name} is {getattr(self, name)!r}. Use one of: {', '.join(choices)}.")

    def epoch_count(self, steps_per_epoch: int) -> int:
        """Four epochs, or for a small corpus up to twenty, to reach 250 steps."""
        return self.epochs or min(max(4, math.ceil(250 / steps_per_epoch)), 20)

    def encoder_rate(self, layers: int) -> float:
        """Deeper encoders need a lower rate: 1.5e-4 up to 3 layers, falling to 6e-5 at 12."""
        return self.lr or 1.5e-4 * min(3 / layers, 1) ** (2 / 3)
