"""Training throughput beside the stock `Trainer` with length grouping, on 3 layers of the same encoder.

    python benchmarks/training_speed.py

Each trains one epoch of 320 e-commerce sentences in batches of 16, in each precision that suits this CPU. Beside int8,
the `Trainer` runs in fp32. Only the steps are timed, not loading, scoring or saving. Ours has the gazetteers, and runs
at low effort, which is one pass a step, as the `Trainer` has.
"""

import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from statistics import median
from typing import Any
from unittest.mock import patch

import torch
import transformers
from accelerate.state import AcceleratorState
from public_data import dictionary
from timing import ENCODER, command_line, examples, print_header, print_row

import lexbert.train
from lexbert.corpora.examples import Example
from lexbert.modeling_encoders import has_native_bf16
from lexbert.training import loop
from lexbert.training.int8 import has_native_int8

SENTENCES, LAYERS, ROUNDS = 320, 3, 3


def stock_seconds(train: Sequence[Example], precision: str) -> float:
    tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER)
    model = transformers.AutoModelForTokenClassification.from_pretrained(
        ENCODER, num_hidden_layers=LAYERS, num_labels=5
    )
    encoded = (tokenizer(list(example.text), is_split_into_words=True) for example in train)
    rows = [{**row, "labels": [0] * len(row["input_ids"])} for row in encoded]  # which labels makes no difference
    with tempfile.TemporaryDirectory() as folder:
        options = {
            "num_train_epochs": 1,
            "per_device_train_batch_size": 16,
            "bf16": precision == "bf16",
            "use_cpu": True,
        }
        arguments = transformers.TrainingArguments(
            folder, train_sampling_strategy="group_by_length", save_strategy="no", disable_tqdm=True, **options
        )
        trainer = transformers.Trainer(
            model, arguments, transformers.DataCollatorForTokenClassification(tokenizer), rows
        )
        trainer.remove_callback(transformers.PrinterCallback)
        return float(trainer.train().metrics["train_runtime"])


def our_seconds(train: Sequence[Example], precision: str, **options: Any) -> float:
    seconds, train_epoch = [], loop.Loop.train_epoch

    def timed(*arguments: Any) -> None:
        start = time.perf_counter()
        train_epoch(*arguments)
        seconds.append(time.perf_counter() - start)

    rows = [example.to_record() for example in train]
    with tempfile.TemporaryDirectory() as folder, patch.object(loop.Loop, "train_epoch", timed):
        lexbert.train.train(rows, rows[:2], folder, layers=LAYERS, epochs=1, mixed_precision=precision, **options)
    return sum(seconds)


def main() -> None:
    corpora = command_line(__doc__).parse_args().corpora
    train, entries = examples(corpora, "ecommerce", "train")[:SENTENCES], dictionary(corpora, "ecommerce")
    print_header("Precision", "`Trainer`, sentences a second", "`lexbert train`")
    cpu = torch.device("cpu")
    for precision in compress(("no", "bf16", "int8"), (True, has_native_bf16(cpu), has_native_int8(cpu))):
        times = defaultdict(list)
        for _ in range(ROUNDS):
            times["stock"].append(stock_seconds(train, precision))
            AcceleratorState._reset_state(reset_partial_state=True)
            times["ours"].append(our_seconds(train, precision, lexicon=entries, effort="low"))
            AcceleratorState._reset_state(reset_partial_state=True)
        stock, ours = map(median, times.values())
        print_row(precision.replace("no", "fp32"), f"{SENTENCES / stock:.0f}", f"{stock / ours:.2f}×")


if __name__ == "__main__":
    main()
