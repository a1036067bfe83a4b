"""A training run: its processes, its folder and its record. A recipe gives it the steps."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import torch
from accelerate import Accelerator
from accelerate.state import is_initialized
from accelerate.utils import gather_object, set_seed
from transformers.utils.logging import disable_progress_bar

from ..corpora.examples import Example
from ..corpora.language import guess_language
from ..errors import InputError
from ..evaluation.predictions import predict
from ..evaluation.scoring import score
from ..hub.checkpoints import write_record
from ..jobs.parallel import processes
from ..modeling_base import TaggerModel
from ..modeling_encoders import any_shape_attention, has_native_bf16
from ..tokenization_lexbert import LexBertTokenizer
from .cpu_kernels import CpuKernels, limit_kernel_caches
from .inputs import Splits
from .int8 import check_int8
from .loop import Epochs, Loop, derived_seed
from .objectives import Objective
from .progress import Progress, Reporter
from .run_folder import RunFolder
from .settings import Settings


class Trained(NamedTuple):
    """What a recipe returns."""

    model: TaggerModel
    facts: dict[str, Any]  # for the run's record
    keep: Callable[[Path], None] | None = None  # writes the recipe's private files to the model's folder


class Run:
    """A stopped run can be resumed if its settings, its `splits` and the `repr` of its `other_inputs` are the same."""

    def __init__(
        self, settings: Settings, folder: RunFolder, splits: Splits, other_inputs: object, report: Reporter
    ) -> None:
        self.settings, self.folder, self.splits, self.report = settings, folder, splits, report
        limit_kernel_caches()
        self.accelerator = _accelerator(settings, folder)
        inputs = (settings, self.accelerator.num_processes, splits, other_inputs)
        self.fingerprint = hashlib.sha256(repr(inputs).encode()).hexdigest()
        self._held = ExitStack()
        self._history: list[dict[str, Any]] = []
        self._best_epoch: int | None = None

    def follow(self, recipe: Callable[["Run"], Trained], **facts: Any) -> dict[str, Any]:
        """Run the recipe, save its model, and return the record, which includes `facts`."""
        if (record := self.folder.finished_record(self.fingerprint)) is not None:
            return record
        set_seed(self.settings.seed)
        disable_progress_bar()
        with self._held:
            self.report(Progress("Preparing"))
            model, own_facts, keep = recipe(self)
            self.report(Progress("Saving"))
            record = facts | own_facts | self._record(model)
            self.accelerator.wait_for_everyone()
            if self.accelerator.is_main_process:
                self._save(model, record)
                self.folder.keep_private(self.splits.train, keep)
        self.accelerator.end_training()
        return record

    def fit(
        self,
        objective: Objective,
        tokenizer: LexBertTokenizer,
        epochs: Epochs,
        settings: Settings,
        window: int | None = None,
    ) -> Any:
        """Train, and return the best epoch's model. With `window`, that model reads at most so many tokens at once."""
        self.begin(tokenizer, self.settings)
        loop = Loop(self, objective, epochs, settings, window)
        loop.fit()
        self.accelerator.free_memory()  # of the optimizer
        self.settings, self._history, self._best_epoch = loop.settings, loop.state.history, loop.state.best_epoch
        return loop.averaged

    def evaluate(self, model: TaggerModel, examples: Sequence[Example]) -> dict[str, Any]:
        return score([example.entities for example in examples], predict(model, self._tokenizer, examples))

    def seed(self, *place: object) -> None:
        """Seed torch for this place in the run, so that a resumed run draws what an unbroken one does."""
        torch.manual_seed(derived_seed(self.settings.seed, *place))

    @contextmanager
    def kernels(self) -> Iterator[None]:
        """Use the fastest kernels for training on this device."""
        with CpuKernels() if self.accelerator.device.type == "cpu" else nullcontext(), any_shape_attention():
            yield

    def begin(self, tokenizer: LexBertTokenizer, settings: Settings) -> None:
        """Claim the folder, once the inputs are known to be good. `fit` does this itself."""
        self._tokenizer, self.settings = tokenizer, settings
        self.accelerator.wait_for_everyone()  # every process has checked the folder before one writes to it
        if self.accelerator.is_main_process:
            self._held.enter_context(self.folder.claimed())
        self.accelerator.wait_for_everyone()
        if not all(gather_object([self.folder.is_claimed])):
            raise InputError("not every machine sees this folder. Give an --output that they share.", self.folder.path)

    def _record(self, model: TaggerModel) -> dict[str, Any]:
        train, dev, test, _ = self.splits
        return {
            "settings": self.settings.to_record(),
            "fingerprint": self.fingerprint,
            "language": self.settings.language or guess_language(example.text for example in train),
            "sentences": {"train": len(train), "dev": len(dev), "test": len(test)},
            "history": self._history,
            "best_epoch": self._best_epoch,
            "dev": self.evaluate(model, dev) if dev else None,
            "test": self.evaluate(model, test) if test else None,
        }

    def _save(self, model: TaggerModel, record: dict[str, Any]) -> None:
        with self.folder.finishing() as staging:
            model.save_pretrained(staging)
            self._tokenizer.save_pretrained(staging)
            write_record(staging, record)
            if record["history"]:
                from .plots import plot_training  # matplotlib is slow to import

                plot_training(record, staging)


def _accelerator(settings: Settings, folder: RunFolder) -> Accelerator:
    is_chosen = is_initialized() or "ACCELERATE_MIXED_PRECISION" in os.environ
    suits_bf16 = has_native_bf16(processes().device) and settings.architecture == "lexbert"
    precision = settings.mixed_precision or ("bf16" if suits_bf16 and not is_chosen else None)
    if precision == "int8":
        check_int8(processes().device)
    try:
        accelerator = Accelerator(
            mixed_precision="no" if precision == "int8" else precision,
            log_with=list(settings.log_with) or None,
            project_dir=folder.path / "logs",
        )
    except ValueError as error:
        raise InputError(str(error)) from error
    # accelerate drops a tracker whose package is missing, and says so only in its debug log.
    if missing := set(settings.log_with) - {"all", *map(str, accelerator.log_with)}:
        raise InputError(f"The tracker {min(missing)} is not installed. Install it with: pip install {min(missing)}")
    return accelerator
