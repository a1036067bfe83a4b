"""The demo: train on the bundled sample, tag, miss a name, add it, and tag again."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from .checkpoints import load
from .tagging import Entity, tag
from .train import train

SAMPLE = Path(__file__).with_name("sample")
PAPER_SENTENCE = "一般都是通过口服他汀类降血脂的药物"
# Brands of medicine that the sample never mentions. Which of them a run misses can depend on the hardware.
NEW_NAMES = {"可定": "出门别忘了带上可定", "达喜": "达喜放在哪里了", "新康泰克": "新康泰克到货了吗"}


def run_demo(output: Path, **options: Any) -> Iterator[str]:
    """Yield the story's lines. A second run reuses the model in `output`, and the edit is not saved."""
    dictionary = SAMPLE / "dictionary.tsv"
    record = train(SAMPLE / "train.jsonl", SAMPLE / "dev.jsonl", output, lexicon=[dictionary], resume=True, **options)
    model, tokenizer = load(output)
    yield f"Trained on {record['sentences']['train']} model-labelled sentences. Dev F1: {record['dev']['f1']:.3f}\n"
    yield f"The paper's sentence:\n  {_show(PAPER_SENTENCE, tag(model, tokenizer, [PAPER_SENTENCE])[0])}\n"
    for word, text in NEW_NAMES.items():
        before = tag(model, tokenizer, [text])[0]
        if all((entity["word"], entity["entity_group"]) != (word, "DRUG") for entity in before):
            yield f"A miss, since the model has never met the drug {word}:\n  {_show(text, before)}\n"
            tokenizer.lexicon.add(word, "DRUG")
            after = tag(model, tokenizer, [text])[0]
            yield f"After adding that one word, with no retraining:\n  {_show(text, after)}\n"
            yield f"To keep the edit: lexbert lexicon add {output} {word} DRUG"
            return
    yield f"This model already finds {', '.join(NEW_NAMES)}. Fix a miss with: lexbert lexicon add {output} WORD TYPE"


def _show(text: str, entities: Sequence[Entity]) -> str:
    for entity in reversed(entities):
        label = f"[{entity['word']} {entity['entity_group']} {entity['score']:.3f}]"
        text = text[: entity["start"]] + label + text[entity["end"] :]
    return text
