"""Labelled examples from wherever the user keeps them."""

import logging
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from ..errors import InputError, NoLabelsError
from ..files.text_columns import DEFAULT_FIELD
from ..text import MAX_TEXT_LENGTH, fold, spellings
from . import from_dataset, read_corpus
from .examples import Example

logger = logging.getLogger(__name__)

Source = str | os.PathLike[str] | Iterable[Mapping[str, Any]]


def read_examples(
    source: Source,
    dataset_name: str = "the dataset",
    partial: bool = False,
    field: str = DEFAULT_FIELD,
    complete: bool = False,
) -> list[Example]:
    """Read a labelled file or a `datasets.Dataset`, and log what the reader repaired.

    Partial records cannot be scored, so they are left out unless `partial` asks for them.
    """
    if isinstance(source, str | os.PathLike):
        corpus, name = (
            read_corpus(source, field=None if field == DEFAULT_FIELD else field, complete=complete),
            os.fspath(source),
        )
    else:
        corpus, name = from_dataset(source), dataset_name
    for note in corpus.notes:
        logger.warning("%s: %s", name, note)
    examples = [example for example in corpus.examples if partial or not example.partial]
    if not examples:
        advice = "Give fully labelled sentences or, if a table's empty cells mean that there is no name, --complete."
        raise NoLabelsError(f"all its labels are partial, so they cannot be scored. {advice}", name, code="no_labels")
    if count := len(corpus.examples) - len(examples):
        logger.warning("%s: Records left out because partial labels cannot be scored: %d.", name, count)
    for number, example in enumerate(corpus.examples, 1):
        if len(example.text) > MAX_TEXT_LENGTH:
            raise InputError(
                f"text {number} is over the limit of {MAX_TEXT_LENGTH:,} characters. Split it.",
                name,
                code="text_too_long",
                limit=MAX_TEXT_LENGTH,
            )
    return examples


def held_out(examples: Sequence[Example], train: Iterable[Example], name: str) -> tuple[list[Example], dict[str, int]]:
    """The examples to score, and how many sentences are `in_train` and how many of those were `left_out`.

    A sentence that train has, whatever its labels, case, width or white space, would inflate the score. But where no
    entity would be left to score, all sentences stay.
    """
    seen = {wording(example) for example in train}
    new = [example for example in examples if wording(example) not in seen]
    in_train = len(examples) - len(new)
    kept = new if entity_types(new) else list(examples)
    if in_train:
        outcome = "They are left out of its score."
        if kept is not new:
            outcome = "No entity is left without them, so its score is on training sentences, and is too high."
        logger.warning("%d of the %d %s sentences are also in train. %s", in_train, len(examples), name, outcome)
    return kept, {"in_train": in_train, "left_out": len(examples) - len(kept)}


def wording(example: Example) -> str:
    return "".join(fold(example.text).split())


def entity_types(examples: Iterable[Example]) -> list[str]:
    return sorted({span.type for example in examples for span in example.entities})


def with_types(examples: Sequence[Example], known: Collection[str]) -> list[Example]:
    """Spell the examples' types as a model does, whatever their case, and log those that it lacks."""
    renamed = spellings(entity_types(examples), known)
    if unknown := [name for name in renamed.values() if name not in known]:
        logger.warning("The model does not tag %s, so those entities all count as missed.", ", ".join(unknown))
    return [example.retyped(renamed) for example in examples]
