"""The training loop, which can be stopped at any step and resumed."""

import copy
import logging
import math
import random
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field, replace
from itertools import accumulate, chain, product
from typing import TYPE_CHECKING, Any, NamedTuple

import torch
from tqdm.auto import tqdm
from transformers import get_linear_schedule_with_warmup

from ..errors import InputError
from ..modeling_base import TaggerModel
from ..spans import batch_by_length
from ..tagging_read import Labelled
from . import estimates
from .batches import draw_batches
from .int8 import Int8Matmul
from .objectives import Objective
from .progress import Cancelled, Progress
from .settings import Settings

if TYPE_CHECKING:
    from .run import Run

logger = logging.getLogger(__name__)

WARMUP_SHARE = 0.1
MAX_GRADIENT_NORM = 1.0
AVERAGED_SHARE = 0.15  # the saved weights are a moving average over about this share of the steps
SECONDS_BETWEEN_SAVES = 300
MAX_SAVING_SHARE = 0.05  # of the time. The short epochs of a small corpus are not all saved
PART_TOKENS, PART_PADDING = 768, 96  # the most in one pass on a CPU, where a pass costs about as much as that padding
WEIGHT_DECAY = {"lexbert": 0.01, "boundary": 0.0}


class Epochs(NamedTuple):
    """What each epoch trains on."""

    dataset: Labelled
    lead_in: Labelled | None = None  # for one more epoch, before the others
    redraw: Callable[[int], Labelled] | None = None  # from a seed, an epoch's own texts, about as many as `dataset`


@dataclass
class _State:
    """All that a resumed run needs, besides tensors. Random state is not here: each epoch and step seeds itself."""

    fingerprint: str
    step: int = 0
    losses: list[float] = field(default_factory=list)  # of this epoch's steps
    history: list[dict[str, Any]] = field(default_factory=list)
    best_epoch: int = 0
    best_scores: dict[str, Any] = field(default_factory=dict)


