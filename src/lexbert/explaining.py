"""Which entries overlap each entity, and whether it is found without them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Ints, batch_by_total, bounds_of, lengths_of, owners
from .characters import LINE_BREAK
from .entities import Entity, Evidence
from .entries import visible
from .matching import Occurrences
from .spans import ScoredSpan, TokenSpans
from .tokens import Tokens

# A context is first tagged without the entries of any of its entities. One that then scores this much is taken not to
# need its own. On e-commerce titles, a trial of its own says otherwise for about one in a thousand.
SURE = 0.65

# From contexts, the indices of their texts and the occurrences that they keep, to their spans.
Retag = Callable[[list[str], list[int], Occurrences], list[list[ScoredSpan]]]


class Read(NamedTuple):
    """Texts, and what tagging made of them."""

    texts: Sequence[str]
    tokens: Tokens
    found: Occurrences
    entities: Sequence[Sequence[Entity]]


class Explainer:
    """An entity's context is at most `reach` characters on each side. About `size` characters are read at a time."""

    def __init__(self, read: Read, reach: int, by_sentence: bool, size: int) -> None:
        self.read, self.size, found = read, size, read.found
        self.entities, self.text = (
            [entity for own in read.entities for entity in own],
            owners(lengths_of(read.entities)),
        )
        start, end = np.array([(e["start"], e["end"]) for e in self.entities], dtype=np.int64).reshape(-1, 2).T
        around = (start - reach).clip(0), np.minimum(end + reach, lengths_of(read.texts)[self.text])
        first, stop = _within_sentences(read, self.text, (start, end), around) if by_sentence else around
        self.start, self.end, self.first, self.stop = start, end, first, stop
        self.places = TokenSpans(found.text << 32 | found.start, found.text << 32 | found.end, found.sense)

    def explain(self, retag: Retag) -> None:
        """Give each entity its `entries` and `found_without_entries`."""
        tried = self._list_entries()
        contexts = np.column_stack([self.text, self.first, self.stop])[tried]
        is_first = np.diff(contexts, axis=0, prepend=-1).any(axis=1)
        trial = is_first.cumsum() - 1
        scores = self._scores(tried, trial, retag)
        again = np.flatnonzero((scores < SURE) & (np.bincount(trial)[trial] > 1))
        scores[again] = self._scores(tried[again], np.arange(len(again)), retag)
        for number in tried[scores < 0].tolist():
            self.entities[number]["found_without_entries"] = False

    def _list_entries(self) -> Ints:
        """Return the entities that have any."""
        found, shown = self.read.found, list(map(visible, self.read.found.senses))
        for entity in self.entities:
            entity["entries"], entity["found_without_entries"] = [], True
        longest = int(self.places.length.max(initial=0))
        first, stop = np.maximum(self.first, self.start - longest), np.minimum(self.stop, self.end + longest)
        for group in batch_by_total(stop - first, self.size):
            origin = self.text[group] << 32
            owner, inner = self.places.within(origin | first[group], origin | stop[group])
            near = found.where(inner)._replace(text=group[owner])  # by entity
            overlaps = (near.start < self.end[near.text]) & (self.start[near.text] < near.end)
            for number, left, right, sense in near.where(overlaps).listed():
                self.entities[number]["entries"] += [
                    Evidence(start=left, end=right, word=e.word, type=e.type, strength=str(e.strength))
                    for e in shown[sense]
                ]
        return np.flatnonzero([bool(entity["entries"]) for entity in self.entities])

    def _scores(self, members: Ints, trial: Ints, retag: Retag) -> Floats:
        """Each member's score, or -1, without the entries of all the members of its trial. Those share a context."""
        bounds, results = bounds_of(np.bincount(trial)), np.empty(len(members))
        text, first, stop = (column[members[bounds[:-1]]] for column in (self.text, self.first, self.stop))
        starts, reached = trial << 32 | self.start[members], np.maximum.accumulate(trial << 32 | self.end[members])
        for group in batch_by_total(stop - first, self.size):
            owner, inner = self.places.within(text[group] << 32 | first[group], text[group] << 32 | stop[group])
            near, origin, shift = self.read.found.where(inner), group[owner] << 32, first[group[owner]]
            overlaps = np.append(-1, reached)[starts.searchsorted(origin | near.end)] > origin | near.start
            kept = Occurrences(len(group), owner, near.start - shift, near.end - shift, near.sense, near.senses)
            sources, lefts = text[group].tolist(), first[group].tolist()
            contexts = [self.read.texts[n][a:b] for n, a, b in zip(sources, lefts, stop[group].tolist(), strict=True)]
            found = retag(contexts, sources, kept.where(~overlaps))
            for number, left, spans in zip(group.tolist(), lefts, found, strict=True):
                scores = {(left + start, left + end, name): score for start, end, name, score in spans}
                for member in range(bounds[number], bounds[number + 1]):
                    entity = self.entities[members[member]]
                    results[member] = scores.get((entity["start"], entity["end"], entity["entity_group"]), -1)
        return results


def _within_sentences(read: Read, text: Ints, spans: tuple[Ints, Ints], around: tuple[Ints, Ints]) -> tuple[Ints, Ints]:
    """The encoder reads each sentence by itself, so a span's context can end with its own.

    A sentence that wraps keeps more, since only the lines around it show that it does.
    """
    tokens, origin = read.tokens, text << 32
    broken = np.flatnonzero(tokens.breaks)
    edges = np.concatenate([[0], tokens.text[broken] << 32 | tokens.starts[broken], [len(tokens) << 32]])
    first = np.maximum(edges[edges.searchsorted(origin | spans[0], "right") - 1] - origin, around[0])
    stop = np.minimum(edges[edges.searchsorted(origin | spans[1])] - origin, around[1])
    pieces = (read.texts[n][a:b] for n, a, b in zip(text.tolist(), first.tolist(), stop.tolist(), strict=True))
    wraps = [LINE_BREAK.search(piece.strip()) is not None for piece in pieces]
    return np.where(wraps, around[0], first), np.where(wraps, around[1], stop)
