"""Hides some dictionary matches in each training step, so that the model learns how far to trust the dictionary.

Shown a dictionary as it is, a model learns two wrong things. If the dictionary was made from the training labels, it
learns to copy it and misses every new name. And it fails when the dictionary is taken away. So in each step:

- A name that no other training sentence has is a proxy for unseen names. It is hidden from the dictionary often
  enough that such names are covered no better than new names really are.
- Some sentences lose all their matches.
"""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .lexicon_entries import Strength
from .spans import TagScheme, TokenSpans
from .tagging_read import Labelled, Matches, Tokens

LEXICON_DROPOUT = 0.25  # the share of sentences shown without the dictionary
FULL_COVERAGE = 0.9  # a dictionary that covers more of a split's rare names is taken to be made from that split

Name = tuple[int, ...]  # token ids
Typed = tuple[int, int, int]  # a start and an end in a sentence, and one of the lexicon's types
Pair = tuple[int, int | None]  # the type of an entity, and that of an entry which matches it exactly, or None for all


class _Sentence(NamedTuple):
    ids: Name
    entities: list[Typed]
    matches: list[Typed]
    is_partial: bool

    def coverage(self) -> dict[Name, set[Pair]]:
        types = {(start, end): kind for start, end, kind in self.entities}
        pairs: dict[Name, set[Pair]] = {self.ids[start:end]: {(kind, None)} for start, end, kind in self.entities}
        for start, end, kind in self.matches:
            if (start, end) in types:
                pairs[self.ids[start:end]].add((types[start, end], kind))
        return pairs


class MatchSampler:
    """It counts names in the batches that it draws for, unless `survey` has shown it the whole corpus."""

    def __init__(self, scheme: TagScheme, lexicon_types: Sequence[str]) -> None:
        self._scheme, self._types = scheme, list(lexicon_types)
        self._seen: set[int] = set()
        self._names: set[Name] = set()
        self._rare: dict[Name, set[Pair]] = {}  # the names that one sentence has
        self._of_rare: Counter[Pair] = Counter()
        self._of_new: Counter[Pair] = Counter()
        self._is_surveyed = False

    def survey(self, train: Labelled, dev: Labelled | None = None) -> None:
        """`dev` measures how many new names the dictionary really covers. Without it, the estimate is cautious."""
        self._count(self._sentences(train))
        new = {
            name: pairs for s in ([] if dev is None else self._sentences(dev)) for name, pairs in s.coverage().items()
        }
        self._of_new = Counter(pair for name, pairs in new.items() if name not in self._names for pair in pairs)
        self._is_surveyed = True

    def draw(self, batch: Labelled, seed: int) -> Tokens:
        rng, sentences, rows = random.Random(seed), self._sentences(batch), []
        if not self._is_surveyed:
            self._count(sentences)
        for first, sentence in zip(batch.tokens.bounds.tolist(), sentences, strict=False):
            rates = self._keep_rates(sentence)
            kept = [match for match in sentence.matches if rng.random() < rates.get(match, 1)]
            if rng.random() >= LEXICON_DROPOUT:
                rows += [(first + start, first + end, kind, Strength.BULK.code) for start, end, kind in kept]
        return replace(batch.tokens, matches=Matches.of(rows))

    def hidden_share(self) -> float:
        """Of the matches on names that occur only once, the share that is hidden."""
        counts = {pair: count for pair, count in self._of_rare.items() if count and pair[1] is not None}
        return sum(count * (1 - self._keep_rate(pair)) for pair, count in counts.items()) / (sum(counts.values()) or 1)

    def types_without_bulk(self, train: Labelled) -> list[str]:
        """The entity types whose bulk markers are never shown on an entity, and so cannot be taught."""
        labelled: set[int] = set()
        shown: set[int] = set()
        for sentence in self._sentences(train):
            rates = self._keep_rates(sentence)
            labelled.update(kind for _, _, kind in sentence.entities)
            shown.update(
                span[2] for span in set(sentence.entities).intersection(sentence.matches) if rates.get(span, 1)
            )
        return sorted(self._types[kind] for kind in labelled - shown)

    def _sentences(self, batch: Labelled) -> list[_Sentence]:
        tokens, entities = batch.tokens, batch.entities(self._scheme)
        index = np.array([self._types.index(name) for name in self._scheme.types])
        ids = [tuple(tokens.ids[first:stop].tolist()) for first, stop in pairwise(tokens.bounds.tolist())]
        # Partial labels may have come from these very matches.
        evidence = tokens.matches[
            tokens.matches.are(Strength.BULK) & ~batch.is_partial[tokens.text[tokens.matches.start]]
        ]
        by_text = (_by_text(spans, tokens) for spans in (replace(entities, type=index[entities.type]), evidence))
        return list(map(_Sentence, ids, *by_text, batch.is_partial.tolist()))

    def _count(self, sentences: Sequence[_Sentence]) -> None:
        sentences = [sentence for sentence in sentences if not sentence.is_partial]
        for sentence in sentences:
            if hash(sentence.ids) in self._seen:
                continue
            self._seen.add(hash(sentence.ids))
            for name, pairs in sentence.coverage().items():
                self._of_rare.subtract(self._rare.pop(name, ()))
                if name not in self._names:
                    self._rare[name] = pairs
                    self._of_rare.update(pairs)
            self._names.update(sentence.ids[start:end] for start, end, _ in sentence.entities)

    def _keep_rates(self, sentence: _Sentence) -> dict[Typed, float]:
        """The matches of names that only this sentence has, with the rate at which each is kept."""
        ids = sentence.ids
        rare = {ids[start:end]: kind for start, end, kind in sentence.entities if ids[start:end] in self._rare}
        named = ((match, ids[match[0] : match[1]]) for match in sentence.matches)
        return {match: self._keep_rate((rare[name], match[2])) for match, name in named if name in rare}

    def _keep_rate(self, pair: Pair) -> float:
        """The rate that thins the coverage of rare training names to that of new names."""
        rare, new = (counts[pair] / (counts[pair[0], None] or 1) for counts in (self._of_rare, self._of_new))
        if self._of_new[pair[0], None] and new < FULL_COVERAGE:
            return min(new / rare, 1) if rare else 1
        return 0 if rare >= FULL_COVERAGE else 0.5  # no dev names, or the dictionary may have been made from them too


def _by_text(spans: TokenSpans, tokens: Tokens) -> list[list[Typed]]:
    first = tokens.bounds[tokens.text[spans.start]]
    rows = list(zip((spans.start - first).tolist(), (spans.end - first).tolist(), spans.type.tolist(), strict=True))
    return [rows[a:b] for a, b in pairwise(np.searchsorted(spans.start, tokens.bounds).tolist())]