class Loop:
    """It continues from the state saved in the run's folder, if there is one."""

    def __init__(self, run: "Run", objective: Objective, data: Epochs, settings: Settings, window: int | None) -> None:
        self.run, self.objective, self.data = run, objective, data
        self.accelerator, self.folder = accelerator, folder = run.accelerator, run.folder
        model, fingerprint = objective.to(accelerator.device).model, run.fingerprint
        self.batches_per_step = settings.accumulation * accelerator.num_processes
        per_step = settings.batch_size * self.batches_per_step
        steps = math.ceil(len(data.dataset.tokens) / per_step)
        epochs = settings.epochs or estimates.default_epochs(steps)
        lead_in = [] if data.lead_in is None else [math.ceil(len(data.lead_in.tokens) / per_step)]
        self.ends = list(accumulate([0, *lead_in, *[steps] * epochs]))  # the steps after each number of epochs
        self.epochs, self.steps = len(self.ends) - 1, self.ends[-1]
        shared = {id(weight): weight for weight in model.parameters() if not weight.requires_grad}
        self.model, self.averaged = model, copy.deepcopy(model, shared).requires_grad_(False).eval()
        if window is not None:
            self.averaged.config.window = window
        precision = settings.mixed_precision or accelerator.mixed_precision
        self.settings = replace(settings, epochs=epochs, mixed_precision=precision)
        self.matmul = Int8Matmul if precision == "int8" else nullcontext

        optimizer = _optimizer(model, settings)
        self.schedule = get_linear_schedule_with_warmup(optimizer, int(WARMUP_SHARE * self.steps), self.steps)
        # Mixed precision wraps only the objective, so the model is scored as it will later tag.
        self.prepared, self.optimizer = accelerator.prepare(objective, optimizer)

        parts = {"model": model, "averaged": self.averaged, "optimizer": self.optimizer}
        parts |= {"schedule": self.schedule, "scaler": accelerator.scaler}
        self.stateful = {name: part for name, part in parts.items() if part is not None}
        self.state, self.saved_at, self.saving_took = _State(fingerprint), time.monotonic(), 0.0
        if (saved := folder.load("state")) is not None:
            self.state = _State(**saved["progress"])
            if self.state.fingerprint != fingerprint:
                raise InputError("the stopped run had other settings or data. Repeat its command.", folder.path)
            for name, part in self.stateful.items():
                part.load_state_dict(saved[name])

    def fit(self) -> None:
        """Train, and leave `averaged` with the weights of its best epoch on dev, or else of its last."""
        settings = {name: str(value) for name, value in self.settings.to_record().items()}
        self.accelerator.init_trackers("lexbert", settings)
        if self.settings.architecture == "lexbert" and self.state.step < self.steps:
            self.announce()
        try:
            for epoch in range(len(self.state.history) + 1, self.epochs + 1):
                self.train_epoch(epoch)
                self.end_epoch(epoch)
        except Cancelled:  # it is raised only between steps, where the state is whole
            self.save()
            raise
        self.accelerator.wait_for_everyone()
        if self.state.best_epoch != self.epochs:
            self.optimizer.state.clear()  # to make room
            self.averaged.load_state_dict(self.folder.load("best"))

    def announce(self) -> None:
        config, steps, tokens = self.model.config, self.steps - self.state.step, self.data.dataset.tokens
        per_step = self.settings.batch_size * self.settings.accumulation * float(tokens.lengths.mean() + 2)
        shape = config.num_hidden_layers, config.hidden_size
        seconds = estimates.seconds_to_train(steps * per_step * self.objective.cost, steps, *shape)
        duration = estimates.in_words(estimates.FIXED_SECONDS + seconds)
        if self.accelerator.device.type == "cpu":
            size = estimates.bytes_to_train(self.model, PART_TOKENS, *shape)
            logger.info("Training will take about %s, and %.1f GB of memory.", duration, size / 1e9)
        else:
            logger.info("Training will take about %s.", duration)

    def end_epoch(self, epoch: int) -> None:
        state, splits, is_last = self.state, self.run.splits, epoch == self.epochs
        summary = {"epoch": epoch, "loss": sum(state.losses) / len(state.losses)}
        if is_last or (splits.dev_chooses_epoch and epoch % self.settings.eval_every == 0):
            dev_f1 = self.keep_if_best(epoch)
            if splits.dev:
                summary["dev_f1"] = dev_f1
                with tqdm.external_write_mode(sys.stderr):
                    logger.info("Epoch %(epoch)d: loss %(loss).4f, dev F1 %(dev_f1).4f", summary)
        state.history.append(summary)
        state.losses = []
        if is_last or time.monotonic() - self.saved_at > self.saving_took / MAX_SAVING_SHARE:
            self.save()

    def train_epoch(self, epoch: int) -> None:
        accelerator, settings, state = self.accelerator, self.settings, self.state
        count = (self.ends[epoch] - self.ends[epoch - 1]) * self.batches_per_step
        dataset = self.dataset_of(epoch)
        lengths = dataset.tokens.lengths.tolist()
        batches = draw_batches(lengths, settings.batch_size, count, derived_seed(settings.seed, "epoch", epoch))
        mean_size = sum(lengths[text] for batch in batches for text in batch) / count or 1
        mine = batches[accelerator.process_index :: accelerator.num_processes]
        self.prepared.train()
        while state.step < self.ends[epoch]:
            self.run.seed("step", state.step, accelerator.process_index)
            first = (state.step - self.ends[epoch - 1]) * settings.accumulation
            loss = self.step(list(map(dataset.select, mine[first : first + settings.accumulation])), mean_size)
            state.step += 1
            state.losses.append(loss)
            accelerator.log({"loss": loss}, step=state.step)
            self.run.report(Progress("Training", state.step, self.steps, epoch, self.epochs, loss))
            if time.monotonic() - self.saved_at > SECONDS_BETWEEN_SAVES:
                self.save()

    def dataset_of(self, epoch: int) -> Labelled:
        dataset, lead_in, redraw = self.data
        if epoch == 1 and lead_in is not None:
            return lead_in
        return dataset if redraw is None else redraw(derived_seed(self.settings.seed, "dataset", epoch))

    def step(self, batches: Sequence[Labelled], mean_size: float) -> float:
        passes = list(product(chain.from_iterable(map(self.parts_of, batches)), range(self.objective.passes)))
        losses = []
        for done, (part, number) in enumerate(passes, 1):
            # Processes can have different numbers of parts, so they share their gradients only after the last.
            with nullcontext() if done == len(passes) else self.accelerator.no_sync(self.prepared):
                with self.run.kernels(), self.matmul():
                    loss = self.prepared(part, number)
                # The model's loss is a mean, which would let a token count for more in a batch of short rows.
                loss = loss * len(part.gold) / (mean_size * len(batches))
                self.accelerator.backward(loss)
                losses.append(loss.detach())
        total = torch.stack(losses).sum().item()
        if not math.isfinite(total) and self.accelerator.scaler is None:  # a scaler skips such steps by itself
            raise InputError("Training diverged. Start again with a lower --lr, and --overwrite.")
        self.accelerator.clip_grad_norm_(self.prepared.parameters(), MAX_GRADIENT_NORM)
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.schedule.step()
        self.update_average()
        return total

    def parts_of(self, batch: Labelled) -> list[Labelled]:
        """On a CPU, an encoder takes a batch in parts of like length, so that memory does not grow with the texts."""
        if self.accelerator.device.type != "cpu" or self.settings.architecture != "lexbert":
            return [batch]
        return list(map(batch.select, batch_by_length((batch.tokens.lengths + 2).tolist(), PART_TOKENS, PART_PADDING)))

    @torch.no_grad()
    def update_average(self) -> None:
        # Early on, the average follows more closely, so that it soon forgets the untrained weights.
        rate = min(max(1 / (AVERAGED_SHARE * self.steps), 4 / (self.state.step + 4)), 1)
        pairs = zip(self.averaged.parameters(), self.model.parameters(), strict=True)
        means, weights = zip(*((mean, weight) for mean, weight in pairs if weight.requires_grad), strict=True)
        torch._foreach_lerp_(means, weights, rate)

    def keep_if_best(self, epoch: int) -> float:
        scores = self.run.evaluate(self.averaged, self.run.splits.dev)
        self.accelerator.log({"dev_f1": scores["f1"]}, step=self.state.step)
        if scores["f1"] >= self.state.best_scores.get("f1", 0):
            self.state.best_epoch, self.state.best_scores = epoch, scores
            if self.accelerator.is_main_process and epoch < self.epochs:
                self.folder.save("best", self.averaged.state_dict())
        return float(scores["f1"])

    def save(self) -> None:
        began = time.monotonic()
        if self.accelerator.is_main_process:
            tensors = {name: part.state_dict() for name, part in self.stateful.items()}
            self.folder.save("state", tensors | {"progress": asdict(self.state)})
        self.saved_at, self.saving_took = time.monotonic(), time.monotonic() - began


def _optimizer(model: TaggerModel, settings: Settings) -> torch.optim.Optimizer:
    """The encoder learns at `lr`, and the markers and the head at `head_lr`."""
    in_encoder = set((model.lexbert.encoder if settings.architecture == "lexbert" else model.boundary).parameters())
    groups = defaultdict(list)
    for parameter in model.parameters():
        if parameter.requires_grad and parameter.numel():
            rate = settings.lr if parameter in in_encoder else settings.head_lr
            groups[rate, WEIGHT_DECAY[settings.architecture] if parameter.ndim > 1 else 0.0].append(parameter)
    listed = [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()]
    return torch.optim.AdamW(listed, fused=True)


def derived_seed(*parts: object) -> int:
    return random.Random(repr(parts)).getrandbits(63)
