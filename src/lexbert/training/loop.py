"""The training loop, from a `Setup` to a saved model."""

import copy
import hashlib
import logging
import math
import os
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass, field, replace
from itertools import accumulate
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.state import is_initialized
from accelerate.utils import gather_object, set_seed
from tqdm.auto import tqdm
from transformers import get_linear_schedule_with_warmup
from transformers.utils.logging import disable_progress_bar

from ..corpora.examples import Example
from ..corpora.language import guess_language
from ..errors import InputError
from ..evaluation.predictions import predict
from ..evaluation.scoring import score
from ..hardware import any_shape_attention, is_gpu_with_bf16
from ..hub.checkpoints import write_record
from ..jobs.parallel import processes
from ..tokens import Labelled
from .batches import draw_batches
from .cpu_kernels import CpuKernels
from .int8 import Int8Products, check_int8
from .plots import plot_training
from .run_folder import RunFolder
from .settings import Settings
from .setup import Setup, Splits

logger = logging.getLogger(__name__)

WARMUP_SHARE = 0.1
MAX_GRADIENT_NORM = 1.0
AVERAGED_SHARE = 0.15  # the saved weights are a moving average over about this share of the steps
SECONDS_BETWEEN_SAVES = 300
MAX_SAVING_SHARE = 0.05  # of the time. The short epochs of a small corpus are not all saved


def fit_and_save(
    set_up: Callable[[], Setup],
    settings: Settings,
    folder: RunFolder,
    splits: Splits,
    other_inputs: object,
    **facts: Any,
) -> dict[str, Any]:
    """Run or resume the training of `set_up()`. A run is the same one if its settings and all its inputs are.

    `facts` go into its record.
    """
    accelerator = _accelerator(settings, folder)
    inputs = (settings, accelerator.num_processes, splits, other_inputs)
    fingerprint = hashlib.sha256(repr(inputs).encode()).hexdigest()
    if (record := folder.finished_record(fingerprint)) is not None:
        return record

    set_seed(settings.seed)
    disable_progress_bar()
    setup = set_up()
    accelerator.wait_for_everyone()  # every process has checked the folder before one writes to it
    with folder.claimed() if accelerator.is_main_process else nullcontext():
        accelerator.wait_for_everyone()
        if not all(gather_object([folder.is_claimed])):
            raise InputError("not every machine sees this folder. Give an --output that they share.", folder.path)
        run = _Run(accelerator, setup, folder, fingerprint)
        run.fit(splits.dev, splits.dev_chooses)
        torch.manual_seed(_seed(settings.seed, "afterwards"))
        setup.afterwards(run.averaged, run.quickly)
        if setup.calibrate is not None:
            setup.calibrate(run.averaged)
        dev = None
        if splits.dev:
            dev = run.progress.best_scores if setup.calibrate is None else run.evaluate(splits.dev)
        record = (
            facts
            | setup.facts(run.averaged)
            | {
                "settings": run.settings.to_record(),
                "fingerprint": fingerprint,
                "language": run.settings.language or guess_language(example.text for example in splits.train),
                "sentences": {"train": len(splits.train), "dev": len(splits.dev), "test": len(splits.test)},
                "history": run.progress.history,
                "best_epoch": run.progress.best_epoch,
                "dev": dev,
                "test": run.evaluate(splits.test) if splits.test else None,
            }
        )
        accelerator.wait_for_everyone()
        if accelerator.is_main_process:
            with folder.finishing() as staging:
                run.averaged.save_pretrained(staging)
                setup.tokenizer.save_pretrained(staging)
                write_record(staging, record)
                plot_training(record, staging)
    accelerator.end_training()
    return record


@dataclass
class _Progress:
    """All that a resumed run needs, besides tensors. Random state is not here: each epoch and step seeds itself."""

    fingerprint: str
    step: int = 0
    losses: list[float] = field(default_factory=list)  # of this epoch's steps
    history: list[dict[str, Any]] = field(default_factory=list)
    best_epoch: int = 0
    best_scores: dict[str, Any] = field(default_factory=dict)


