"""Choosing the temperature that makes an entity's score its chance of being right."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import DataCollatorForTokenClassification

from .batching import batch_by_length
from .hardware import quick_kernels
from .modeling_lexbert import LexBertForTokenClassification, decoded_logits
from .spans import spans_from_tags
from .tagging import TOKENS_PER_CALL
from .tags import IGNORED
from .windows import read_rows, read_windows

TEMPERATURES = [1 + step / 5 for step in range(16)]
MIN_ENTITIES = 50  # fewer say too little about how often the model is wrong
MAX_ROWS = 1000


@torch.inference_mode()
def calibrate(model: LexBertForTokenClassification, tokenizer: Any, dev: Sequence[dict[str, Any]]) -> None:
    """Set `config.temperature` to the one with the lowest Brier score on the entities found in these labelled rows."""
    config, collate = model.config, DataCollatorForTokenClassification(tokenizer)
    transitions = None if model.crf is None else model.crf.transitions
    errors: dict[float, list[float]] = {temperature: [] for temperature in TEMPERATURES}
    dev = dev[:: len(dev) // MAX_ROWS + 1]
    for group in batch_by_length([len(row["input_ids"]) for row in dev], TOKENS_PER_CALL, TOKENS_PER_CALL // 4):
        batch = collate([dev[index] for index in group])
        labels, rows = batch.pop("labels"), read_rows(config, **batch)
        with quick_kernels(model.device):
            scores = read_windows(config, rows, model.device, model.score_windows)[..., : config.scheme.size].float()
        for temperature, found in errors.items():
            config.temperature = temperature
            found += _squared_errors(decoded_logits(config, scores, rows, transitions).cpu(), labels, config.id2label)
    is_enough = len(errors[1]) >= MIN_ENTITIES
    config.temperature = min(errors, key=lambda temperature: sum(errors[temperature])) if is_enough else 1.0


def _squared_errors(logits: Tensor, labels: Tensor, names: Any) -> Iterator[float]:
    """For each entity found, how far its score is from 1 if it is right, and from 0 if not."""
    for row, gold in zip(logits, labels, strict=True):
        chances, best = row[gold != IGNORED].exp().max(dim=-1)
        right = set(spans_from_tags(names[label] for label in gold[gold != IGNORED].tolist()))
        for span in spans_from_tags(names[label] for label in best.tolist()):
            yield (chances[span.start : span.end].mean().item() - (span in right)) ** 2
