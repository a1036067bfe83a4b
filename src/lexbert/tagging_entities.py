"""Step 4 of tagging: from spans to entities, with their ids, near misses and explanations."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from importlib import import_module
from itertools import compress
from typing import Annotated, Any, NamedTuple, NotRequired, TypedDict, get_args

import numpy as np

from .lexicon import Lexicon
from .lexicon_entries import Entry, Strength, identifying, visible
from .lexicon_matching import Match, Occurrences
from .spans import (
    Floats,
    Ints,
    ScoredSpan,
    Span,
    TokenSpans,
    batch_by_total,
    bounds_of,
    code_points,
    lengths_of,
    owners,
    ranges,
    winners,
)
from .tagging_read import Tokens
from .text import LINE_BREAK, key_of

MIN_SIMILARITY = 0.5

# A context is first tagged without the entries of any of its entities. One that then scores this much is taken not to
# need its own. On e-commerce titles, a trial of its own says otherwise for about one in a thousand.
SURE = 0.65


class NearMiss(TypedDict):
    word: str
    id: NotRequired[str]
    name: NotRequired[str]
    similarity: float


class Evidence(TypedDict):
    """An occurrence of an entry."""

    start: int
    end: int
    word: str
    type: str
    strength: str


class Field(NamedTuple):
    description: str
    has_column: bool = False  # in every table of entities. Other fields get a column once an entity has them
    by_type: bool = False  # a table of texts lists its values in a column for each type


class Entity(TypedDict):
    """What tagging finds. The tables, the HTTP API and the workspace all take their fields from here."""

    word: Annotated[str, Field("The entity, as the text spells it.", has_column=True, by_type=True)]
    entity_group: Annotated[str, Field("Its type.", has_column=True)]
    id: NotRequired[Annotated[str, Field("The id of the entry that spells it.", has_column=True, by_type=True)]]
    name: NotRequired[Annotated[str, Field("That entry's standard name.", has_column=True, by_type=True)]]
    start: Annotated[int, Field("Its first character, counting code points from 0.", has_column=True)]
    end: Annotated[int, Field("The place after its last character.", has_column=True)]
    score: Annotated[float, Field("The probability that its span and its type are right.", has_column=True)]
    ids: NotRequired[Annotated[list[str], Field("In place of id and name, if it has several ids.", by_type=True)]]
    names: NotRequired[Annotated[list[str], Field("In place of name, if it has several and no id.", by_type=True)]]
    near: NotRequired[Annotated[list[NearMiss], Field("On request, entries spelled nearly as it is.", by_type=True)]]
    entries: NotRequired[Annotated[list[Evidence], Field("On request, the entries that overlap it.")]]
    found_without_entries: NotRequired[Annotated[bool, Field("On request, whether it is found without those.")]]


FIELDS: dict[str, Field] = {
    key: (hint if key in Entity.__required_keys__ else get_args(hint)[0]).__metadata__[0]
    for key, hint in Entity.__annotations__.items()
}


def details_of(entity: Entity) -> dict[str, Any]:
    """The fields that not every entity has, such as its id."""
    return {key: value for key, value in entity.items() if key in Entity.__optional_keys__}


def entities_of(text: str, spans: Sequence[ScoredSpan], lexicon: Lexicon, is_final: bool = False) -> list[Entity]:
    """Spans that are final, as a person's are, only get their ids."""
    return entities_of_batch([text], [spans], lexicon, is_final=is_final)[0]


def entities_of_batch(
    texts: Sequence[str],
    spans: Sequence[Sequence[ScoredSpan]],
    lexicon: Lexicon,
    found: Occurrences | None = None,
    is_final: bool = False,
) -> list[list[Entity]]:
    """`found` are the lexicon's occurrences in the texts, if they are known."""
    rule_types = lexicon.rule_types
    tagged = {*(lexicon.entity_types or ()), *rule_types}
    matches: Sequence[Sequence[Match]] = [()] * len(texts)
    if rule_types or (lexicon.has_identities and any(spans)):
        matches = (lexicon.occurrences(texts) if found is None else found).matches(
            lambda entry: entry.id or entry.name or entry.type in rule_types or entry.strength == Strength.FORCE
        )
    return [
        _entities(*each, () if is_final else rule_types, tagged) for each in zip(texts, spans, matches, strict=True)
    ]


