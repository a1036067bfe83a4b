"""Step 4 of tagging: from spans to entities, with their ids, links, context and explanations."""

import logging
import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import compress
from typing import Annotated, Any, NamedTuple, NotRequired, TypedDict, get_args

import numpy as np

from .cues import cues_among, scopes
from .lexicon import Lexicon
from .lexicon_entries import REJECT, UNTYPED, Entry, Strength, identifying, visible
from .lexicon_matching import Match, Occurrences
from .linker import Guess, Linkers, concept_of
from .spans import (
    Floats,
    Ints,
    ScoredSpan,
    Span,
    TokenSpans,
    batch_by_total,
    bounds_of,
    lengths_of,
    owners,
    winners,
)
from .tagging_read import Tokens
from .text import LINE_BREAK, UNSPACED, key_of

logger = logging.getLogger(__name__)

DEFAULT_CUT_OFF = 0.9
LEAST_SIMILARITY = 0.001

# An abbreviation in brackets, as in "multiple sclerosis (MS)" and 慢性阻塞性肺疾病（简称慢阻肺）.
_ABBREVIATION = re.compile(
    r"\s?[(（](?:(?:以下)?(?:简称|下称)[为:：]?)?[“\"]?(\w[\w/+. -]{1,11})[”\"]?(?:[)）]|[,;，；])"
)
_LEGAL_FORM = re.compile(r"(?i)(?:,? (?:inc|corp|corporation|co|ltd|llc|plc|ag|gmbh)\.?)+$|(?:股份)?有限(?:责任)?公司$")

# A context is first tagged without the entries of any of its entities. One that then scores this much is taken not to
# need its own. On e-commerce titles, a trial of its own says otherwise for about one in a thousand.
SURE = 0.65


class NearMiss(TypedDict):
    word: str
    id: NotRequired[str]
    name: NotRequired[str]
    similarity: float  # the linker's probability that this is the entity's concept


class Evidence(TypedDict):
    """An occurrence of an entry."""

    start: int
    end: int
    word: str
    type: str
    strength: str


class Cause(TypedDict):
    """An occurrence of a cue."""

    start: int
    end: int
    word: str
    kind: str


class Field(NamedTuple):
    description: str
    has_column: bool = False  # in every table of entities. Other fields get a column once an entity has them
    by_type: bool = False  # a table of texts lists its values in a column for each type


class Entity(TypedDict):
    """What tagging finds. The tables, the HTTP API and the workspace all take their fields from here."""

    word: Annotated[str, Field("The entity, as the text spells it.", has_column=True, by_type=True)]
    entity_group: Annotated[str, Field("Its type.", has_column=True)]
    id: NotRequired[
        Annotated[str, Field("The id of the entry that spells it, or of its link.", has_column=True, by_type=True)]
    ]
    name: NotRequired[Annotated[str, Field("That entry's standard name.", has_column=True, by_type=True)]]
    start: Annotated[int, Field("Its first character, counting code points from 0.", has_column=True)]
    end: Annotated[int, Field("The place after its last character.", has_column=True)]
    score: Annotated[float, Field("The probability that its span and its type are right.", has_column=True)]
    ids: NotRequired[Annotated[list[str], Field("In place of id and name, if it has several ids.", by_type=True)]]
    names: NotRequired[Annotated[list[str], Field("In place of name, if it has several and no id.", by_type=True)]]
    context: NotRequired[Annotated[list[str], Field("The kinds of the cues that reach it, such as denied.")]]
    link_score: NotRequired[Annotated[float, Field("If it was linked, the probability of its id.", by_type=True)]]
    near: NotRequired[Annotated[list[NearMiss], Field("On request, the concepts that it may mean.", by_type=True)]]
    entries: NotRequired[Annotated[list[Evidence], Field("On request, the entries that overlap it.")]]
    cues: NotRequired[Annotated[list[Cause], Field("On request, the cues that give it its context.")]]
    found_without_entries: NotRequired[Annotated[bool, Field("On request, whether it is found without those.")]]


FIELDS: dict[str, Field] = {
    key: (hint if key in Entity.__required_keys__ else get_args(hint)[0]).__metadata__[0]
    for key, hint in Entity.__annotations__.items()
}


def details_of(entity: Entity) -> dict[str, Any]:
    """The fields that not every entity has, such as its id."""
    return {key: value for key, value in entity.items() if key in Entity.__optional_keys__}


def is_identified(entity: Mapping[str, Any]) -> bool:
    """Whether it has any id or standard name."""
    return "name" in entity or "ids" in entity or "names" in entity


def entities_of(text: str, spans: Sequence[ScoredSpan], lexicon: Lexicon, is_final: bool = False) -> list[Entity]:
    """Turn spans into entities. Final spans, such as a person's labels, get their ids, but no rule changes them."""
    return entities_of_batch([text], [spans], lexicon, is_final=is_final)[0]


