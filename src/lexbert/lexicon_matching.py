"""Finds the dictionary's entries in a batch of texts."""

import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .lexicon_entries import PATTERN, Entry, Strength, resolve, search_pattern, spelled_as, visible
from .spans import Bools, Ints, bounds_of, code_points, lengths_of, ranges
from .text import CharacterTable, key_of, normalized

SLOTS_PER_CHARACTER = 4  # at least, so that at most a quarter of the wrong prefixes get one step further
MIN_SLOTS = 2**12
KEYS_AT_ONCE = 2**15

_GOES_ON, _IS_KEY = 1, 2
_MULTIPLIER = np.int64(-0x61C8864680B583EB)  # 2**64 over the golden ratio, which spreads the high bits

PATTERN_KEY = "\0"  # with this before it, a pattern is a key that no text has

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


def key_for(word: str, pattern: bool) -> str:
    return PATTERN_KEY + word if pattern else key_of(word)


@dataclass
class EntryTable:
    lines: dict[str, str] = field(default_factory=dict)  # a word that equals its key is left out of its line
    patterns: tuple[str, ...] = ()  # their keys
    has_identities: bool = False
    _filter: KeyFilter = field(default_factory=KeyFilter, compare=False, repr=False)

    @property
    def key_filter(self) -> KeyFilter:
        """It catches up when it is needed, so loading and editing do not pay for it. Keys are only ever added."""
        if (known := self._filter).count != len(self.lines):
            known = self._filter = known.extended(list(self.lines))
        return known

    def add(self, line: str) -> str:
        """Add a checked line, and return its key."""
        word, _, rest = line.partition("\t")
        cells = rest.count("\t")
        key = key_for(word, cells == 4 and PATTERN in rest[rest.rindex("\t") :])
        if key == word:
            line = line[len(word) :] if cells > 1 else sys.intern(line[len(word) :])
        self.has_identities |= cells > 1
        if key in self.lines:
            self.lines[key] += "\n" + line
        else:
            self.lines[key] = line
            if key.startswith(PATTERN_KEY):
                self.patterns += (key,)
        return key

    def replace(self, key: str, lines: Iterable[str]) -> None:
        """For a key that it has, in one step, since other threads may be reading."""
        self.lines[key] = "\n".join(lines)
        self.has_identities |= any(line.count("\t") > 2 for line in self.lines[key].split("\n"))

    def whole_lines(self, key: str) -> list[str]:
        lines = self.lines.get(key)
        return [key + line if line[0] == "\t" else line for line in lines.split("\n")] if lines else []

    def __iter__(self) -> Iterator[str]:
        """All lines, sorted by their keys."""
        return (line for key in sorted(self.lines) for line in self.whole_lines(key))

    def copy(self) -> "EntryTable":
        return EntryTable(self.lines.copy(), self.patterns, self.has_identities, self._filter)

    def __getstate__(self) -> dict[str, Any]:
        """Without the filter, so that a lexicon's hash does not depend on whether it has been used."""
        return {name: value for name, value in vars(self).items() if name != "_filter"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _filter=KeyFilter())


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

_resolve = lru_cache(maxsize=2**16)(resolve)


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
    sense: Ints
    senses: Sequence[Sequence[Entry]]  # what a word can be, with the entries beneath blocks too

    def where(self, chosen: Bools | Ints) -> "Occurrences":
        columns = (self.text[chosen], self.start[chosen], self.end[chosen], self.sense[chosen])
        return Occurrences(self.texts, *columns, self.senses)

    def rows(self, index: Callable[[str], int]) -> Ints:
        """As `Lexicon.scan`. `index` numbers the types, and gives -1 to those that are left out."""
        entries, bounds = list(chain.from_iterable(self.senses)), bounds_of(lengths_of(self.senses))
        types = np.array([index(entry.type) for entry in entries], dtype=np.int64)
        strengths = np.array([entry.strength.code for entry in entries], dtype=np.int64)
        first, stop = bounds[self.sense], bounds[self.sense + 1]
        own, places = ranges(first, stop), (column.repeat(stop - first) for column in (self.text, self.start, self.end))
        rows: Ints = np.column_stack([*places, types[own], strengths[own]])[types[own] >= 0]
        return rows

    def matches(self, wanted: Callable[[Entry], object] | None = None) -> list[list[Match]]:
        """For each text, without the entries beneath blocks."""
        shown = [list(filter(wanted, visible(entries))) for entries in self.senses]
        found: list[list[Match]] = [[] for _ in range(self.texts)]
        for text, start, end, sense in self.where(lengths_of(shown)[self.sense] > 0).listed():
            found[text] += [Match(start, end, entry) for entry in shown[sense]]
        return found

    def listed(self) -> Iterable[tuple[int, int, int, int]]:
        return zip(self.text.tolist(), self.start.tolist(), self.end.tolist(), self.sense.tolist(), strict=True)


