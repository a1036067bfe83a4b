"""What a user of stock transformers does with checkpoints. `test_contract.py` runs this in a fresh process."""

import importlib.metadata
import json
import shutil
import sys
import time
from pathlib import Path

import datasets
import transformers as tf

REMOTE = {"trust_remote_code": True}
TEXTS = ["他在QRX科技上班", "青岛港鲁天气", "天气很好。" * 200 + "他去了青岛", ""]
WORDS = [["他", "去", "青岛"], ["苹果", "公司", "在", "济南"], ["天气", "很好"], ["我们", "吃", "苹果"]]
TAGS = [["O", "O", "B-CITY"], ["B-FIRM", "I-FIRM", "O", "B-CITY"], ["O", "O"], ["O", "O", "B-FOOD"]]
LABELS = ["O", "B-CITY", "I-CITY", "B-FIRM", "I-FIRM", "B-FOOD", "I-FOOD"]


def words(ner, texts, **options):
    return [[[e["word"], e["entity_group"], e["start"]] for e in found] for found in ner(texts, **options)]


def use(folder):
    """Load by every route, edit, save elsewhere, and delete the original."""
    config = tf.AutoConfig.from_pretrained(folder, **REMOTE)
    tokenizer = tf.AutoTokenizer.from_pretrained(folder, **REMOTE)
    model = tf.AutoModelForTokenClassification.from_pretrained(folder, **REMOTE)
    base = tf.AutoModel.from_pretrained(folder, **REMOTE)
    inputs = tokenizer(TEXTS[1], return_tensors="pt")
    ours, stock = tf.pipeline("ner", model=str(folder), **REMOTE), tf.pipeline("ner", model=model, tokenizer=tokenizer)
    report = {
        "marking": tokenizer.marking,
        "model_type": config.model_type,
        "classes": [type(ours).__name__, type(stock).__name__],
        "base_model": base(**inputs).last_hidden_state.equal(model.base_model(**inputs).last_hidden_state),
        "tagged": [
            words(ner, TEXTS, aggregation_strategy=strategy, batch_size=size)
            for ner in (ours, stock)
            for strategy, size in (("simple", 1), ("first", 2), ("average", 3), ("max", 4))
        ],
    }
    ours.tokenizer.lexicon.force("天气", "ORG")
    ours.save_pretrained(f"{folder}-copy")
    shutil.rmtree(folder)
    return report


def fine_tune(folder):
    """The recipe of the transformers documentation, with a new label set."""
    tokenizer = tf.AutoTokenizer.from_pretrained(folder, **REMOTE)
    model = tf.AutoModelForTokenClassification.from_pretrained(
        folder,
        id2label=dict(enumerate(LABELS)),
        label2id={label: index for index, label in enumerate(LABELS)},
        ignore_mismatched_sizes=True,
        **REMOTE,
    )

    def encode(batch):
        encoded = tokenizer(batch["words"], is_split_into_words=True, truncation=True)
        encoded["labels"] = []
        for row, tags in enumerate(batch["tags"]):
            ids = encoded.word_ids(row)
            firsts = (None if word == before else word for before, word in zip([None, *ids], ids, strict=False))
            encoded["labels"].append([-100 if word is None else LABELS.index(tags[word]) for word in firsts])
        return encoded

    rows = datasets.Dataset.from_dict({"words": WORDS, "tags": TAGS}).map(encode, batched=True)
    arguments = tf.TrainingArguments(
        f"{folder}-run", max_steps=60, learning_rate=5e-3, save_strategy="no", disable_tqdm=True
    )
    collator = tf.DataCollatorForTokenClassification(tokenizer)
    trainer = tf.Trainer(model, arguments, collator, train_dataset=rows, processing_class=tokenizer)
    trainer.train()
    trainer.save_model(f"{folder}-tuned")
    losses = [trainer.evaluate(rows)["eval_loss"]]
    tokenizer.lexicon.clear()
    losses.append(trainer.evaluate(rows.map(encode, batched=True))["eval_loss"])
    ner = tf.pipeline("ner", model=f"{folder}-tuned", aggregation_strategy="simple", **REMOTE)
    return {"losses": losses, "tagged": words(ner, ["".join(sentence) for sentence in WORDS])}


def versions(_):
    return [(name, ".".join(importlib.metadata.version(name).split(".")[:2])) for name in ("torch", "transformers")]


def hurry(_):
    """Let the Hub's client try again without waiting."""
    time.sleep = lambda _: None


def save_over_fused(part):
    auto_class = tf.AutoTokenizer if part.name == "tokenizer" else tf.AutoModelForTokenClassification
    auto_class.from_pretrained("model", **REMOTE).save_pretrained("fused")


def reload(folder):
    return words(tf.pipeline(model=str(folder), aggregation_strategy="simple", **REMOTE), TEXTS[1:2])


def from_the_hub(repository):
    return words(tf.pipeline("ner", model=str(repository), aggregation_strategy="simple", **REMOTE), ["从济南回北京"])


if __name__ == "__main__":
    sys.modules["lexbert"] = None  # any import of the project now fails
    installed = importlib.metadata.distributions  # nor does spaCy find its component
    importlib.metadata.distributions = lambda **options: (d for d in installed(**options) if d.name != "lexbert")
    output, *steps = sys.argv[1:]
    results = {step: globals()[step.partition("=")[0]](Path(step.partition("=")[2])) for step in steps}
    Path(output).write_text(json.dumps(results))
