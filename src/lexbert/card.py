"""Filling `model_card.md` from a run, as the README of its checkpoint."""

import json
from collections.abc import Mapping
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from .curation import sizes


def write_card(folder: Path, tokenizer: Any, record: Mapping[str, Any]) -> None:
    environment = Environment(trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined)
    environment.filters.update(code=_code, literal=partial(json.dumps, ensure_ascii=False))
    card = environment.from_string(files("lexbert").joinpath("model_card.md").read_text(encoding="utf-8")).render(
        **record,
        boundary=record["settings"]["architecture"] == "boundary",
        parser=getattr(tokenizer, "parser", None),
        takes_evidence=tokenizer.marking != "none",
        entity_types=tokenizer.entity_types,
        entries={name: sum(counts.values()) for name, counts in sizes(tokenizer.lexicon).items()},
    )
    (folder / "README.md").write_text(card, encoding="utf-8")


def _code(name: str) -> str:
    """A user's name as Markdown code, so that it stays text."""
    return "`" + " ".join(name.replace("`", "'").split()) + "`"