class _Run:
    """The training loop. It continues from the folder's saved state, if there is one."""

    def __init__(self, accelerator: Accelerator, setup: Setup, folder: RunFolder, fingerprint: str) -> None:
        self.accelerator, self.setup, self.folder = accelerator, setup, folder
        model, settings = setup.objective.to(accelerator.device).model, setup.settings
        self.batches_per_step = settings.accumulation * accelerator.num_processes
        per_step = settings.batch_size * self.batches_per_step
        steps = math.ceil(len(setup.dataset.tokens) / per_step)
        # By default three epochs, or for a small corpus up to twenty, to reach 250 steps.
        epochs = settings.epochs or min(max(3, math.ceil(250 / steps)), 20)
        lead_in = [] if setup.lead_in is None else [math.ceil(len(setup.lead_in.tokens) / per_step)]
        self.ends = list(accumulate([0, *lead_in, *[steps] * epochs]))  # the steps after each number of epochs
        self.epochs, self.steps = len(self.ends) - 1, self.ends[-1]
        self.model, self.averaged = model, copy.deepcopy(model).requires_grad_(False).eval()
        precision = settings.mixed_precision or accelerator.mixed_precision
        self.settings = replace(settings, epochs=epochs, mixed_precision=precision)
        self.kernels = CpuKernels if accelerator.device.type == "cpu" else nullcontext
        self.products = Int8Products if precision == "int8" else nullcontext

        optimizer = _optimizer(setup)
        self.schedule = get_linear_schedule_with_warmup(optimizer, int(WARMUP_SHARE * self.steps), self.steps)
        # Mixed precision wraps only the objective, so the model is scored as it will later tag.
        self.prepared, self.optimizer = accelerator.prepare(setup.objective, optimizer)

        parts = {"model": model, "averaged": self.averaged, "optimizer": self.optimizer}
        parts |= {"schedule": self.schedule, "scaler": accelerator.scaler}
        self.stateful = {name: part for name, part in parts.items() if part is not None}
        self.progress, self.saved_at, self.saving_took = _Progress(fingerprint), time.monotonic(), 0.0
        if (state := folder.load("state")) is not None:
            self.progress = _Progress(**state["progress"])
            if self.progress.fingerprint != fingerprint:
                raise InputError("the stopped run had other settings or data. Repeat its command.", folder.path)
            for name, part in self.stateful.items():
                part.load_state_dict(state[name])

    def fit(self, dev: Sequence[Example], dev_chooses: bool) -> None:
        """Train, and leave `averaged` with the weights of its best epoch on `dev`, or else of its last."""
        accelerator, settings, progress = self.accelerator, self.settings, self.progress
        accelerator.init_trackers("lexbert", {name: str(value) for name, value in settings.to_record().items()})
        hidden = not accelerator.is_main_process
        with tqdm(total=self.steps, initial=progress.step, unit="step", mininterval=1, disable=hidden) as bar:
            for epoch in range(len(progress.history) + 1, self.epochs + 1):
                bar.set_description(f"Epoch {epoch}/{self.epochs}")
                self.train_epoch(epoch, bar)
                summary = {"epoch": epoch, "loss": sum(progress.losses) / len(progress.losses)}
                if epoch == self.epochs or (dev_chooses and epoch % settings.eval_every == 0):
                    dev_f1 = self.keep_if_best(epoch, dev)
                    if dev:
                        summary["dev_f1"] = dev_f1
                        bar.clear()
                        logger.info("Epoch %(epoch)d: loss %(loss).4f, dev F1 %(dev_f1).4f", summary)
                progress.history.append(summary)
                progress.losses = []
                if epoch == self.epochs or time.monotonic() - self.saved_at > self.saving_took / MAX_SAVING_SHARE:
                    self.save()
        accelerator.wait_for_everyone()
        self.averaged.load_state_dict(self.folder.load("best"))
        self.setup.before_scoring(self.averaged)  # a run that was resumed after its last epoch has not yet

    def train_epoch(self, epoch: int, bar: Any) -> None:
        accelerator, settings, progress = self.accelerator, self.settings, self.progress
        count = (self.ends[epoch] - self.ends[epoch - 1]) * self.batches_per_step
        dataset = self.dataset_of(epoch)
        lengths = dataset.tokens.lengths.tolist()
        batches = draw_batches(lengths, settings.batch_size, count, _seed(settings.seed, "epoch", epoch))
        mean_size = sum(lengths[text] for batch in batches for text in batch) / count or 1
        mine = batches[accelerator.process_index :: accelerator.num_processes]
        self.prepared.train()
        while progress.step < self.ends[epoch]:
            torch.manual_seed(_seed(settings.seed, "step", progress.step, accelerator.process_index))
            first = (progress.step - self.ends[epoch - 1]) * settings.accumulation
            loss = self.step(list(map(dataset.select, mine[first : first + settings.accumulation])), mean_size)
            progress.step += 1
            progress.losses.append(loss)
            accelerator.log({"loss": loss}, step=progress.step)
            bar.set_postfix(loss=f"{loss:.3f}", refresh=False)
            bar.update()
            if time.monotonic() - self.saved_at > SECONDS_BETWEEN_SAVES:
                self.save()

    def dataset_of(self, epoch: int) -> Labelled:
        setup = self.setup
        if epoch == 1 and setup.lead_in is not None:
            return setup.lead_in
        return setup.dataset if setup.redraw is None else setup.redraw(_seed(self.settings.seed, "dataset", epoch))

    def step(self, batches: Sequence[Labelled], mean_size: float) -> float:
        losses = []
        for batch in batches:
            with self.accelerator.accumulate(self.prepared):
                for number in range(self.setup.objective.passes):
                    with self.kernels(), self.products(), any_shape_attention():
                        loss = self.prepared(batch, number)
                    # The model's loss is a mean, which would let a token count for more in a batch of short rows.
                    loss = loss * len(batch.gold) / mean_size
                    self.accelerator.backward(loss)
                    losses.append(loss.detach())
        total = torch.stack(losses).sum().item() / len(batches)
        if not math.isfinite(total) and self.accelerator.scaler is None:  # a scaler skips such steps by itself
            raise InputError("Training diverged. Start again with a lower --lr, and --overwrite.")
        self.accelerator.clip_grad_norm_(self.prepared.parameters(), MAX_GRADIENT_NORM)
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.schedule.step()
        self.update_average()
        return total

    @contextmanager
    def quickly(self) -> Iterator[None]:
        """The run's precision and kernels, for a forward pass that is not the objective's."""
        with self.accelerator.autocast(), self.kernels(), any_shape_attention():
            yield

    @torch.no_grad()
    def update_average(self) -> None:
        # Early on, the average follows more closely, so that it soon forgets the untrained weights.
        rate = min(max(1 / (AVERAGED_SHARE * self.steps), 4 / (self.progress.step + 4)), 1)
        pairs = zip(self.averaged.parameters(), self.model.parameters(), strict=True)
        means, weights = zip(*((mean, weight) for mean, weight in pairs if weight.requires_grad), strict=True)
        torch._foreach_lerp_(means, weights, rate)

    def keep_if_best(self, epoch: int, dev: Sequence[Example]) -> float:
        self.setup.before_scoring(self.averaged)
        scores = self.evaluate(dev)
        self.accelerator.log({"dev_f1": scores["f1"]}, step=self.progress.step)
        if scores["f1"] >= self.progress.best_scores.get("f1", 0):
            self.progress.best_epoch, self.progress.best_scores = epoch, scores
            if self.accelerator.is_main_process:
                self.folder.save("best", self.averaged.state_dict())
        return float(scores["f1"])

    def evaluate(self, examples: Sequence[Example]) -> dict[str, Any]:
        predicted = predict(self.averaged, self.setup.tokenizer, examples)
        return score([example.entities for example in examples], predicted)

    def save(self) -> None:
        began = time.monotonic()
        if self.accelerator.is_main_process:
            tensors = {name: part.state_dict() for name, part in self.stateful.items()}
            self.folder.save("state", tensors | {"progress": asdict(self.progress)})
        self.saved_at, self.saving_took = time.monotonic(), time.monotonic() - began


