"""Help with improving a lexicon: how well it fits labelled data, and which names it lacks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..corpora.examples import Example
from ..evaluation.scoring import ratio
from ..lexicon import Lexicon
from ..lexicon_entries import Entry, Strength, visible
from ..lexicon_matching import Match
from ..spans import bounds_of, lengths_of, winners_and_ties
from ..text import key_of

TEXTS_AT_ONCE = 256
CONTEXT = 20  # characters on each side of a name, in an example


class Suggestion(NamedTuple):
    word: str
    type: str
    occurrences: int
    score: float  # the mean over its occurrences
    examples: Sequence[str] = ()


def sizes(lexicon: Lexicon) -> dict[str, dict[str, int]]:
    """The number of entries, by type and then by strength."""
    counts = Counter((entry.type, entry.strength) for entry in lexicon if not entry.is_cue)
    types = sorted({name for name, _ in counts}.union(lexicon.types or (), lexicon.rule_types))
    return {name: {strength.value: counts[name, strength] for strength in Strength} for name in types}


def longest_matches(lexicon: Lexicon, text: str) -> list[Match]:
    """What a blind rule would tag: the longest matches, under each of their types."""
    return next(longest_matches_of(lexicon, [text]))


def longest_matches_of(lexicon: Lexicon, texts: Sequence[str]) -> Iterator[list[Match]]:
    """The same for each of many texts."""
    for first in range(0, len(texts), TEXTS_AT_ONCE):
        found = lexicon.occurrences(batch := texts[first : first + TEXTS_AT_ONCE])
        is_name = np.array(
            [not all(e.is_block or e.is_cue for e in visible(entries)) for entries in found.entry_groups], dtype=bool
        )
        found = found.where(is_name[found.entry_group])
        shift = bounds_of(lengths_of(batch))[found.text]
        found = found.where(winners_and_ties(found.start + shift, found.end + shift))
        yield from found.matches(lambda entry: not (entry.is_block or entry.is_cue))


def fit(lexicon: Lexicon, examples: Sequence[Example], top: int = 20) -> dict[str, Any]:
    """Coverage by entity type, precision by entry type, and the entries that mislead most.

    An entry agrees with an entity if it has the same span, and either the same type or one that is not an entity type.
    Coverage is the share of entities with such an entry. Precision is the share of longest matches that agree.
    """
    entity_types = {span.type for example in examples for span in example.entities}.union(lexicon.entity_types or ())
    covered: defaultdict[str, list[bool]] = defaultdict(list)
    outcomes: defaultdict[Entry, list[bool]] = defaultdict(list)
    for example, matches in zip(examples, longest_matches_of(lexicon, [e.text for e in examples]), strict=True):
        gold, edges = set(example.entities), {span[:2] for span in example.entities}
        for start, end, entry in matches:
            typed = entry.type in entity_types
            outcomes[entry].append((start, end, entry.type) in gold if typed else (start, end) in edges)
        for start, end, name in example.entities:
            entries = (entry for entry in lexicon.lookup(example.text[start:end]) if entry.strength != Strength.BLOCK)
            covered[name].append(any(entry.type == name or entry.type not in entity_types for entry in entries))
    by_type: defaultdict[str, list[bool]] = defaultdict(list)
    for entry, agreements in outcomes.items():
        by_type[entry.type] += agreements
    misleading: list[dict[str, Any]] = [
        {
            "word": entry.word,
            "type": entry.type,
            "strength": entry.strength,
            "wrong": agreements.count(False),
            "right": sum(agreements),
        }
        for entry, agreements in outcomes.items()
        if entry.type in entity_types and agreements.count(False) > sum(agreements)
    ]
    return {
        "coverage": {
            name: {"entities": len(v), "coverage": ratio(sum(v), len(v))} for name, v in sorted(covered.items())
        },
        "precision": {
            name: {"matches": len(v), "precision": ratio(sum(v), len(v))} for name, v in sorted(by_type.items())
        },
        "misleading": sorted(misleading, key=lambda row: (row["right"] - row["wrong"], row["word"]))[:top],
    }


def excerpt(text: str, start: int, end: int) -> str:
    return " ".join(text[max(start - CONTEXT, 0) : end + CONTEXT].split())


def suggest(lexicon: Lexicon, entities: Iterable[Mapping[str, Any]], min_score: float) -> list[Suggestion]:
    """Rank the tagged names that the lexicon lacks under their type, the likeliest first.

    A name is likelier if it scores high, and often. An entity can have an `example`, for the suggestion to show.
    """
    found: defaultdict[tuple[str, str], list[Mapping[str, Any]]] = defaultdict(list)
    for entity in entities:
        found[key_of(entity["word"]), entity["entity_group"]].append(entity)
    suggestions = []
    for (key, name), group in found.items():
        mean = sum(entity["score"] for entity in group) / len(group)
        word = " ".join(group[0]["word"].split())
        if len(key) > 1 and mean >= min_score and all(entry.type != name for entry in lexicon.lookup(word)):
            examples = list(dict.fromkeys(entity["example"] for entity in group if "example" in entity))
            suggestions.append(Suggestion(word, name, len(group), mean, examples[:2]))
    return sorted(suggestions, key=lambda item: (-item.score * item.occurrences**0.5, item.word))
