"""Filling `model_card.md` from a model's folder, as its README."""

import ast
import hashlib
import json
from collections.abc import Iterator
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from ..dictionaries.curation import sizes
from ..files.text import read_text
from ..lexicon_files import replacing
from .card_examples import card_example
from .checkpoints import CARD_FILE, PLOT_FILE, current_code, is_export, load_lexicon, read_json, read_record

# A checkpoint's modules in reading order: what transformers calls, the steps of tagging, and then the dictionary.
READING_ORDER = (
    *("configuration_lexbert", "configuration_boundary", "tokenization_lexbert", "tokenization_boundary"),
    *("modeling_lexbert", "modeling_boundary", "modeling_base", "modeling_encoders", "modeling_sampling"),
    *("pipeline_lexbert", "tagging", "tagging_read", "tagging_windows", "tagging_decode", "tagging_entities"),
    *("lexicon", "lexicon_entries", "lexicon_tables", "lexicon_matching", "lexicon_files", "checkpoint_code"),
    *("linker", "cues", "spans", "text"),
)
WRITERS = ("tokenization_boundary", "lexicon_files", "checkpoint_code")  # the only ones that write to disk

LEAST_ENTITIES = 50  # a score on fewer says too little to be published

_SIGNATURE = "\n<!-- lexbert refreshes this card on a push, unless you have edited it. {} -->\n"


def write_card(folder: Path) -> None:
    with replacing(folder / CARD_FILE) as draft:
        draft.write_text(fill_card(folder), encoding="utf-8", newline="\n")


def is_edited(folder: Path) -> bool:
    """Whether the folder has a README that a person wrote or changed."""
    if not (folder / CARD_FILE).exists():
        return False
    card = (folder / CARD_FILE).read_text(encoding="utf-8-sig", errors="replace")
    return card != _signed(card.rpartition("\n<!--")[0])


def current_card(folder: Path) -> str:
    """The folder's README if a person has edited it, or else a new one, since the lexicon may have changed."""
    return read_text(folder / CARD_FILE).replace("\r\n", "\n") if is_edited(folder) else fill_card(folder)


def fill_card(folder: Path) -> str:
    environment = Environment(trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined)
    environment.filters.update(code=_code, literal=partial(json.dumps, ensure_ascii=False))
    template = environment.from_string(files("lexbert").joinpath("model_card.md").read_text(encoding="utf-8"))
    (lexicon, marking), config = load_lexicon(folder), read_json(folder / "config.json")
    record, is_boundary = read_record(folder), "encoder_config" not in config
    is_chinese = is_boundary or record.get("language") == "zh"
    card = template.render(
        run=record,
        scored_splits=[split for split in ("dev", "test") if _support(record.get(split)) >= LEAST_ENTITIES],
        least_entities=LEAST_ENTITIES,
        boundary=is_boundary,
        example=card_example(lexicon.entity_types or ["LOC"], is_chinese),
        modules=[] if is_export(folder) else list(_modules(folder)),
        layers=config.get("encoder_config", config).get("num_hidden_layers") or config["encoder_config"]["n_layers"],
        marking=marking,
        nests=config.get("nests"),
        parser=read_json(folder / "tokenizer_config.json").get("parser"),
        entity_types=lexicon.entity_types,
        entries=sizes(lexicon),
        plot=PLOT_FILE if (folder / PLOT_FILE).exists() else None,
    )
    return _signed(card)


def _support(scores: dict[str, Any] | None) -> int:
    return sum(row["support"] for row in scores.get("per_type", {}).values()) if scores else 0


def _modules(folder: Path) -> Iterator[tuple[str, str, bool]]:
    """Each module's file, the first line of its docstring, and whether it writes to disk."""
    code = current_code(folder)
    for name in READING_ORDER:
        if (path := code.get(f"{name}.py")) is not None and path.exists():
            docstring = ast.get_docstring(ast.parse(path.read_bytes())) or ""
            yield path.name, docstring.partition("\n")[0], name in WRITERS


def _signed(card: str) -> str:
    return card + _SIGNATURE.format(hashlib.sha256(card.encode()).hexdigest()[:12])


def _code(name: str) -> str:
    """A user's name as Markdown code, so that it stays text, also in a table."""
    return "`" + " ".join(name.replace("`", "'").replace("|", "¦").split()) + "`"