def _accelerator(settings: Settings, folder: RunFolder) -> Accelerator:
    is_chosen = is_initialized() or "ACCELERATE_MIXED_PRECISION" in os.environ
    suits_bf16 = has_native_bf16(processes().device) and settings.architecture == "lexbert"
    precision = settings.mixed_precision or ("bf16" if suits_bf16 and not is_chosen else None)
    if precision == "int8":
        check_int8(processes().device)
    try:
        accelerator = Accelerator(
            mixed_precision="no" if precision == "int8" else precision,
            gradient_accumulation_steps=settings.accumulation,
            log_with=list(settings.log_with) or None,
            project_dir=folder.path / "logs",
        )
    except ValueError as error:
        raise InputError(str(error)) from error
    # accelerate drops a tracker whose package is missing, and says so only in its debug log.
    if missing := set(settings.log_with) - {"all", *map(str, accelerator.log_with)}:
        raise InputError(f"The tracker {min(missing)} is not installed. Install it with: pip install {min(missing)}")
    return accelerator


def has_native_bf16(device: torch.device) -> bool:
    return is_gpu_with_bf16(device) or (device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16")))


def _optimizer(setup: Setup) -> torch.optim.Optimizer:
    in_encoder = set(setup.encoder.parameters())
    groups = defaultdict(list)
    for parameter in setup.model.parameters():
        if parameter.requires_grad and parameter.numel():
            rate = setup.settings.lr if parameter in in_encoder else setup.settings.head_lr
            groups[rate, setup.weight_decay if parameter.ndim > 1 else 0.0].append(parameter)
    listed = [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()]
    return torch.optim.AdamW(listed, fused=True)


def _seed(*parts: object) -> int:
    return random.Random(repr(parts)).getrandbits(63)
