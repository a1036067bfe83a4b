"""The editable dictionary, which stays in step with files that other programs edit too."""

import hashlib
import logging
import os
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar

from .lexicon_entries import (
    ANY_WORD,
    MAX_WORD_LENGTH,
    NEW_TYPE,
    REMOVE,
    RESET,
    UNTYPED,
    Entry,
    EntryChecks,
    LexiconError,
    Strength,
    parse,
    relisted,
    resolve,
    spelled_as,
    visible,
)
from .lexicon_files import CORRECTIONS_HEADER, LIST_HEADER, LexiconFiles, Stamp, read_lines, stamp
from .lexicon_matching import PATTERN_KEY, EntryTable, Layers, Match, Occurrences, key_for
from .spans import Ints
from .text import is_plain_key, key_of, spelled

logger = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass
class _Known:
    """Files as they were when last read or written, and the lists added since."""

    stamps: tuple[Stamp, Stamp]
    journal: list[str]
    lists: list[EntryTable] = field(default_factory=list)


class LexiconStore:
    """Two layers: lists, and over them the corrections. Edits take a lock, and matching takes none."""

    def __init__(self, checks: EntryChecks) -> None:
        self._checks, self._lock = checks, threading.RLock()
        self._layers = Layers(EntryTable(), EntryTable())
        self._journal: list[str] = []  # the lines of the corrections, in order
        self._known: dict[Path, _Known] = {}
        self._replaces_files = False
        self._only: tuple[Collection[str] | None, Collection[str]] = (None, ())
        self._derived: dict[Any, Any] = {}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the lists to `path`, and the corrections beside it, atomically.

        No correction in those files is lost: not one that another program saved meanwhile, nor one of an earlier model
        in that place. This lexicon then has them too. Only `clear` and a replaced lexicon start afresh.
        """
        files = LexiconFiles(path)
        with self._lock, files.lock():
            known = self._known.get(files.lists) if files.lists.exists() else None
            if known is not None:
                self._catch_up(files, known)
            elif self._only[0] is not None:
                raise LexiconError("only a part of this lexicon was read, so it can be saved only where it came from.")
            elif files.lists.exists() and not self._replaces_files:
                self._inherit(files)
            lists = self._list_lines(self._layers.lists) if known is None or known.lists else None
            corrections = self._journal if known is None else _without(self._journal, known.journal)
            files.write(lists, corrections, append=known is not None)
            self._known[files.lists] = _Known((stamp(files.lists), stamp(files.corrections)), self._journal.copy())

    def refresh(self, path: str | os.PathLike[str]) -> None:
        """Take in what other programs have saved to files that this lexicon has read or written."""
        files = LexiconFiles(path)
        known = self._known[files.lists]
        if known.stamps != (stamp(files.lists), stamp(files.corrections)):
            with self._lock:
                self._catch_up(files, self._known[files.lists])

    def revert(self, path: str | os.PathLike[str]) -> None:
        """Drop the corrections that have not been saved to these files."""
        with self._lock:
            self._set_journal(self._known[LexiconFiles(path).lists].journal)

    def clear(self) -> None:
        """Drop the lists and the corrections."""
        with self._lock:
            self._layers, self._known, self._replaces_files = Layers(EntryTable(), EntryTable()), {}, True
            self._set_journal(self._declarations())

    def without_removals(self) -> tuple[str, str] | None:
        """The contents of the two files with no trace of removed words, for publishing, or `None` if they have none."""
        lists, corrections = self._layers.lists.copy(), self._layers.corrections.copy()
        lines = self._layers.corrections.whole_lines
        if not (keys := [key for key in corrections.lines if {REMOVE, RESET} & {parse(n)[1] for n in lines(key)}]):
            return None
        for key in keys:
            lists.lines[key] = "\n".join(entry.line() for entry in self._layers.entries(key))
            del corrections.lines[key]
        files = ([LIST_HEADER, *self._list_lines(lists), ""], [CORRECTIONS_HEADER, *corrections, ""])
        return "\n".join(files[0]), "\n".join(files[1])

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            known = {path: _Known(k.stamps, k.journal, k.lists.copy()) for path, k in self._known.items()}
            copies = {"_layers": Layers(*(table.copy() for table in self._layers)), "_journal": self._journal.copy()}
            return (
                vars(self) | copies | {"_known": known, "_checks": replace(self._checks), "_lock": None, "_derived": {}}
            )

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def _open(self, path: str | os.PathLike[str]) -> Self:
        files = LexiconFiles(path)
        files.lists.stat()  # a missing file is not an empty one
        self._known[files.lists] = _Known((None, None), [])
        self._catch_up(files, self._known[files.lists])
        return self

    def _correct(self, lines: Iterable[str]) -> None:
        for line in lines:
            self._journal.append(line)
            if not _is_declaration(line):
                self._layers.corrections.add(line)
        self._derived = {}

    def _relist(self, new: EntryTable) -> None:
        _merge(self._layers.lists, new)
        for known in self._known.values():
            known.lists.append(new)
        self._derived = {}

    def _set_journal(self, journal: Sequence[str], lists: EntryTable | None = None) -> None:
        corrections = EntryTable()
        for line in journal:
            if not _is_declaration(line):
                corrections.add(line)
        self._layers = Layers(self._layers.lists if lists is None else lists, corrections)
        self._journal, self._derived = list(journal), {}

    def _catch_up(self, files: LexiconFiles, known: _Known) -> None:
        """Read what has changed, and make this lexicon's own edits again on top."""
        stamps, journal, lists = (stamp(files.lists), stamp(files.corrections)), known.journal, None
        if stamps == known.stamps:
            return
        if stamps[1] != known.stamps[1]:
            journal = list(self._read_corrections(files.corrections))
        if stamps[0] != known.stamps[0]:
            lists = self._read_lists(files.lists)
            for new in known.lists:
                _merge(lists, new)
        self._set_journal(journal + _without(self._journal, known.journal), lists)
        known.stamps, known.journal = stamps, journal

    def _inherit(self, files: LexiconFiles) -> None:
        """Take another model's corrections, and whatever in its lists is more than bulk, under this one's own."""
        theirs = list(self._read_corrections(files.corrections))
        chosen = (line for line in self._read_corrections(files.lists) if parse(line)[1] != Strength.BULK)
        types, lists, waiting = [*(self._checks.types or ()), *self._checks.declared], EntryTable(), []
        for line in chosen:
            if _is_declaration(line) or not (self._checks.types is None or spelled(line.split("\t")[1], types)):
                waiting.append(line)
            else:
                lists.add(line)
        _merge(self._layers.lists, lists, new_is_older=True)
        theirs = _without(waiting, theirs) + theirs
        self._set_journal(theirs + _without(self._journal, theirs))

    def _read_corrections(self, path: Path) -> Iterator[str]:
        known: dict[Any, Any] = {}
        for number, line in self._lines(path) if path.exists() else ():
            checked = self._checked_line(path, number, line, True, known)
            yield checked or f"{ANY_WORD}\t{line.split(chr(9))[1].strip()}\t{NEW_TYPE}"

    def _read_lists(self, path: Path) -> EntryTable:
        """Most lines are a new word that is its own key, and then the same as an earlier line. Those need no check."""
        table, known, plain = EntryTable(), dict[Any, Any](), dict[str, str]()
        lines = table.lines
        for number, line in self._lines(path):
            word, _, rest = line.partition("\t")
            if rest in plain and word not in lines and len(word) <= MAX_WORD_LENGTH and is_plain_key(word):
                lines[word] = plain[rest]
            elif (checked := self._checked_line(path, number, line, False, known)) is not None:
                is_new = (key := table.add(checked)) == word and "\n" not in lines[key]
                if is_new and checked.count("\t") == 2:
                    plain[rest] = lines[key]
        return table

    def _lines(self, path: Path) -> Iterator[tuple[int, str]]:
        words, ids = self._only
        return read_lines(path, None if words is None else [*words, ANY_WORD], ids)

    def _checked_line(
        self, path: Path, number: int, line: str, is_correction: bool, known: dict[Any, Any]
    ) -> str | None:
        try:
            return self._checks.line(line, is_correction, known)
        except LexiconError as error:
            raise LexiconError(f"{path}:{number}: {error}") from None

    def _declarations(self) -> list[str]:
        return [f"{ANY_WORD}\t{name}\t{NEW_TYPE}" for name in self._checks.declared]

    def _list_lines(self, lists: EntryTable) -> Iterator[str]:
        """The file of the lists declares its types too, so that it can be read by itself."""
        yield from self._declarations()
        yield from lists


