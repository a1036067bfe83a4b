"""Filling `model_card.md` from a run, as the README of its checkpoint."""

import json
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from .curation import sizes


def write_card(folder: Path, config: Any, tokenizer: Any, record: Mapping[str, Any]) -> None:
    scores = [
        f"| {split} | {record['sentences'][split]:,} | "
        + " | ".join(f"{record[split][name]:.4f}" for name in ("precision", "recall", "f1"))
        + " |"
        for split in ("dev", "test")
        if record[split] is not None
    ]
    entries = {name: sum(counts.values()) for name, counts in sizes(tokenizer.lexicon).items()}
    card = Template(files("lexbert").joinpath("model_card.md").read_text(encoding="utf-8")).substitute(
        encoder=_code(record["settings"]["encoder"]),
        layers=config.encoder_config.num_hidden_layers,
        marking=config.marking,
        entity_types=", ".join(map(_code, tokenizer.entity_types)),
        first_type=json.dumps(tokenizer.entity_types[0], ensure_ascii=False),
        train_sentences=f"{record['sentences']['train']:,}",
        best_epoch=record["best_epoch"],
        scores="\n".join(scores),
        entries=f"{sum(entries.values()):,}",
        entries_by_type=", ".join(f"{_code(name)} {count:,}" for name, count in entries.items()),
    )
    (folder / "README.md").write_text(card, encoding="utf-8")


def _code(name: str) -> str:
    """A user's name as Markdown code, so that it stays text."""
    return "`" + " ".join(name.replace("`", "'").split()) + "`"
