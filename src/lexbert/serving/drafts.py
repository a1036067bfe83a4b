"""The files from which the first page makes a model, and what that will take."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from .. import sample
from ..corpora.examples import Example
from ..corpora.language import guess_language
from ..corpora.splits import read_examples
from ..dictionaries.curation import longest_matches_of
from ..errors import InputError
from ..lexicon import Lexicon
from ..lexicon_entries import UNTYPED, Entry, Strength
from ..training.settings import Settings, default_effort
from .job import Job
from .uploads import Upload

ENGLISH_ENCODER = "google-bert/bert-base-cased"
QUICK_LAYERS, ALL_LAYERS = 3, 12
MAX_CHARACTERS = 5_000_000  # of raw text. A run reads far fewer, and chooses them from these
CHARACTERS_PER_ENGLISH_TOKEN = 4
SHOWN = 5


@dataclass
class Draft:
    """Tables of names with raw text, or labelled sentences with any of the two. `encoder` overrules the language's."""

    encoder: str | None
    tables: dict[str, list[Entry]] = field(default_factory=dict)
    texts: tuple[Upload, list[str]] | None = None
    labels: dict[str, list[Example]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """For the project."""
        return PurePath(next(iter(self.labels or self.tables), "model")).stem

    def summary(self) -> dict[str, Any]:
        """What was understood of each file, and the seconds that training takes for each depth that is on offer."""
        found = self._names_in_the_texts()
        tables = [
            {
                "name": name,
                "entries": len(entries),
                "types": Counter(entry.type for entry in entries),
                "examples": [entry.word for entry in entries[:SHOWN]],
                "found": None if found is None else sum(entry.key in found for entry in entries),
            }
            for name, entries in self.tables.items()
        ]
        texts = self.texts and {"name": self.texts[0].title, "size": len(self.texts[1]), "examples": self._raw()[:2]}
        labels = [described(*file) for file in self.labels.items()]
        return {"tables": tables, "texts": texts, "labels": labels, "seconds": self._seconds(found)}

    def job(self, is_thorough: bool) -> Job:
        arguments: dict[str, Any]
        if self.labels:
            layers = None if is_thorough or self.encoder else QUICK_LAYERS
            arguments = {"train": [example.to_record() for example in self._labelled()], "layers": layers}
        elif self.tables and self.texts:
            arguments = {"text": self._raw()}
        else:
            raise InputError("It takes a table of names and texts, or a labelled file.", code="nothing_to_start_from")
        encoder = self.encoder or (Settings.encoder if self._is_chinese() else ENGLISH_ENCODER)
        return Job(arguments=arguments | {"encoder": encoder}, tables=self.tables)

    def _labelled(self) -> list[Example]:
        return [example for examples in self.labels.values() for example in examples]

    def _raw(self) -> list[str]:
        texts = [text for text in self.texts[1] if text.strip()] if self.texts else []
        return texts[:: math.ceil(sum(map(len, texts)) / MAX_CHARACTERS) or 1]

    def _is_chinese(self) -> bool:
        return guess_language([example.text for example in self._labelled()] if self.labels else self._raw()) == "zh"

    def _names_in_the_texts(self) -> set[str] | None:
        if not (self.texts and self.tables):
            return None
        lexicon = Lexicon(entry for entries in self.tables.values() for entry in entries)
        return {match.entry.key for matches in longest_matches_of(lexicon, self._raw()) for match in matches}

    def _seconds(self, found: set[str] | None) -> dict[str, float]:
        """Empty while there is too little to train on."""
        if not (self.labels or found):
            return {}
        from ..training import estimates, raw_text, short_list_steps  # they import torch

        per_token = 1 if self._is_chinese() else CHARACTERS_PER_ENGLISH_TOKEN
        if self.labels:
            steps = math.ceil(len(self._labelled()) / Settings.batch_size)
            epochs, tokens = estimates.default_epochs(steps), sum(len(e.text) for e in self._labelled()) / per_token
            seconds = {}
            for recipe, layers in (("quick", QUICK_LAYERS), ("thorough", ALL_LAYERS)):
                passes = epochs * (2 if default_effort(layers) == "high" else 1)
                seconds[recipe] = estimates.FIXED_SECONDS + estimates.seconds_to_train(
                    tokens * passes, steps * passes, layers
                )
            return seconds
        if len(found or ()) < raw_text.MIN_ENTRIES:
            return {}
        tokens = min(sum(map(len, self._raw())) / per_token, short_list_steps.MAX_TOKENS)
        layers = math.ceil(short_list_steps.DEPTH * ALL_LAYERS)
        return {"quick": estimates.FIXED_SECONDS + estimates.seconds_to_read(tokens, layers)}


def described(name: str, examples: Sequence[Example]) -> dict[str, Any]:
    types = Counter(span.type for example in examples for span in example.entities)
    return {"name": name, "size": len(examples), "types": types}


def typed_entries(file: Upload, entry_type: str, columns: str) -> list[Entry]:
    """A model learns each type from its names, so a name with none is of no use."""
    entries = file.entries(entry_type, Strength.BULK, None, columns)
    if all(entry.type == UNTYPED for entry in entries):
        raise InputError("these names have no type. Give one as `type`.", file.name, code="choose_type")
    return entries


def demo(encoder: str | None) -> tuple[Job, Upload]:
    """The job of `lexbert demo`, and some texts to try its model on."""
    arguments = {
        "train": str(sample.TRAIN),
        "dev": str(sample.DEV),
        "lexicon": str(sample.DICTIONARY),
        "encoder": encoder or Settings.encoder,
        "layers": None if encoder else sample.LAYERS,
        "epochs": sample.EPOCHS,
        "effort": "low",
    }
    texts = [*sample.NOTES, sample.DENIAL, *(example.text for example in read_examples(sample.DEV))]
    return Job(arguments=arguments, cue_types=list(sample.FINDINGS)), Upload("demo.txt", "\n".join(texts).encode())