def _merge(lists: EntryTable, new: EntryTable, new_is_older: bool = False) -> None:
    for key, lines in new.lines.items():
        if (old := lists.lines.get(key)) is None:
            for line in new.whole_lines(key):
                lists.add(line)
        elif old != lines:
            sides = [resolve(key, side, None) for side in ((lines, old) if new_is_older else (old, lines))]
            lists.replace(key, map(Entry.line, relisted(*sides)))


def _is_declaration(line: str) -> bool:
    return line.endswith(NEW_TYPE) and line.split("\t")[2] == NEW_TYPE


def _without(lines: Sequence[str], others: Sequence[str]) -> list[str]:
    """Each of `others` takes away the first line that equals it."""
    left, kept = Counter(others), []
    for line in lines:
        left[line] -= 1
        if left[line] < 0:
            kept.append(line)
    return kept


class Lexicon(LexiconStore):
    """Typed words and patterns, with their ids. An edit counts from the next match, also while other threads match.

    Lists lie beneath the corrections, which are what `add`, `force`, `block`, `update` and `remove` make. So a list
    that is added again undoes none of those.

    Args:
        entries: The first list.
        types: The types that entries may have. By default, any.
        entity_types: The types that entries may force or block. By default, all of `types`.
        cased_acronyms: An entry of up to four letters, all capitals, matches its case unless it says otherwise.
    """

    def __init__(
        self,
        entries: Iterable[Any] = (),
        types: Sequence[str] | None = None,
        entity_types: Sequence[str] | None = None,
        cased_acronyms: bool = False,
    ) -> None:
        super().__init__(EntryChecks(types, types if entity_types is None else entity_types, cased_acronyms))
        self.add_list(entries)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        types: Sequence[str] | None = None,
        entity_types: Sequence[str] | None = None,
        cased_acronyms: bool = False,
        only: Collection[Entry] | None = None,
    ) -> Self:
        """Read what `save` wrote. With `only`, read just what it takes to add or remove those entries."""
        lexicon = cls((), types, entity_types, cased_acronyms)
        if only is not None:
            lexicon._only = [part for e in only for part in (e.word, e.name)], [e.id for e in only if e.id]
        return lexicon._open(path)

    @property
    def types(self) -> Sequence[str] | None:
        return self._checks.types

    @property
    def entity_types(self) -> Sequence[str] | None:
        return self._checks.entity_types

    @property
    def rule_types(self) -> list[str]:
        """The types from `add_type`. The model does not know them, so their entries are tagged as rules."""
        return self._checks.rule_types

    @property
    def has_identities(self) -> bool:
        """False if no entry has an id or a name."""
        return any(table.has_identities for table in self._layers)

    def known_type(self, name: str) -> str:
        """The type's own spelling, whatever the case of `name`."""
        return self._checks.known_type(name)

    def add(
        self,
        word: str,
        type: str = UNTYPED,
        strength: Strength | str = Strength.CURATED,
        *,
        id: str = "",
        name: str = "",
        pattern: bool = False,
        match_case: bool | None = None,
        new_type: bool = False,
    ) -> Entry:
        """Add a word under a type, or change its strength there. Its ids and its other types stay."""
        return self.update([(word, type, strength, id, name, pattern, match_case)], new_type)[0]

    def force(self, word: str, type: str, **options: Any) -> Entry:
        """Always tag the word as this type, in place of any other that it was forced as."""
        pattern = options.get("pattern", False)
        before, entry = self.lookup(word, pattern), self.add(word, type, Strength.FORCE, **options)
        for old in set(before).difference(self.lookup(word, pattern)):
            if old.type != entry.type:
                logger.warning("Forcing %s as %s replaced its force as %s.", entry.word, entry.type, old.type)
        return entry

    def block(self, word: str, type: str, **options: Any) -> Entry:
        """Never tag the word as this type. Longer names that contain it are not affected."""
        return self.add(word, type, Strength.BLOCK, **options)

    def update(self, entries: Iterable[Any], new_type: bool = False) -> list[Entry]:
        """Add all the entries or, if one is invalid, none. With `new_type`, an unknown type becomes one of rules."""
        with self._lock:
            checked = self._identified(self._checked(entries, new_type))
            self._correct(map(Entry.line, checked))
        return checked

    def add_list(self, entries: Iterable[Any], new_type: bool = False) -> list[Entry]:
        """Add a whole dictionary, or nothing of it, and return those of its entries that do not take effect.

        A list renews the ids and names of its words. It weakens no entry, and undoes no correction.
        """
        with self._lock:
            checked, table = self._checked(entries, new_type), EntryTable()
            keys = [table.add(entry.line()) for entry in checked]
            contested = table.lines.keys() & (self._layers.lists.lines.keys() | self._layers.corrections.lines.keys())
            self._relist(table)
            now = {key: {e[1:3] for e in visible(self._layers.entries(key))} for key in contested}
        return [entry for key, entry in zip(keys, checked, strict=True) if key in now and entry[1:3] not in now[key]]

    def add_type(self, name: str) -> None:
        """Let entries have a type that the model does not know."""
        with self._lock:
            self._correct(filter(None, [self._checks.declare(name)]))

    def remove(self, word: str, type: str | None = None, pattern: bool = False) -> list[Entry]:
        """Remove a word from one type or from all, and return the entries removed. No list brings them back."""
        with self._lock:
            entries = self.lookup(word, pattern)
            wanted = type if type in (None, *(entry.type for entry in entries)) else self.known_type(str(type))
            removed = [entry for entry in entries if wanted in (None, entry.type)]
            self._correct(dict.fromkeys(entry._replace(id="", name="").line(REMOVE) for entry in removed))
        return removed

    def restorer(self, entries: Iterable[Entry]) -> Callable[[], None]:
        """A function that puts the corrections of these entries' words back as they are now."""
        corrections = self._layers.corrections
        words = {key_for(e.word, e.pattern): Entry(e.word, pattern=e.pattern) for e in entries}
        lines = [line for key, word in words.items() for line in (word.line(RESET), *corrections.whole_lines(key))]

        def restore() -> None:
            with self._lock:
                self._correct(lines)

        return restore

    def replaced_by(self, entries: Iterable[Any]) -> "Lexicon":
        """A lexicon for the same model with only these entries. Saving it replaces the corrections as well."""
        other = Lexicon((), self.types, self.entity_types, self._checks.cased_acronyms)
        other._checks.declared = self._checks.declared
        other.clear()
        other.add_list(entries)
        return other

    def lookup(self, word: str, pattern: bool = False) -> list[Entry]:
        """The entries of a word: one for each of its types and ids."""
        entries = visible(self._layers.entries(key_for(word, pattern)))
        return list(entries if pattern else spelled_as(entries, word))

    def search(self, text: str = "") -> Iterator[Entry]:
        """The entries whose words contain the text, or whose id or name it is, sorted by word and then by type."""
        (lists, corrections), part = self._layers, key_of(text)
        with self._lock:
            keys = sorted(lists.lines.keys() | corrections.lines.keys())
        for key in keys:
            listed, corrected = lists.lines.get(key), corrections.lines.get(key)
            if (has_part := part in key.lower()) or f"\t{text}" in f"{listed}{corrected}":
                entries = visible(resolve(key, listed, corrected))
                yield from entries if has_part else (entry for entry in entries if text in (entry.id, entry.name))

    def find(self, text: str) -> list[Match]:
        """Every occurrence of every entry, overlapping ones too, ordered by start and then by length."""
        return self.occurrences([text]).matches()[0]

    def occurrences(self, texts: Sequence[str]) -> Occurrences:
        """The same for a batch, in arrays. This is many times quicker than a call for each short text."""
        return self._layers.search(texts)

    def scan(self, texts: Sequence[str], types: Sequence[str], found: Occurrences | None = None) -> Ints:
        """What a model reads, in rows: a text's index, a start, an end, an index into `types`, a `Strength.code`.

        Any occurrences that were `found` already take the place of the texts' own.
        """

        @cache
        def index(name: str) -> int:
            known = name if self.types is not None else EntryChecks(types).known_type(name)
            return types.index(known) if known in types else -1

        return (self.occurrences(texts) if found is None else found).rows(index)

    def derived(self, function: Callable[[Self], T]) -> T:
        """`function(self)`, which is kept until the next edit."""
        kept = self._derived
        if function not in kept:
            kept[function] = function(self)
        result: T = kept[function]
        return result

    def digest(self) -> str:
        """It is the same for the same lists and corrections."""
        with self._lock:
            return hashlib.sha256("\n".join([*self._layers.lists, "", *self._journal]).encode()).hexdigest()

    def fingerprint(self, text: str) -> str:
        """A model tags a text alike with all lexicons that give it the same fingerprint."""
        found, rules = self.occurrences([text]), self.rule_types
        return repr([(a, b, e.line(), e.type in rules) for _, a, b, n in found.listed() for e in found.senses[n]])

    def differing_keys(self, other: "Lexicon") -> set[str] | None:
        """Only texts whose `key_of` contains one can differ in their fingerprints. With `None`, any text can."""
        tables = ((own.lines, theirs.lines) for own, theirs in zip(self._layers, other._layers, strict=True))
        keys = {key for own, theirs in tables if own != theirs for key, _ in own.items() ^ theirs.items()}
        return None if self.rule_types != other.rule_types or any(k.startswith(PATTERN_KEY) for k in keys) else keys

    def __contains__(self, word: str) -> bool:
        return bool(self.lookup(word))

    def __iter__(self) -> Iterator[Entry]:
        return self.search()

    def __len__(self) -> int:
        with self._lock:
            lists, corrections = self._layers
            others = {key for key, lines in lists.lines.items() if "\n" in lines}.union(corrections.lines)
            plain = len(lists.lines) - sum(key in lists.lines for key in others)
            return plain + sum(len(visible(self._layers.entries(key))) for key in others)

    def __repr__(self) -> str:
        return f"<Lexicon of {len(self):,} entries>"

    def _checked(self, entries: Iterable[Any], new_type: bool) -> list[Entry]:
        if not new_type:
            return self._checks.entries(entries)
        given, trial = [Entry(*entry) for entry in entries], replace(self._checks)
        names = [name for name in dict.fromkeys(entry.type for entry in given) if trial.declare(name)]
        checked = trial.entries(given)
        for name in names:
            self.add_type(name)
        return checked

    def _identified(self, entries: list[Entry]) -> list[Entry]:
        """An alias that is given with only an id or only a standard name gets the other from the lexicon."""
        wanted = {entry.id for entry in entries if entry.id and not entry.name}
        names: dict[tuple[str, str], str] = {}
        for key, lines in (item for table in self._layers if wanted for item in table.lines.items()):
            if not wanted.isdisjoint(lines.replace("\n", "\t").split("\t")):
                known = (entry for entry in self._layers.entries(key) if entry.name or not entry.pattern)
                names = {(entry.type, entry.id): entry.name or entry.word for entry in known if entry.id} | names

        def completed(entry: Entry) -> Entry:
            if entry.name and not entry.id:
                ids = {other.id for other in self.lookup(entry.name) if other.type == entry.type}
                return entry._replace(id=ids.pop()) if len(ids) == 1 else entry
            return entry._replace(name=entry.name or names.get((entry.type, entry.id), ""))

        return list(map(completed, entries))
