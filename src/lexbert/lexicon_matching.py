"""Finds the dictionary's entries in a batch of texts."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .lexicon_entries import PATTERN_KEY, Entry, Strength, search_pattern, spelled_as, visible
from .lexicon_tables import Contents
from .spans import Bools, Ints, bounds_of, code_points, lengths_of, ranges
from .text import CharacterTable, normalized

SLOTS_PER_CHARACTER = 4  # at least, so that at most a quarter of the wrong prefixes get one step further
MIN_SLOTS = 2**12
KEYS_AT_ONCE = 2**15
CACHED_WORDS = 2**16

_GOES_ON, _IS_KEY = 1, 2
_MULTIPLIER = np.int64(-0x61C8864680B583EB)  # 2**64 over the golden ratio, which spreads the high bits


_AFTER_A_TEXT = "\uffff"  # it is its own form, and joins no neighbour
# Over kinds of characters: a word of a cased script, or a number.
_WHOLE = re.compile(rb"[a0](?:(?<=a)m*a[am]*|(?<=0)(?:0|\.0|,000(?!0))+)")
_MARK = ord("m")


@dataclass(frozen=True, eq=False)
class KeyFilter:
    """Finds where a dictionary's keys may be in a text, with no Python step for each character.

    It is a trie stored as a Bloom filter: a table of flags under the hashes of all the keys' prefixes. It misses no
    key, but what it finds must still be looked up. It is immutable, so threads can share it.
    """

    count: int = 0  # of its keys
    characters: int = 0
    longest: int = 0
    flags: NDArray[np.uint8] = field(default_factory=lambda: np.zeros(MIN_SLOTS, dtype=np.uint8))

    def extended(self, keys: Sequence[str]) -> "KeyFilter":
        """The filter for `keys`, which start with its own."""
        added = keys[self.count :]
        lengths = lengths_of(added)
        characters, flags = self.characters + int(lengths.sum()), self.flags.copy()
        if (slots := SLOTS_PER_CHARACTER * characters) > len(flags):
            flags, added = np.zeros(2 ** slots.bit_length(), dtype=np.uint8), keys
        for first in range(0, len(added), KEYS_AT_ONCE):
            _enter(flags, added[first : first + KEYS_AT_ONCE])
        return KeyFilter(len(keys), characters, int(lengths.max(initial=self.longest)), flags)

    def candidates(self, codes: NDArray[np.uint32]) -> tuple[Ints, Ints]:
        """The starts and ends of ranges of these code points. Each step takes all open prefixes one character on."""
        at, hashes = np.arange(len(codes)), np.zeros(len(codes), dtype=np.int64)
        lasts = [at[:0]]
        while len(at) and len(lasts) <= self.longest:
            flags = self.flags[_step(hashes, codes.take(at, mode="clip"), self.flags)]
            lasts.append(at[flags >= _IS_KEY])
            going = (flags & _GOES_ON).view(np.bool_).nonzero()[0]
            at, hashes = at[going] + 1, hashes[going]
        ends = np.concatenate(lasts) + 1
        starts, fits = ends - np.arange(len(lasts)).repeat(lengths_of(lasts)), ends <= len(codes)
        return starts[fits], ends[fits]


def _enter(flags: NDArray[np.uint8], keys: Sequence[str]) -> None:
    codes, bounds = code_points("".join(keys)), bounds_of(lengths_of(keys))
    filled = bounds[:-1] < bounds[1:]
    at, last = bounds[:-1][filled], bounds[1:][filled] - 1
    hashes = np.zeros_like(at)
    while len(at):
        slots, going = _step(hashes, codes[at], flags), at < last
        flags[slots[~going]] |= _IS_KEY
        flags[slots[going]] |= _GOES_ON
        at, last, hashes = at[going] + 1, last[going], hashes[going]


def _step(hashes: Ints, codes: NDArray[np.uint32], flags: NDArray[np.uint8]) -> Ints:
    """Add a character to each hash, and return their slots. Half of those are negative, and count from the end."""
    hashes += codes
    hashes *= _MULTIPLIER
    return hashes >> 65 - len(flags).bit_length()


class Searchable:
    """A batch of texts as one normalized string, with the way back to their own offsets.

    Text i is `text[bounds[i] : bounds[i + 1] - 1]`.
    """

    def __init__(self, sources: Sequence[str], keep_case: bool = False) -> None:
        source = _AFTER_A_TEXT.join([*sources, ""])
        self.text, changes = normalized(source, keep_case)
        self._source_bounds, self._positions = bounds_of(lengths_of(sources) + 1), np.arange(len(source))
        kinds = np.frombuffer(source.translate(_KINDS).encode(), dtype=np.uint8)
        if changes:
            counts, (starts, ends, sizes) = np.ones_like(self._positions), np.array(changes).T
            counts[ranges(starts, ends)] = 0
            counts[starts] = sizes
            self._positions = self._positions.repeat(counts)
            kinds = kinds[self._positions]
            kinds[1:][self._positions[1:] == self._positions[:-1]] = _MARK  # a character's later parts count as marks
        self.bounds = self._positions.searchsorted(self._source_bounds)
        self._inside = np.frombuffer(kinds.tobytes() + b"x", dtype=np.uint8) == _MARK  # no match starts or ends there
        self._inside[self.bounds] = False
        if wholes := list(map(re.Match.span, _WHOLE.finditer(kinds.tobytes()))):
            edges = np.fromiter(chain.from_iterable(wholes), np.int64)
            self._inside[ranges(edges[::2] + 1, edges[1::2])] = True

    def can_match(self, starts: Ints, ends: Ints) -> Bools:
        """Whether each range of `text` is within one source, and cuts no word, number or character."""
        is_within = ends < self.bounds[self.bounds.searchsorted(starts, "right")]
        allowed: Bools = is_within & ~(self._inside[starts] | self._inside[ends])
        return allowed

    def located(self, starts: Ints, ends: Ints) -> tuple[Ints, Ints, Ints]:
        """For ranges of `text`: their sources, and their starts and ends in those."""
        source = self.bounds.searchsorted(starts, "right") - 1
        origin = self._source_bounds[source]
        return source, self._positions[starts] - origin, self._positions[ends - 1] + 1 - origin


def _kind(character: str) -> str:
    if unicodedata.category(character).startswith("M") or "\u1160" <= character <= "\u11ff":  # or a part of a syllable
        return "m"
    if character.islower() or character.isupper():
        return "a"
    return "0" if character.isdecimal() else {".": ".", "．": ".", ",": ","}.get(character, "x")


_KINDS = CharacterTable(_kind)


class Match(NamedTuple):
    """An occurrence of an entry, in code points."""

    start: int
    end: int
    entry: Entry


class Occurrences(NamedTuple):
    """Overlapping ones too, ordered by text, by start and then by length. Offsets count code points."""

    texts: int
    text: Ints
    start: Ints
    end: Ints
    entry_group: Ints  # an index into `entry_groups`
    entry_groups: Sequence[Sequence[Entry]]  # the entries of one spelling, including those that `visible` hides

    def where(self, chosen: Bools | Ints) -> "Occurrences":
        columns = (self.text[chosen], self.start[chosen], self.end[chosen], self.entry_group[chosen])
        return Occurrences(self.texts, *columns, self.entry_groups)

    def rows(self, index: Callable[[str], int]) -> Ints:
        """As `Lexicon.scan`. `index` numbers the types, and gives -1 to those that are left out."""
        entries, bounds = list(chain.from_iterable(self.entry_groups)), bounds_of(lengths_of(self.entry_groups))
        types = np.array([index(entry.type) for entry in entries], dtype=np.int64)
        strengths = np.array([entry.code for entry in entries], dtype=np.int64)
        first, stop = bounds[self.entry_group], bounds[self.entry_group + 1]
        own, places = ranges(first, stop), (column.repeat(stop - first) for column in (self.text, self.start, self.end))
        rows: Ints = np.column_stack([*places, types[own], strengths[own]])[types[own] >= 0]
        return rows

    def matches(self, wanted: Callable[[Entry], object] | None = None) -> list[list[Match]]:
        """For each text, without the entries beneath blocks."""
        shown = [list(filter(wanted, visible(entries))) for entries in self.entry_groups]
        found: list[list[Match]] = [[] for _ in range(self.texts)]
        for text, start, end, entry_group in self.where(lengths_of(shown)[self.entry_group] > 0).listed():
            found[text] += [Match(start, end, entry) for entry in shown[entry_group]]
        return found

    def listed(self) -> Iterable[tuple[int, int, int, int]]:
        return zip(self.text.tolist(), self.start.tolist(), self.end.tolist(), self.entry_group.tolist(), strict=True)


class Matcher:
    """Matches one state of a lexicon. It reuses what it can of an `earlier` one's filters."""

    def __init__(self, contents: Contents, earlier: "Matcher | None" = None) -> None:
        self.contents, self._tables = contents, contents.tables
        self.entries = lru_cache(CACHED_WORDS)(contents.entries)
        self._of_tables: KeyFilter | None = earlier._of_tables if earlier and earlier._tables is self._tables else None
        self._of_corrections: KeyFilter = (
            earlier._of_corrections if earlier and earlier.contents is contents else KeyFilter()
        )

    def search(self, sources: Sequence[str]) -> Occurrences:
        words = self._words(sources)
        if not self._pattern_keys:
            return words
        entry_groups = list(words.entry_groups)
        columns = map(np.concatenate, zip(words[1:5], *self._patterns(sources, words, entry_groups), strict=True))
        text, start, end, entry_group = columns
        return Occurrences(len(sources), text, start, end, entry_group, entry_groups).where(
            np.lexsort((end, start, text))
        )

    @cached_property
    def _pattern_keys(self) -> list[str]:
        return self.contents.pattern_keys

    @cached_property
    def _filters(self) -> tuple[KeyFilter, KeyFilter]:
        if self._of_tables is None:
            self._of_tables = KeyFilter().extended([key for table in self._tables.values() for key in table.spellings])
        self._of_corrections = self._of_corrections.extended(list(self.contents.corrections))
        return self._of_tables, self._of_corrections

    def _words(self, sources: Sequence[str]) -> Occurrences:
        batch = Searchable(sources)
        codes = code_points(batch.text)
        found = np.concatenate([start << 32 | end for start, end in (own.candidates(codes) for own in self._filters)])
        found = np.unique(found) if all(own.count for own in self._filters) else np.sort(found)
        found = found[batch.can_match(found >> 32, found & 0xFFFFFFFF)]
        starts, ends = found >> 32, found & 0xFFFFFFFF
        numbers: dict[str, int] = {}  # each key is looked up once
        keys = map(batch.text.__getitem__, map(slice, starts.tolist(), ends.tolist()))
        entry_group = np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)
        entry_groups: list[Sequence[Entry]] = list(map(self.entries, numbers))
        words = Occurrences(len(sources), *batch.located(starts, ends), entry_group, entry_groups)
        if cased := [number for number, entries in enumerate(entry_groups) for entry in entries if entry.match_case]:
            chosen = np.flatnonzero(np.isin(entry_group, cased))
            own = [spelled_as(entry_groups[n], sources[text][a:b]) for text, a, b, n in words.where(chosen).listed()]
            entry_group[chosen] = len(entry_groups) + np.arange(len(own))
            entry_groups += own
        return words.where(lengths_of(entry_groups)[entry_group] > 0)

    def _patterns(
        self, sources: Sequence[str], words: Occurrences, entry_groups: list[Sequence[Entry]]
    ) -> Iterator[tuple[Ints, Ints, Ints, Ints]]:
        """The columns of each pattern's occurrences. Their entries are added to `entry_groups`."""
        batch = Searchable(sources, keep_case=True)
        texts = [(first, batch.text[first : stop - 1]) for first, stop in pairwise(batch.bounds.tolist())]
        for key in self._pattern_keys:
            entries, pattern = self.entries(key), key.removeprefix(PATTERN_KEY)
            for match_case in {bool(entry.match_case) for entry in entries}:
                found = [
                    (n + start, n + end)
                    for n, text in texts
                    for start, end in search_pattern(pattern, match_case, text)
                ]
                if not found:
                    continue
                starts, ends = np.array(found, dtype=np.int64).T
                allowed = batch.can_match(starts, ends)
                places = batch.located(starts[allowed], ends[allowed])
                own, first = [entry for entry in entries if entry.match_case == match_case], len(entry_groups)
                if any(entry.is_block for entry in own):
                    entry_groups += _with_exceptions(own, places, words)
                    yield *places, np.arange(first, len(entry_groups))
                else:
                    entry_groups.append(own)
                    yield *places, np.full_like(places[0], first)


def _with_exceptions(
    entries: Sequence[Entry], places: tuple[Ints, Ints, Ints], words: Occurrences
) -> Iterator[list[Entry]]:
    """A pattern's entries at each place. A word that a person chose is an exception to its block."""
    near = words.where(np.isin(words.text << 32 | words.start, places[0] << 32 | places[1]))
    chosen = {
        (text, start, end, entry.type)
        for text, start, end, entry_group in near.listed()
        for entry in words.entry_groups[entry_group]
        if entry.strength in (Strength.CURATED, Strength.FORCE)
    }
    for place in zip(*(column.tolist() for column in places), strict=True):
        yield [entry for entry in entries if not (entry.is_block and (*place, entry.type) in chosen)]
