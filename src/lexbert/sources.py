"""Labelled examples from wherever the user keeps them."""

import logging
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .corpora import from_dataset, read_corpus
from .errors import InputError
from .examples import Example
from .spans import MAX_TEXT_LENGTH, fold

logger = logging.getLogger(__name__)

Source = str | os.PathLike[str] | Iterable[Mapping[str, Any]]


def read_examples(source: Source, dataset_name: str = "the dataset") -> list[Example]:
    """Read a labelled file or a `datasets.Dataset`, and log what the reader repaired."""
    if isinstance(source, str | os.PathLike):
        corpus, name = read_corpus(source), os.fspath(source)
    else:
        corpus, name = from_dataset(source), dataset_name
    for note in corpus.notes:
        logger.warning("%s: %s", name, note)
    if not corpus.examples:
        raise InputError("there are no sentences here.", name)
    for number, example in enumerate(corpus.examples, 1):
        if len(example.text) > MAX_TEXT_LENGTH:
            raise InputError(f"text {number} is over the limit of {MAX_TEXT_LENGTH:,} characters. Split it.", name)
    return corpus.examples


def entity_types(examples: Iterable[Example]) -> list[str]:
    return sorted({span.type for example in examples for span in example.entities})


def with_types(examples: Sequence[Example], known: Collection[str]) -> list[Example]:
    """Spell the examples' types as a model does, whatever their case, and log those that it lacks."""
    spelling = {fold(name): name for name in known}
    renamed = {name: spelling.get(fold(name), name) for name in entity_types(examples)}
    if unknown := [name for name in renamed.values() if name not in known]:
        logger.warning("The model does not tag %s, so those entities all count as missed.", ", ".join(unknown))
    return [replace(e, entities=tuple(span._replace(type=renamed[span.type]) for span in e.entities)) for e in examples]