def _entities(
    text: str, spans: Sequence[ScoredSpan], matches: Sequence[Match], rule_types: Sequence[str], tagged: set[str]
) -> list[Entity]:
    if matches and (rules := [match for match in matches if match.entry.type in rule_types]):
        spans = _with_rules(spans, rules, matches)
    entities: list[Entity] = [
        {"start": start, "end": end, "entity_group": name, "word": text[start:end], "score": score}
        for start, end, name, score in spans
    ]
    if not matches:
        return entities
    named = defaultdict(list)
    for start, end, entry in matches:
        if (entry.id or entry.name) and not entry.is_block:
            named[start, end].append(entry)
    for entity in entities if named else ():
        entries = named.get((entity["start"], entity["end"]), [])
        own = [entry for entry in entries if entry.type == entity["entity_group"]]
        _identify(entity, own or [entry for entry in entries if tagged and entry.type not in tagged])
    return entities


def add_near_misses(entities: Iterable[Entity], lexicon: Lexicon, count: int) -> None:
    guess = cache(partial(near_misses, lexicon, count=count))
    for entity in entities:
        if not {"id", "ids", "name", "names"} & entity.keys() and (
            guesses := guess(entity["word"], entity["entity_group"])
        ):
            entity["near"] = [near.copy() for near in guesses]


def spans_of(entities: Sequence[Entity]) -> list[Span]:
    return [Span(entity["start"], entity["end"], entity["entity_group"]) for entity in entities]


def _identify(entity: Entity, entries: Sequence[Entry]) -> None:
    entries = identifying(entries, entity["word"])
    ids, names = {entry.id: entry for entry in entries if entry.id}, {entry.name for entry in entries}
    if len(ids) > 1:
        entity["ids"] = sorted(ids)
    elif ids:
        [entry] = ids.values()
        entity["id"], entity["name"] = entry.id, entry.name or (entry.id if entry.pattern else entry.word)
    elif len(names) == 1:
        [entity["name"]] = names
    elif names:
        entity["names"] = sorted(names)


def _with_rules(spans: Sequence[ScoredSpan], rules: Sequence[Match], matches: Sequence[Match]) -> list[ScoredSpan]:
    """Rules take the place of the model's entities where they overlap.

    But forced words come first, and a word that is not forced is not cut out of a longer name.
    """
    blocked = {(start, end, entry.type) for start, end, entry in rules if entry.is_block}
    forced = {(start, end, entry.type) for start, end, entry in matches if entry.strength == Strength.FORCE}
    rules = sorted(rules, key=lambda match: -match.entry.strength.code)
    ruled = dict.fromkeys((start, end, entry.type) for start, end, entry in rules)
    candidates = [*(ScoredSpan(*span, 1.0) for span in ruled if span not in blocked), *spans]
    starts, ends = np.array([span[:2] for span in candidates], dtype=np.int64).reshape(-1, 2).T
    count = len(candidates) - len(spans)
    rank = np.where([span[:3] in forced for span in candidates], 0, np.repeat([1, 2], [count, len(spans)]))

    order = np.argsort(starts[:count], kind="stable")
    outer, inner = TokenSpans(starts, ends, rank)[order].within(starts[count:], ends[count:])
    is_cut = ((ends - starts)[order[inner]] < (ends - starts)[count + outer]) & (rank[order[inner]] > 0)
    rank[order[inner[is_cut]]] = 3
    kept = list(compress(candidates[:count], winners(starts, ends, rank)))
    taken = {place for span in kept for place in range(span.start, span.end)}
    kept += (span for span in spans if taken.isdisjoint(range(span.start, span.end)))  # these can nest
    return sorted(kept, key=lambda span: (span.start, -span.end))


def near_misses(lexicon: Lexicon, word: str, entity_type: str, count: int) -> list[NearMiss]:
    """The closest entries of the type, if none spells the word. The similarity is the share of characters in common."""
    try:
        rapidfuzz = import_module("rapidfuzz")  # a plain import would make transformers demand it of every user
    except ImportError:
        raise ValueError("Near misses need RapidFuzz. Install it with: pip install rapidfuzz") from None
    if (candidates := lexicon.derived(_candidates).get(entity_type)) is None:
        return []
    keys, entries = candidates.near(key := key_of(word))
    scorer = rapidfuzz.distance.Indel.normalized_similarity
    closest = rapidfuzz.process.extract(key, keys, scorer=scorer, limit=count, score_cutoff=MIN_SIMILARITY)
    return [] if closest and closest[0][1] == 1 else [_described(entries[index], score) for _, score, index in closest]


