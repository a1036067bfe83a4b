"""Train a tagger. `python train.py` and `accelerate launch train.py` take the options of `lexbert train`."""

import hashlib
import logging
import math
import os
import random
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import gather_object, set_seed
from tqdm.auto import tqdm
from transformers import DataCollatorForTokenClassification, get_linear_schedule_with_warmup

from lexbert import preparation
from lexbert.card import write_card
from lexbert.errors import InputError
from lexbert.examples import Example
from lexbert.preparation import DictionarySource
from lexbert.run_folder import RunFolder
from lexbert.safe_training import SafeDataset
from lexbert.scoring import score
from lexbert.settings import Settings
from lexbert.sources import Source, read_examples
from lexbert.tagging import spans_of, tag
from lexbert.tags import IGNORED

logger = logging.getLogger("lexbert.train")

WARMUP_SHARE = 0.1
WEIGHT_DECAY = 0.01
MAX_GRADIENT_NORM = 1.0
BATCHES_PER_POOL = 50  # rows are sorted by length within pools of this many batches
SECONDS_BETWEEN_SAVES = 300

Batch = list[dict[str, Any]]


@dataclass
class Progress:
    """All that a resumed run needs, besides tensors. Random state is not here: each step seeds itself."""

    fingerprint: str
    step: int = 0
    losses: list[float] = field(default_factory=list)  # of this epoch's steps
    history: list[dict[str, Any]] = field(default_factory=list)
    best: dict[str, Any] | None = None