class Layers(NamedTuple):
    lists: EntryTable
    corrections: EntryTable

    def entries(self, key: str) -> Sequence[Entry]:
        listed, corrected = self.lists.lines.get(key), self.corrections.lines.get(key)
        return () if listed is None and corrected is None else _resolve(key, listed, corrected)

    def search(self, sources: Sequence[str]) -> Occurrences:
        words = self._words(sources)
        if not (self.lists.patterns or self.corrections.patterns):
            return words
        senses = list(words.senses)
        columns = map(np.concatenate, zip(words[1:5], *self._patterns(sources, words, senses), strict=True))
        text, start, end, sense = columns
        return Occurrences(len(sources), text, start, end, sense, senses).where(np.lexsort((end, start, text)))

    def _words(self, sources: Sequence[str]) -> Occurrences:
        batch = Searchable(sources)
        codes = code_points(batch.text)
        found = np.concatenate([start << 32 | end for start, end in (t.key_filter.candidates(codes) for t in self)])
        found = np.unique(found) if self.lists.lines and self.corrections.lines else np.sort(found)
        found = found[batch.can_match(found >> 32, found & 0xFFFFFFFF)]
        starts, ends = found >> 32, found & 0xFFFFFFFF
        numbers: dict[str, int] = {}  # each key is looked up once
        keys = map(batch.text.__getitem__, map(slice, starts.tolist(), ends.tolist()))
        sense = np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)
        senses = list(map(self.entries, numbers))
        words = Occurrences(len(sources), *batch.located(starts, ends), sense, senses)
        if cased := [number for number, entries in enumerate(senses) for entry in entries if entry.match_case]:
            chosen = np.flatnonzero(np.isin(sense, cased))
            own = [spelled_as(senses[n], sources[text][a:b]) for text, a, b, n in words.where(chosen).listed()]
            sense[chosen] = len(senses) + np.arange(len(own))
            senses += own
        return words.where(lengths_of(senses)[sense] > 0)

    def _patterns(
        self, sources: Sequence[str], words: Occurrences, senses: list[Sequence[Entry]]
    ) -> Iterator[tuple[Ints, Ints, Ints, Ints]]:
        """The columns of each pattern's occurrences. Their entries are added to `senses`."""
        batch = Searchable(sources, keep_case=True)
        texts = [(first, batch.text[first : stop - 1]) for first, stop in pairwise(batch.bounds.tolist())]
        for key in dict.fromkeys(self.lists.patterns + self.corrections.patterns):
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
                own, first = [entry for entry in entries if entry.match_case == match_case], len(senses)
                if any(entry.is_block for entry in own):
                    senses += _with_exceptions(own, places, words)
                    yield *places, np.arange(first, len(senses))
                else:
                    senses.append(own)
                    yield *places, np.full_like(places[0], first)


def _with_exceptions(
    entries: Sequence[Entry], places: tuple[Ints, Ints, Ints], words: Occurrences
) -> Iterator[list[Entry]]:
    """A pattern's entries at each place. A word that a person chose is an exception to its block."""
    near = words.where(np.isin(words.text << 32 | words.start, places[0] << 32 | places[1]))
    chosen = {
        (text, start, end, entry.type)
        for text, start, end, sense in near.listed()
        for entry in words.senses[sense]
        if entry.strength in (Strength.CURATED, Strength.FORCE)
    }
    for place in zip(*(column.tolist() for column in places), strict=True):
        yield [entry for entry in entries if not (entry.is_block and (*place, entry.type) in chosen)]