def entities_of_batch(
    texts: Sequence[str],
    spans: Sequence[Sequence[ScoredSpan]],
    lexicon: Lexicon,
    found: Occurrences | None = None,
    is_final: bool = False,
    explain: bool = False,
) -> list[list[Entity]]:
    """`found` are the lexicon's occurrences in the texts, if they are known."""
    rule_types = lexicon.rule_types
    tagged = set(lexicon.tagged_types)
    matches: Sequence[Sequence[Match]] = [()] * len(texts)
    cue_types = lexicon.cue_types
    if rule_types or ((lexicon.has_identities or cue_types) and any(spans)):
        found = lexicon.occurrences(texts) if found is None else found
    if found is not None and (rule_types or lexicon.has_identities):
        matches = found.matches(lambda e: e.id or e.name or e.type in rule_types or e.strength == Strength.FORCE)
    rules = () if is_final else rule_types
    entities = [_entities(*each, rules, tagged) for each in zip(texts, spans, matches, strict=True)]
    if found is not None and cue_types:
        for text, own, cues in zip(texts, entities, found.matches(lambda entry: entry.is_cue), strict=True):
            if own and cues:
                _add_context(text, own, cues, cue_types, explain)
    return entities


def _add_context(
    text: str, entities: Sequence[Entity], matches: Sequence[Match], types: Sequence[str], explain: bool
) -> None:
    """Entities of other types take no context, but a scope runs on over them."""
    places = [(entity["start"], entity["end"]) for entity in entities]
    for index, (start, end, kind, _) in scopes(text, cues_among(matches, places), places):
        if (entity := entities[index])["entity_group"] in types:
            entity["context"] = sorted({*entity.get("context", ()), kind})
            if explain:
                entity.setdefault("cues", []).append(Cause(start=start, end=end, word=text[start:end], kind=kind))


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


class Answers(NamedTuple):
    """The concepts that a name may mean, best first."""

    guesses: list[Guess]
    may_link: bool


def link_entities(
    texts: Sequence[str], entities: Sequence[Sequence[Entity]], lexicon: Lexicon, near: int, link: bool | float
) -> None:
    """Link the entities that no entry identifies, and list the candidates of the rest. `tag` describes the options."""
    if not 0 <= link <= 1:
        raise ValueError(f"link is {link}. Give True, or a cut-off above 0 and up to 1.")
    cut_off = DEFAULT_CUT_OFF if link is True else link or math.inf
    wanted: defaultdict[str, defaultdict[str, list[Entity]]] = defaultdict(lambda: defaultdict(list))
    for text, own in zip(texts, entities, strict=True):
        for entity, meaning in zip(own, _spelled_out(text, own), strict=True):
            if "name" not in entity or (link and meaning != entity["word"]):
                wanted[entity["entity_group"]][meaning].append(entity)
    for entity_type, by_meaning in wanted.items():
        found = answers_for(lexicon, list(by_meaning), entity_type)
        for (meaning, group), (guesses, may_link) in zip(by_meaning.items(), found, strict=True):
            for entity in group:
                rejected = rejected_concepts(lexicon, entity["word"], entity_type)
                allowed = [guess for guess in guesses if rejected.isdisjoint(("", concept_of(guess.entry)))]
                linked = [guess for guess in allowed if may_link and guess.score >= cut_off]
                is_ambiguous = ("ids" in entity or "names" in entity) and meaning == entity["word"]
                if linked and not is_ambiguous:
                    _link(entity, linked)
                elif near and allowed and "name" not in entity:
                    entity["near"] = list(map(near_miss, allowed[:near]))
        if link:
            _warn_of_few_aliases(lexicon, entity_type)


def link_names(lexicon: Lexicon, names: Sequence[str], entity_type: str, near: int, link: bool | float) -> list[Entity]:
    """The same for texts that are each one name."""
    spans = [[ScoredSpan(0, len(name), entity_type, 1.0)] for name in names]
    entities = entities_of_batch(names, spans, lexicon, is_final=True)
    link_entities(names, entities, lexicon, near, link)
    return [entity for [entity] in entities]


def _warn_of_few_aliases(lexicon: Lexicon, entity_type: str) -> None:
    """Once for each type, until the next edit."""
    missing, warned = Linkers.of(lexicon).for_type(entity_type).missing_aliases, lexicon.derived(_warned_types)
    if missing and entity_type not in warned:
        warned.add(entity_type)
        of_type = "" if entity_type == UNTYPED else f" of {entity_type}"
        logger.warning("Confirm %d more aliases%s, and the linker starts to link.", missing, of_type)


def _warned_types(_: Lexicon) -> set[str]:
    return set()


