"""The stock `Trainer` by itself and with `safe_dataset`, under a dictionary that is made from the training labels.

    python benchmarks/stock_trainer.py

Each trains 3 layers on the first 1,000 e-commerce sentences for 4 epochs, and is scored on the test split. A model that
learned to copy its dictionary would find none of the new names, which are those that the dictionary lacks.
"""

import tempfile
from collections.abc import Sequence
from typing import Any

import transformers
from editing import measure_editing
from timing import ENCODER, command_line, examples, print_header, print_row

from lexbert import Entry, LexBertForTokenClassification, LexBertTokenizer
from lexbert.corpora.examples import Example
from lexbert.evaluation.predictions import predict
from lexbert.evaluation.scoring import score
from lexbert.lexicon_entries import Strength

SENTENCES, LAYERS, EPOCHS, LEARNING_RATE = 1000, 3, 4, 1e-4


def encoded(given: Sequence[Example], model: Any, tokenizer: Any) -> list[dict[str, Any]]:
    """Rows with a BIO label for each token."""
    rows = []
    for example in given:
        tags = ["O"] * len(example.text)
        for start, end, name in example.entities:
            tags[start:end] = [f"B-{name}", *[f"I-{name}"] * (end - start - 1)]
        row = tokenizer(example.text, return_offsets_mapping=True)
        offsets = row.pop("offset_mapping")
        rows.append({**row, "labels": [model.config.label2id[tags[s]] if s < e else -100 for s, e in offsets]})
    return rows


def trained(train: Sequence[Example], dev: Sequence[Example] | None, seed: int, bf16: bool) -> tuple[Any, Any]:
    """With `dev`, through `safe_dataset`."""
    transformers.set_seed(seed)
    names = sorted({Entry(one.text[start:end], name) for one in train for start, end, name in one.entities})
    tokenizer = LexBertTokenizer.from_encoder(ENCODER, sorted({entry.type for entry in names}), names)
    model = LexBertForTokenClassification.from_encoder(ENCODER, tokenizer, LAYERS)
    rows: Any = encoded(train, model, tokenizer)
    if dev is not None:
        rows = model.safe_dataset(rows, encoded(dev, model, tokenizer))
    with tempfile.TemporaryDirectory() as folder:
        options = {"num_train_epochs": EPOCHS, "learning_rate": LEARNING_RATE, "per_device_train_batch_size": 16}
        arguments = transformers.TrainingArguments(
            folder, seed=seed, bf16=bf16, use_cpu=True, save_strategy="no", disable_tqdm=True, **options
        )
        collator = transformers.DataCollatorForTokenClassification(tokenizer)
        trainer = transformers.Trainer(model, arguments, collator, rows)
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()
    return model.eval(), tokenizer


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--bf16", action="store_true")
    arguments = parser.parse_args()
    train, dev, test = (examples(arguments.corpora, "ecommerce", split) for split in ("train", "dev", "test"))
    print_header("Training", "F1", "Recall on new names", "Misses fixed by adding the word")
    for title, survey in (("`Trainer`", None), ("With `safe_dataset(train, dev)`", dev)):
        model, tokenizer = trained(train[:SENTENCES], survey, arguments.seed, arguments.bf16)
        found = predict(model, tokenizer, test)
        new = [
            span in spans
            for example, spans in zip(test, found, strict=True)
            for span in example.entities
            if example.text[span.start : span.end] not in tokenizer.lexicon
        ]
        f1 = score([example.entities for example in test], found)["f1"]
        edits = measure_editing(model, tokenizer, test, found, Strength.CURATED)
        shares = f"{sum(new) / len(new):.1%} of {len(new)}", f"{edits['fixed']:.1%} of {edits['misses']}"
        print_row(title, f"{100 * f1:.1f}", *shares)


if __name__ == "__main__":
    main()