def train(
    train: Source,
    dev: Source,
    output: str | os.PathLike[str],
    *,
    test: Source | None = None,
    lexicon: Iterable[DictionarySource] = (),
    resume: bool = False,
    overwrite: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Train a model into the folder `output`, and return the record of its settings and scores.

    `train`, `dev` and `test` are labelled files or `datasets.Dataset`s. `lexicon` lists dictionaries, as `FILE` or
    `TYPE=FILE`, or single entries. `options` are the fields of `Settings`.
    """
    settings = Settings(**options)
    folder = RunFolder(Path(output))
    folder.check(resume, overwrite)
    accelerator = _accelerator(settings, folder)

    examples = read_examples(train, "train")[: settings.max_examples]
    dev_examples = read_examples(dev, "dev")
    test_examples = None if test is None else read_examples(test, "test")
    entries = preparation.gather_entries(
        [lexicon] if isinstance(lexicon, str | os.PathLike) else lexicon, examples, settings
    )
    inputs = (settings, accelerator.num_processes, examples, dev_examples, entries)
    progress = Progress(fingerprint=hashlib.sha256(repr(inputs).encode()).hexdigest())
    if resume and (record := folder.finished_record()) is not None:
        if record["fingerprint"] == progress.fingerprint:
            return record
        if not overwrite:
            raise InputError("this holds a finished run with other settings or data. Choose another --output.", output)

    set_seed(settings.seed)
    tokenizer, model = preparation.build_model(examples, entries, settings)
    dataset = preparation.training_rows(model, tokenizer, examples, dev_examples)
    accelerator.wait_for_everyone()  # every process has checked the folder before one writes to it
    if accelerator.is_main_process:
        folder.start(resume)
    progress = _fit(accelerator, model, tokenizer, dataset, dev_examples, settings, folder, progress, resume)

    accelerator.wait_for_everyone()
    model.load_state_dict(folder.load("best"))
    assert progress.best is not None
    record = {
        "settings": asdict(settings) | {"encoder": _public_name(settings.encoder), "log_with": list(settings.log_with)},
        "fingerprint": progress.fingerprint,
        "sentences": {"train": len(examples), "dev": len(dev_examples), "test": len(test_examples or ())},
        "history": progress.history,
        "best_epoch": progress.best["epoch"],
        "dev": progress.best["scores"],
        "test": None if test_examples is None else _evaluate(accelerator, model, tokenizer, test_examples),
    }

    def write_model(path: Path) -> None:
        model.save_pretrained(path)
        tokenizer.save_pretrained(path)
        write_card(path, model.config, tokenizer, record)

    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        folder.finish(write_model, record)
    accelerator.end_training()
    return record


def _fit(
    accelerator: Accelerator,
    model: Any,
    tokenizer: Any,
    dataset: SafeDataset,
    dev: Sequence[Example],
    settings: Settings,
    folder: RunFolder,
    progress: Progress,
    resume: bool,
) -> Progress:
    batches_per_step = settings.accumulation * accelerator.num_processes
    steps_per_epoch = math.ceil(len(dataset) / (settings.batch_size * batches_per_step))
    epochs = settings.epoch_count(steps_per_epoch)
    steps = epochs * steps_per_epoch
    optimizer = _optimizer(model.to(accelerator.device), settings)
    schedule = get_linear_schedule_with_warmup(optimizer, int(WARMUP_SHARE * steps), steps)
    prepared, optimizer = accelerator.prepare(model, optimizer)
    collate = DataCollatorForTokenClassification(tokenizer)

    stateful = {"model": model, "optimizer": optimizer, "schedule": schedule}
    if accelerator.scaler is not None:
        stateful["scaler"] = accelerator.scaler
    if resume and (state := folder.load("state")) is not None:
        if state["progress"]["fingerprint"] != progress.fingerprint:
            raise InputError(
                "the stopped run had other settings or data. Repeat its command with --resume.", folder.path
            )
        progress = Progress(**state["progress"])
        for name, part in stateful.items():
            part.load_state_dict(state[name])
        del state

    def save() -> None:
        if accelerator.is_main_process:
            tensors = {name: part.state_dict() for name, part in stateful.items()}
            folder.save("state", tensors | {"progress": asdict(progress)})

    accelerator.init_trackers("lexbert", {name: str(value) for name, value in asdict(settings).items()})
    bar = tqdm(total=steps, initial=progress.step, unit="step", disable=not accelerator.is_main_process, mininterval=1)
    saved_at = time.monotonic()
    for epoch in range(len(progress.history) + 1, epochs + 1):
        bar.set_description(f"Epoch {epoch}/{epochs}")
        batches = _draw_batches(dataset, settings, epoch, steps_per_epoch * batches_per_step)
        mean_size = sum(map(_labelled_tokens, batches)) / len(batches) or 1
        mine = batches[accelerator.process_index :: accelerator.num_processes]
        prepared.train()
        while progress.step < epoch * steps_per_epoch:
            torch.manual_seed(_seed(settings.seed, "step", progress.step, accelerator.process_index))
            first, total = progress.step % steps_per_epoch * settings.accumulation, 0.0
            for batch in mine[first : first + settings.accumulation]:
                with accelerator.accumulate(prepared):
                    loss = prepared(**collate(batch).to(accelerator.device)).loss
                    # The model's loss is a mean, which would let a token count for more in a batch of short rows.
                    loss = loss * _labelled_tokens(batch) / mean_size
                    accelerator.backward(loss)
                    total += loss.item() / settings.accumulation
            accelerator.clip_grad_norm_(prepared.parameters(), MAX_GRADIENT_NORM)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
            progress.step += 1
            progress.losses.append(total)
            accelerator.log({"loss": total}, step=progress.step)
            bar.set_postfix(loss=f"{total:.3f}", refresh=False)
            bar.update()
            if time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                save()
                saved_at = time.monotonic()

        summary = {"epoch": epoch, "loss": sum(progress.losses) / len(progress.losses)}
        if epoch % settings.eval_every == 0 or epoch == epochs:
            model.lexbert.derive_bulk_markers(dataset.types_without_bulk)
            scores = _evaluate(accelerator, model, tokenizer, dev)
            summary["dev_f1"] = scores["f1"]
            accelerator.log({"dev_f1": scores["f1"]}, step=progress.step)
            logger.info("Epoch %d: loss %.4f, dev F1 %.4f", epoch, summary["loss"], scores["f1"])
            if progress.best is None or scores["f1"] >= progress.best["scores"]["f1"]:
                progress.best = {"epoch": epoch, "scores": scores}
                if accelerator.is_main_process:
                    folder.save("best", model.state_dict())
        progress.history.append(summary)
        progress.losses = []
        save()
    bar.close()
    return progress


def _accelerator(settings: Settings, folder: RunFolder) -> Accelerator:
    try:
        return Accelerator(
            mixed_precision=settings.mixed_precision,
            gradient_accumulation_steps=settings.accumulation,
            log_with=list(settings.log_with) or None,
            project_dir=folder.path / "logs",
        )
    except ValueError as error:
        raise InputError(str(error)) from error


def _optimizer(model: Any, settings: Settings) -> torch.optim.Optimizer:
    """New parameters learn faster than the encoder's. Token embeddings stay fixed, so that seen and unseen characters keep their relation."""
    encoder = model.lexbert.encoder
    encoder.get_input_embeddings().requires_grad_(False)
    pretrained = set(encoder.parameters())
    rate = settings.encoder_rate(encoder.config.num_hidden_layers)
    groups = [
        {
            "params": [parameter],
            "lr": rate if parameter in pretrained else settings.head_lr,
            "weight_decay": WEIGHT_DECAY if parameter.ndim > 1 else 0.0,
        }
        for parameter in model.parameters()
        if parameter.requires_grad and parameter.numel()
    ]
    return torch.optim.AdamW(groups, fused=True)


def _draw_batches(dataset: SafeDataset, settings: Settings, epoch: int, count: int) -> list[Batch]:
    """An epoch's batches, each of rows with similar lengths. A few repeat if that is needed to make `count`."""
    rng = random.Random(_seed(settings.seed, "epoch", epoch))
    torch.manual_seed(rng.getrandbits(63))
    rows = [dataset[index] for index in rng.sample(range(len(dataset)), len(dataset))]
    size, pool_size = settings.batch_size, settings.batch_size * BATCHES_PER_POOL
    batches = []
    for start in range(0, len(rows), pool_size):
        pool = sorted(rows[start : start + pool_size], key=lambda row: len(row["input_ids"]))
        batches += [pool[first : first + size] for first in range(0, len(pool), size)]
    rng.shuffle(batches)
    return [batches[index % len(batches)] for index in range(count)]


def _labelled_tokens(batch: Batch) -> int:
    return sum(label != IGNORED for row in batch for label in row["labels"])


def _evaluate(accelerator: Accelerator, model: Any, tokenizer: Any, examples: Sequence[Example]) -> dict[str, Any]:
    mine = examples[accelerator.process_index :: accelerator.num_processes]
    predicted = tag(model.eval(), tokenizer, [example.text for example in mine])
    pairs = gather_object([(example.entities, spans_of(found)) for example, found in zip(mine, predicted, strict=True)])
    return score((gold for gold, _ in pairs), (found for _, found in pairs))


def _seed(*parts: object) -> int:
    return random.Random(repr(parts)).getrandbits(63)


def _public_name(encoder: str) -> str:
    """A Hub id as it is, and of a local folder only its name: records travel with the model."""
    return Path(encoder).resolve().name if Path(encoder).exists() else encoder


if __name__ == "__main__":
    from lexbert.cli import train_main

    train_main()
