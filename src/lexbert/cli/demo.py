"""The demo: train on the bundled sample, tag a brand that has no code, add it as an alias, and tag again."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rich.text import Text

from ..display import in_terminal
from ..hub.standalone import save_lexicon
from ..loading import load
from ..sample import BRAND, DENIAL, DEV, DICTIONARY, DRUG, FINDINGS, NOTES, TRAIN
from ..tagging import tag
from ..train import train

PAPER_SENTENCE = "一般都是通过口服他汀类降血脂的药物"


def run_demo(output: Path, **options: Any) -> Iterator[str | Text]:
    """Yield the story's lines. A second run reuses the model in `output`, and the edit is not saved."""
    record = train(TRAIN, DEV, output, lexicon=[DICTIONARY], resume=True, **options)
    model, tokenizer = load(output)
    if not tokenizer.lexicon.cue_types:
        tokenizer.lexicon.use_cues(*FINDINGS)
        save_lexicon(tokenizer.lexicon, output)

    def show(heading: str, texts: list[str]) -> Text:
        tagged = zip(texts, tag(model, tokenizer, texts), strict=True)
        lines = [in_terminal(text, entities, tokenizer.entity_types) for text, entities in tagged]
        return Text("\n  ").join([Text(heading), *lines]) + "\n"

    yield f"Trained on {record['sentences']['train']} model-labelled sentences. Dev F1: {record['dev']['f1']:.3f}\n"
    yield show("The paper's sentence:", [PAPER_SENTENCE])
    yield show("Findings that are denied, or someone else's:", [DENIAL])
    yield show(f"The dictionary lacks the brand {BRAND}, so it has no code:", NOTES)
    tokenizer.lexicon.add(BRAND, "DRUG", name=DRUG)
    yield show(f"After adding it as an alias of {DRUG}, with no retraining:", NOTES)
    yield f"To keep the edit: lexbert lexicon add {shlex.quote(str(output))} {BRAND} DRUG --name {DRUG}"