class _Candidates:
    """Entries, with an index of their characters."""

    def __init__(self, entries: list[Entry]) -> None:
        self._entries, self._keys = entries, [key_of(entry.word) for entry in entries]
        self._lengths, codes = lengths_of(self._keys), code_points("".join(self._keys))
        order = np.argsort(codes, kind="stable")
        self._codes, self._owners = codes[order], owners(self._lengths)[order]

    def near(self, key: str) -> tuple[list[str], list[Entry]]:
        """In order, the keys and entries that have enough of its characters to be similar, and perhaps others."""
        own = code_points("".join(set(key)))
        first, stop = self._codes.searchsorted(own), self._codes.searchsorted(own, "right")
        if 4 * (stop - first).sum() > len(self._keys):  # as with an alphabet, where the index rules out too few
            return self._keys, self._entries
        found, shared = np.unique(self._owners[ranges(first, stop)], return_counts=True)
        chosen = found[2 * shared >= MIN_SIMILARITY * (len(key) + self._lengths[found])].tolist()
        return [self._keys[index] for index in chosen], [self._entries[index] for index in chosen]


def _candidates(lexicon: Lexicon) -> dict[str, _Candidates]:
    """By type, the master data or, where the type has none, all its words."""
    by_type = defaultdict(list)
    for entry in lexicon:
        if not (entry.is_block or entry.pattern):
            by_type[entry.type].append(entry)
    chosen = {name: [e for e in entries if e.id or e.name] or entries for name, entries in by_type.items()}
    return {name: _Candidates(entries) for name, entries in chosen.items()}


def _described(entry: Entry, similarity: float) -> NearMiss:
    near = NearMiss(word=entry.word, similarity=round(similarity, 3))
    if entry.id:
        near["id"] = entry.id
    if entry.id or entry.name:
        near["name"] = entry.name or entry.word
    return near


# From contexts, the indices of their texts and the occurrences that they keep, to their spans.
Retag = Callable[[list[str], list[int], Occurrences], list[list[ScoredSpan]]]


class TaggedBatch(NamedTuple):
    """Texts, and what tagging made of them."""

    texts: Sequence[str]
    tokens: Tokens
    found: Occurrences
    entities: Sequence[Sequence[Entity]]


class Explainer:
    """An entity's context is at most `reach` characters on each side. About `size` characters are read at a time."""

    def __init__(self, read: TaggedBatch, reach: int, by_sentence: bool, size: int) -> None:
        self.read, self.size, found = read, size, read.found
        self.entities, self.text = (
            [entity for own in read.entities for entity in own],
            owners(lengths_of(read.entities)),
        )
        start, end = np.array([(e["start"], e["end"]) for e in self.entities], dtype=np.int64).reshape(-1, 2).T
        around = (start - reach).clip(0), np.minimum(end + reach, lengths_of(read.texts)[self.text])
        first, stop = _within_sentences(read, self.text, (start, end), around) if by_sentence else around
        self.start, self.end, self.first, self.stop = start, end, first, stop
        self.places = TokenSpans(found.text << 32 | found.start, found.text << 32 | found.end, found.entry_group)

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
        found, shown = self.read.found, list(map(visible, self.read.found.entry_groups))
        for entity in self.entities:
            entity["entries"], entity["found_without_entries"] = [], True
        longest = int(self.places.length.max(initial=0))
        first, stop = np.maximum(self.first, self.start - longest), np.minimum(self.stop, self.end + longest)
        for group in batch_by_total(stop - first, self.size):
            origin = self.text[group] << 32
            owner, inner = self.places.within(origin | first[group], origin | stop[group])
            near = found.where(inner)._replace(text=group[owner])  # by entity
            overlaps = (near.start < self.end[near.text]) & (self.start[near.text] < near.end)
            for number, left, right, entry_group in near.where(overlaps).listed():
                self.entities[number]["entries"] += [
                    Evidence(start=left, end=right, word=e.word, type=e.type, strength=str(e.strength))
                    for e in shown[entry_group]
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
            kept = Occurrences(
                len(group), owner, near.start - shift, near.end - shift, near.entry_group, near.entry_groups
            )
            sources, lefts = text[group].tolist(), first[group].tolist()
            contexts = [self.read.texts[n][a:b] for n, a, b in zip(sources, lefts, stop[group].tolist(), strict=True)]
            found = retag(contexts, sources, kept.where(~overlaps))
            for number, left, spans in zip(group.tolist(), lefts, found, strict=True):
                scores = {(left + start, left + end, name): score for start, end, name, score in spans}
                for member in range(bounds[number], bounds[number + 1]):
                    entity = self.entities[members[member]]
                    results[member] = scores.get((entity["start"], entity["end"], entity["entity_group"]), -1)
        return results


def _within_sentences(
    read: TaggedBatch, text: Ints, spans: tuple[Ints, Ints], around: tuple[Ints, Ints]
) -> tuple[Ints, Ints]:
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
