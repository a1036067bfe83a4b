"""The demo: train on the bundled sample, tag, miss a brand, add it as an alias of its drug, and tag again."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rich.text import Text

from ..display import in_terminal
from ..loading import load
from ..tagging import tag
from ..train import train

SAMPLE = Path(__file__).parents[1] / "sample"
PAPER_SENTENCE = "一般都是通过口服他汀类降血脂的药物"
# Brands of medicine that the sample never mentions. Which of them a run misses can depend on the hardware.
BRANDS = [  # each with its drug and a sentence
    ("可定", "瑞舒伐他汀", "出门别忘了带上可定"),
    ("达喜", "铝碳酸镁", "达喜放在哪里了"),
    ("络活喜", "氨氯地平", "络活喜到货了吗"),
]


def run_demo(output: Path, **options: Any) -> Iterator[str | Text]:
    """Yield the story's lines. A second run reuses the model in `output`, and the edit is not saved."""
    dictionary = SAMPLE / "dictionary.tsv"
    record = train(SAMPLE / "train.jsonl", SAMPLE / "dev.jsonl", output, lexicon=[dictionary], resume=True, **options)
    model, tokenizer = load(output)

    def show(heading: str, text: str) -> Text:
        entities = tag(model, tokenizer, [text])[0]
        return Text.assemble(f"{heading}\n  ", in_terminal(text, entities, tokenizer.entity_types), "\n")

    def finds(brand: str, text: str) -> bool:
        return any((e["word"], e["entity_group"]) == (brand, "DRUG") for e in tag(model, tokenizer, [text])[0])

    yield f"Trained on {record['sentences']['train']} model-labelled sentences. Dev F1: {record['dev']['f1']:.3f}\n"
    yield show("The paper's sentence:", PAPER_SENTENCE)
    missed = [(brand, drug, text) for brand, drug, text in BRANDS if not finds(brand, text)]
    brand, drug, text = (missed or BRANDS)[0]
    yield show(f"{'A miss' if missed else 'No id'}, since the model has never met the brand {brand}:", text)
    tokenizer.lexicon.add(brand, "DRUG", name=drug)
    yield show(f"After adding it as an alias of {drug}, with no retraining:", text)
    yield f"To keep the edit: lexbert lexicon add {shlex.quote(str(output))} {brand} DRUG --name {drug}"