def answers_for(lexicon: Lexicon, names: Sequence[str], entity_type: str) -> Iterator[Answers]:
    linker = Linkers.of(lexicon).for_type(entity_type)
    for name, guesses in zip(names, linker.guess(names), strict=True):
        entries = lexicon.lookup(name)
        if not linker.has_concepts and any(entry.type == entity_type for entry in entries):
            yield Answers([], False)
            continue
        exact = identifying(entries, name)
        company = () if exact or not _LEGAL_FORM.search(name) else lexicon.lookup(_LEGAL_FORM.sub("", name))
        own = {concept_of(e): e for e in (*exact, *identifying(company, name)) if e.type in linker.types}
        if len(own) == 1:
            yield Answers([Guess(entry, 1.0) for entry in own.values()], True)
        elif own:  # the linker only puts them in order
            scores = {concept_of(entry): score for entry, score in guesses}
            ranked = [Guess(entry, scores.get(concept, 0.0)) for concept, entry in own.items()]
            yield Answers(sorted(ranked, key=lambda guess: -guess.score), False)
        else:  # an entry of another type is a candidate, and its neighbours in this type are then too doubtful to link
            likely = (guess for n, guess in enumerate(guesses) if not n or guess.score >= LEAST_SIMILARITY)
            yield Answers([*(Guess(e, 1.0) for e in exact), *likely], linker.is_calibrated and not exact)


def rejected_concepts(lexicon: Lexicon, word: str, entity_type: str) -> set[str]:
    """With "" if the word means none that the tables have."""
    corrections = lexicon.contents.corrections_of(key_of(word))
    return {entry.id or entry.name for entry, action in corrections if action == REJECT and entry.type == entity_type}


def near_miss(guess: Guess) -> NearMiss:
    entry, near = guess.entry, NearMiss(word=guess.entry.word, similarity=round(guess.score, 3))
    if entry.id:
        near["id"] = entry.id
    if entry.id or entry.name:
        near["name"] = entry.name or entry.word
    return near


def _link(entity: Entity, linked: Sequence[Guess]) -> None:
    ids, names = [entry.id for entry, _ in linked], [entry.name or entry.word for entry, _ in linked]
    if [entity.get("id", "")] == ids and [entity.get("name")] == names:
        return  # an entry says so already
    for key in ("id", "name", "ids", "names"):
        entity.pop(key, None)  # type: ignore[misc]
    identity = {"id": ids[0], "name": names[0]} if len(linked) == 1 else {"ids": all(ids) and ids, "names": names}
    entity.update({key: value for key, value in identity.items() if value})  # type: ignore[typeddict-item]
    entity["link_score"] = round(linked[-1].score, 3)


def _spelled_out(text: str, entities: Sequence[Entity]) -> list[str]:
    """Each entity's word, with the long form of any abbreviation that the text defines."""
    words, long_forms = [entity["word"] for entity in entities], dict[str, str]()
    for found in _ABBREVIATION.finditer(text) if entities else ():
        if long_form := _long_form(text, found, entities):
            long_forms.setdefault(found[1], long_form)
    if not long_forms:
        return words

    def spell_out(word: str) -> str:
        word = _ABBREVIATION.sub(lambda found: "" if found[1] in long_forms else found[0], word)
        return long_forms.get(word) or re.sub(r"[A-Za-z0-9]+", lambda part: long_forms.get(part[0], part[0]), word)

    return list(map(spell_out, words))


def _long_form(text: str, bracket: re.Match[str], entities: Sequence[Entity]) -> str:
    """The name before a bracket, if what is in the bracket is short for it."""
    short, end = bracket[1], bracket.start()
    last = bisect_left(entities, end, key=lambda entity: entity["start"])
    name = next((text[e["start"] : end] for e in entities[max(last - 3, 0) : last] if e["end"] >= end), "")
    has_capitals = short.isascii() and not short.islower() and any(map(str.isalpha, short))
    if UNSPACED.search(name):  # a Latin abbreviation shares no letter with it
        return name if has_capitals or (len(short) < len(name) and set(short) <= set(name)) else ""
    if not has_capitals:
        return ""
    # As in Schwartz and Hearst (2003), its letters are in the long form in order, and the first one starts a word.
    first, *others = map(re.escape, filter(str.isalnum, short))
    backwards = "".join(f"[^{letter}]*+{letter}" for letter in reversed(others)) + rf".*?{first}\b"
    before = " ".join(text[max(end - 200, 0) : end].split()[-min(len(short) + 5, 2 * len(short)) :])
    found = re.match(backwards, before[::-1], re.IGNORECASE)
    return "" if found is None else name if len(name) >= found.end() else found[0][::-1]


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
                    if not e.is_cue
                ]
        return np.flatnonzero([bool(entity["entries"]) for entity in self.entities])

    def _scores(self, members: Ints, trial: Ints, retag: Retag) -> Floats:
        """Tag each trial's context again with its members' entries hidden. Return their scores, or -1 if not found."""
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
