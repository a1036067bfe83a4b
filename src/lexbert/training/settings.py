"""The settings of a training run. This module imports nothing heavy, so that `--help` is quick."""

import math
import os
import re
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, Self, get_args

from ..errors import InputError
from ..lexicon_entries import Marking, V2Repair

Architecture = Literal["lexbert", "boundary"]
Effort = Literal["low", "high"]
Precision = Literal["no", "fp16", "bf16", "int8"]

DEFAULT_PARSER = "zh_core_web_md"

_ONLY_LEXBERT = ("encoder", "marking", "v2_repair", "crf", "frozen_layers", "effort")
_ONLY_BOUNDARY = ("graph_attention", "parser", "vectors", "hidden_size")
_POSITIVE = (
    "hidden_size",
    "layers",
    "max_examples",
    "epochs",
    "lr",
    "head_lr",
    "batch_size",
    "accumulation",
    "eval_every",
)


@dataclass(frozen=True)
class Settings:
    """Each field is the option of `lexbert train` with that name. `None` means a value that suits the run."""

    architecture: Architecture = "lexbert"
    encoder: str = "google-bert/bert-base-chinese"
    marking: Marking | None = None
    v2_repair: V2Repair = "word"
    crf: bool = True
    boundary_loss: bool = True
    graph_attention: bool = True
    parser: str | None = None
    vectors: str | None = None
    hidden_size: int | None = None
    general_lexicon: bool = False
    add_training_names: bool = False
    complete: bool = False
    layers: int | None = None
    frozen_layers: int | None = None
    max_examples: int | None = None
    effort: Effort | None = None
    epochs: int | None = None
    lr: float | None = None
    head_lr: float = 2e-3
    batch_size: int = 16
    accumulation: int = 1
    eval_every: int = 1
    mixed_precision: Precision | None = None
    log_with: tuple[str, ...] = ()
    language: str | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for name in _POSITIVE:
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise InputError(f"{_option(name)} is {value}. Give a number above 0.")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"--seed is {self.seed}. Give a number from 0 to {2**32 - 1}.")
        if self.language is not None and not re.fullmatch("[a-z]{2,3}", self.language):
            raise InputError(f"--language is {self.language!r}. Give an ISO 639 code in lower case, such as zh or en.")
        for name, choices in {
            "architecture": Architecture,
            "marking": Marking,
            "v2_repair": V2Repair,
            "effort": Effort,
        }.items():
            if getattr(self, name) not in (*get_args(choices), getattr(Settings, name)):
                raise InputError(f"{name} is {getattr(self, name)!r}. Use one of: {', '.join(get_args(choices))}.")
        for name in ("encoder", "parser", "vectors"):  # from Python, these may be paths
            if getattr(self, name) is not None:
                object.__setattr__(self, name, os.fspath(getattr(self, name)))

    def unused_options(self) -> list[str]:
        """The options that were given, but belong to the other architecture."""
        return self.given(*_ONLY_LEXBERT if self.architecture == "boundary" else _ONLY_BOUNDARY)

    @property
    def asks_for_fine_tuning(self) -> bool:
        """With no labels, the encoder stays frozen unless an option says how to train it."""
        return bool(self.given("epochs", "lr", "effort", "frozen_layers")) or self.marking not in (None, "decoding")

    def given(self, *names: str) -> list[str]:
        """The options of those fields that do not have their default."""
        return [_option(name) for name in names if getattr(self, name) != getattr(Settings, name)]

    def with_defaults(self, **defaults: Any) -> Self:
        return replace(self, **{name: value for name, value in defaults.items() if getattr(self, name) is None})

    def to_record(self) -> dict[str, Any]:
        """The settings that applied. Of a local path only the name is kept, since records travel with the model."""
        others = _ONLY_LEXBERT if self.architecture == "boundary" else _ONLY_BOUNDARY
        record = {name: value for name, value in asdict(self).items() if name not in others}
        for name in ("encoder", "parser", "vectors"):
            if record.get(name) and os.path.exists(record[name]):
                record[name] = os.path.basename(os.path.abspath(record[name]))
        return record | {"log_with": list(self.log_with)}


def default_effort(layers: int) -> Effort:
    """For labelled sentences. The second pass gains up to a point on a few layers, and next to nothing on twelve."""
    return "high" if layers <= 3 else "low"


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")
