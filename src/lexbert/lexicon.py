"""The editable dictionary, which stays in step with files that other programs edit too."""

import copy
import hashlib
import logging
import os
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, Self, TypeVar

from .cues import CUES_TABLE, SWITCH, built_in_cues, cue_entry, switch_entry
from .lexicon_entries import PATTERN_KEY, UNTYPED, Entry, EntryChecks, LexiconError, Strength, spelled_as, visible
from .lexicon_files import FORMAT_VERSION, LexiconFiles, Stamp, Summary, corrections_lines, digest_of, tables_lines
from .lexicon_matching import Match, Matcher, Occurrences
from .lexicon_tables import (
    LISTS,
    Contents,
    Editing,
    Patch,
    Table,
    cleared,
    edited,
    restored,
    with_list,
    with_rejections,
    with_table,
    with_types,
    without_aliases,
    without_removed,
)
from .spans import Ints
from .text import key_of, spelled

logger = logging.getLogger(__name__)

T = TypeVar("T")
Change = Callable[[Contents], Patch]


@dataclass
class _Saved:
    """Files as they were when last read or written, and this lexicon's changes since."""

    stamps: tuple[Stamp, Stamp]
    contents: Contents
    changes: list[Change] = field(default_factory=list)
    summary: Summary | None = None  # of the last of those


class LexiconStore:
    """A lexicon's contents, and saving them. Edits take a lock, and matching takes none."""

    def __init__(self, checks: EntryChecks) -> None:
        self._model_checks, self._lock = checks, threading.RLock()
        self._matcher, self._derived = Matcher(Contents()), dict[Any, Any]()
        self._saved: dict[Path, _Saved] = {}
        self._lifted: set[str] = set()  # as `History.lifted`
        self._replaces_files = False
        self._only: Collection[Entry] | None = None
        self._companions: dict[Any, Any] = {}
        self.linker_json = ""  # what `linker.Linkers` has learned from these contents, or from earlier ones

    @property
    def contents(self) -> Contents:
        """The tables and the corrections, for reading."""
        return self._matcher.contents

    @property
    def edition(self) -> object:
        """It stays the same object until the next edit."""
        return self._matcher

    @property
    def _checks(self) -> EntryChecks:
        return replace(self._model_checks, declared=self.contents.new_types)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the tables to `path`, and the corrections beside it. Each save is a single step for `undo`.

        No correction in those files is lost: not one that another program saved meanwhile, nor one of an earlier model
        in that place. This lexicon then has them too. Only after `clear` does it start afresh.
        """
        files = LexiconFiles(path)
        with self._lock, files.lock():
            self._save(files)
            files.write_linker(self.linker_json)

    def refresh(self, path: str | os.PathLike[str]) -> None:
        """Take in what other programs have saved to `path`, which this lexicon has read or written."""
        files = LexiconFiles(path)
        if self._saved[files.tables].stamps != files.stamps():
            with self._lock:
                self._catch_up(files, self._saved[files.tables])

    def revert(self, path: str | os.PathLike[str]) -> None:
        """Drop the changes that have not been saved to `path`."""
        with self._lock:
            saved = self._saved[LexiconFiles(path).tables]
            saved.changes, saved.summary = [], None
            self._use(saved.contents.copy())

    def undo(self, path: str | os.PathLike[str]) -> Summary:
        """Take back the last change to the lexicon at `path`, whichever program saved it, and return what it was."""
        files = LexiconFiles(path)
        with self._lock, files.lock():
            self._catch_up(files, saved := self._saved[files.tables])
            if saved.changes:
                self._save(files)
            if (summary := files.history.last()) is None:
                raise LexiconError("there is no change to undo.", code="nothing_to_undo")
            patch = files.history.undoing(self.contents)
            self._make(partial(_given, patch), summary)
            self._write(files, with_tables=patch.tables is not None)
            files.history.drop_last()
        return summary

    def clear(self) -> None:
        """Drop all tables and corrections. Saving then replaces the corrections in the folder as well."""
        self._make(cleared, Summary("clear"))
        self._replaces_files = True

    def texts_to_publish(self) -> tuple[str, str]:
        """The text of the two files, with no trace of removed words."""
        with self._lock:
            contents = without_removed(self.contents.copy())
        return "\n".join([*tables_lines(contents), ""]), "\n".join([*corrections_lines(contents), ""])

    def __copy__(self) -> Self:
        other = object.__new__(type(self))
        other.__setstate__(self.__getstate__())
        other._matcher = Matcher(other.contents, self._matcher)
        return other

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            saved = {path: replace(own, changes=own.changes.copy()) for path, own in self._saved.items()}
            copies = {"_matcher": self.contents.copy(), "_saved": saved, "_lifted": sorted(self._lifted)}
            return vars(self) | copies | {"_lock": None, "_derived": {}, "_companions": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(
            state, _lock=threading.RLock(), _matcher=Matcher(state["_matcher"]), _lifted=set(state["_lifted"])
        )

    def _open(self, path: str | os.PathLike[str], only: Collection[Entry] | None) -> Self:
        files = LexiconFiles(path)
        self._only = only if files.format == FORMAT_VERSION else None  # an earlier format is rewritten whole
        self._saved[files.tables] = saved = _Saved((None, None), Contents())
        self._catch_up(files, saved)
        self.linker_json = files.read_linker() if only is None else ""
        return self

    def _use(self, contents: Contents) -> None:
        self._matcher, self._derived = Matcher(contents, self._matcher), {}

    def _make(self, change: Change, summary: Summary) -> None:
        with self._lock:
            self.contents.apply(change(self.contents))
            self._use(self.contents)
            for saved in self._saved.values():
                saved.changes.append(change)
                saved.summary = summary

    def _catch_up(self, files: LexiconFiles, saved: _Saved) -> None:
        """Read what has changed, and make this lexicon's own changes again on top."""
        if (stamps := files.stamps()) == saved.stamps:
            return
        is_same = stamps[0] == saved.stamps[0] and files.format > 1
        stored = files.read(self._model_checks, saved.contents if is_same else None, self._only)
        contents = stored.copy()
        for change in saved.changes:
            contents.apply(change(contents))
        for other in (other for other in self._saved.values() if other is not saved):
            keys = saved.contents.corrections | stored.corrections
            theirs = {
                k: lines
                for k in keys
                if (lines := stored.corrections.get(k, "")) != saved.contents.corrections.get(k, "")
            }
            other.changes.append(partial(_given, Patch(theirs)))
        saved.stamps, saved.contents = stamps, stored
        self._lifted |= files.history.lifted()
        self._use(contents)

    def _save(self, files: LexiconFiles) -> None:
        if (saved := self._saved.get(files.tables)) is None or not files.tables.exists():
            self._take_over(files)
            return
        self._catch_up(files, saved)
        has_step = saved.summary is not None and files.history.record(saved.contents, self.contents, saved.summary)
        try:
            self._write(files, self.contents.tables is not saved.contents.tables or files.format < FORMAT_VERSION)
        except OSError:
            if has_step and files.stamps() == saved.stamps:
                files.history.drop_last()
            raise

    def _take_over(self, files: LexiconFiles) -> None:
        """Save where another model may have been. Its corrections stay, under this one's, and its tables go."""
        if self._only is not None:
            raise LexiconError("only a part of this lexicon was read, so it can be saved only where it came from.")
        if files.tables.exists() and not self._replaces_files:
            self._make(
                partial(_inherited, files.read(EntryChecks(), None, None), self._lifted_digests()), Summary("add")
            )
        self._write(files, with_tables=True, is_new=True)

    def _write(self, files: LexiconFiles, with_tables: bool, is_new: bool = False) -> None:
        files.write(self.contents, with_tables)
        self._saved[files.tables] = _Saved(files.stamps(), self.contents.copy())
        if is_new:
            files.history.clear()
        files.history.keep_lifted(self._lifted_digests())

    def _lifted_digests(self) -> set[str]:
        corrections = self.contents.corrections
        lifted = self._lifted.union(digest_of(key) for key, lines in corrections.items() if not lines)
        return lifted and lifted.difference(digest_of(key) for key, lines in corrections.items() if lines)


def _given(patch: Patch, _: Contents) -> Patch:
    return patch


def _inherited(theirs: Contents, lifted: set[str], ours: Contents) -> Patch:
    """Another lexicon's corrections, for the words and types that this one has not decided on itself."""
    editing, types = Editing(ours), set[str]()
    for key in (key for key in theirs.corrections if digest_of(key) not in lifted):
        own = ours.corrections_of(key)
        kept = [c for c in theirs.corrections_of(key) if not any(c.entry.is_same(entry) for entry, _ in own)]
        editing.set(key, kept)
        for correction in own:
            editing.record(*correction)
        types.update(entry.type for entry, _ in kept)
    return editing.patch()._replace(new_types=with_types(ours, [n for n in theirs.new_types if n in types]).new_types)


class Lexicon(LexiconStore):
    """Typed words and patterns, with their ids. An edit counts from the next match, also while other threads match.

    It holds tables, which are loaded whole, and over them the corrections that `add`, `force`, `block`, `update` and
    `remove` make. So a new version of a table undoes none of those.

    Args:
        entries: A first list, as for `add_list`.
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
        """Read what `save` wrote.

        Args:
            path: The file of the tables, which in a model's folder is `lexicon.txt`.
            types, entity_types, cased_acronyms: As for `Lexicon`.
            only: Read just what it takes to add or remove these entries, which is quicker for a large lexicon.
        """
        return cls((), types, entity_types, cased_acronyms)._open(path, only)

    @property
    def types(self) -> Sequence[str] | None:
        return self._model_checks.types

    @property
    def entity_types(self) -> Sequence[str] | None:
        return self._model_checks.entity_types

    @property
    def rule_types(self) -> list[str]:
        """The new types. The model was not trained on them, so every match of their entries is tagged."""
        return self._checks.rule_types

    @property
    def tagged_types(self) -> list[str]:
        """All that entities can have: the model's, and then the new ones."""
        return [*(self.entity_types or ()), *self.rule_types]

    @property
    def tables(self) -> Mapping[str, Table]:
        """By name, in the order in which they were first loaded. Iterating over one gives its entries."""
        return self.contents.tables

    @property
    def cue_types(self) -> list[str]:
        """The types whose entities get their context."""
        return self.derived(_cue_types)

    @property
    def has_identities(self) -> bool:
        """False if no entry has an id or a name."""
        return self.derived(_has_identities)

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
        """Add a word, or change its strength under a type. Its ids and its other types stay.

        Args:
            word: The spelling.
            type: One of the model's types, in any letter case.
            strength: `"bulk"`, `"curated"`, `"force"` or `"block"`.
            id: The concept that it is an alias of. It takes that concept's name.
            name: The concept's standard name, or any of its spellings. It takes that concept's id.
            pattern: `word` is a regular expression.
            match_case: Match only this letter case. By default, only acronyms in English do.
            new_type: Allow a type that the model lacks. Its entries are tagged wherever they match.

        Returns:
            The entry as it now stands.
        """
        return self.update([(word, type, strength, id, name, pattern, match_case)], new_type)[0]

    def force(self, word: str, type: str, **options: Any) -> Entry:
        """Always tag the word as this type, in place of any other that it was forced as. The arguments are `add`'s."""
        pattern = options.get("pattern", False)
        before, entry = self.lookup(word, pattern), self.add(word, type, Strength.FORCE, **options)
        for old in set(before).difference(self.lookup(word, pattern)):
            if old.type != entry.type:
                logger.warning("Forcing %s as %s replaced its force as %s.", entry.word, entry.type, old.type)
        return entry

    def block(self, word: str, type: str, **options: Any) -> Entry:
        """Never tag the word as this type. Longer names that contain it stay. The arguments are `add`'s."""
        return self.add(word, type, Strength.BLOCK, **options)

    def update(self, entries: Iterable[Any], new_type: bool = False, remove: Sequence[Entry] = ()) -> list[Entry]:
        """Make several corrections at once or, if one is invalid, none.

        Args:
            entries: `Entry`s, or tuples of their first fields.
            new_type: As for `add`.
            remove: Entries that these take the place of.

        Returns:
            The entries as they now stand.
        """
        with self._lock:
            checked = self._checked(entries, new_type)
            if changed := checked or remove:
                summary = Summary("add" if checked else "remove", changed[0].line(), len(changed))
                self._make(partial(edited, add=checked, remove=remove), summary)
            return list(map(self._as_it_stands, checked))

    def remove(self, word: str, type: str | None = None, pattern: bool = False) -> list[Entry]:
        """Remove a word, so that no table brings it back. If it is blocked, only the block is removed.

        Args:
            word: The spelling.
            type: By default, all its types.
            pattern: `word` is a regular expression.

        Returns:
            The entries that were removed.
        """
        with self._lock:
            removed = self.entries_to_remove(word, type, pattern)
            self.update((), remove=list(dict.fromkeys(entry.without_concept() for entry in removed)))
        return removed

    def declare_types(self, *names: str) -> None:
        """Allow these types, as `new_type` does."""
        with self._lock:
            self._declare(names)

    def use_cues(self, *types: str) -> None:
        """Give the entities of these types their `context`, from the built-in cues and from any that are added."""
        with self._lock:
            tagged = None if self.entity_types is None else [*self.entity_types, *self.rule_types]
            names = [spelled(name, tagged or ()) or name for name in types]
            if unknown := [name for name in names if tagged is not None and name not in tagged]:
                raise LexiconError(
                    f"this model does not tag {unknown[0]}. Use any of: {', '.join(tagged or ())}.",
                    code="unknown_type",
                    type=unknown[0],
                    types=tagged,
                )
            self._load_cues([*self.cue_types, *names])

    def stop_using_cues(self, *types: str) -> None:
        with self._lock:
            self._load_cues(set(self.cue_types).difference(map(self.known_type, types)))

    def _load_cues(self, types: Iterable[str]) -> None:
        if switches := list(map(switch_entry, types)):
            self.load_table(CUES_TABLE, [*switches, *built_in_cues()])
        elif CUES_TABLE in self.tables:
            self.remove_table(CUES_TABLE)

    def add_cue(self, word: str, kind: str, direction: str | None = None, pattern: bool = False) -> Entry:
        """Add a cue, in place of any that the word was.

        Args:
            word: Its spelling.
            kind: `"denied"`, `"uncertain"`, `"other"` or one of your own. Or `"end"`, which ends the scope of other
                cues, or `"pseudo"`, for words that only look like a cue.
            direction: `"forwards"`, `"backwards"`, `"both"`, or `"next"` for only the entity right after it. By
                default, it reaches where it did before, or else forwards.
            pattern: `word` is a regular expression.
        """
        with self._lock:
            earlier = [entry for entry in self.lookup(word, pattern) if entry.is_cue]
            directions = {entry.type.rpartition(":")[2] for entry in earlier} or {"forwards"}
            cue = cue_entry(word, kind, direction or ("both" if len(directions) > 1 else directions.pop()), pattern)
            others = [entry for entry in earlier if entry.type != cue.type]
            return self.update([cue], remove=others)[0]

    def reject(self, word: str, type: str = UNTYPED, *, id: str = "", name: str = "") -> None:
        """Say that the linker's guess for a word is wrong. It never makes that guess again, and learns from it.

        Args:
            word: The spelling, which is still tagged as before.
            type: Its type.
            id, name: The concept that it does not mean. With neither, it means none that the tables have.
        """
        self.reject_all([Entry(word, type, id=id, name=name)])

    def reject_all(self, entries: Iterable[Entry]) -> None:
        """`reject` for each of the entries or, if one is invalid, for none."""
        with self._lock:
            checked = list(map(self.contents.with_concept, self._checked(entries, new_type=False)))
            for entry in checked:
                listed = (e for e in self.lookup(entry.word) if e.type == entry.type and (e.id or e.name))
                if own := next((e for e in listed if (entry.id or entry.name) in ("", e.id, e.name)), None):
                    raise LexiconError(
                        f"{entry.word} is listed as {own.id or own.name}, which is no guess. Remove it.",
                        code="not_a_guess",
                        word=entry.word,
                    )
            if checked:
                summary = Summary("reject", checked[0].line(), len(checked))
                self._make(partial(with_rejections, entries=checked), summary)

    def entries_to_remove(self, word: str, type: str | None, pattern: bool) -> list[Entry]:
        """What `remove` would return."""
        entries = self.lookup(word, pattern)
        wanted = type if type in (None, *(entry.type for entry in entries)) else self.known_type(str(type))
        return [entry for entry in entries if wanted in (None, entry.type)]

    def lift_aliases(self, aliases: Sequence[Entry]) -> None:
        """Take back these corrections, from `contents.aliases()`, so that their words are as the tables have them."""
        if aliases:
            self._make(partial(without_aliases, aliases=aliases), Summary("remove", aliases[0].line(), len(aliases)))

    def restore(self, entries: Sequence[Entry]) -> None:
        """Take back the removal of these entries' words, so that they are as the tables have them."""
        if entries:
            self._make(partial(restored, entries=entries), Summary("add", entries[0].line(), len(entries)))

    def load_table(self, name: str, entries: Iterable[Any], new_type: bool = False) -> None:
        """Load a table whole, in place of any of that name. Aliases follow the concepts that it renames or re-codes.

        Args:
            name: Its name, such as that of its file.
            entries: `Entry`s, or tuples of their first fields. If one is invalid, nothing changes.
            new_type: As for `add`.
        """
        if not (name := " ".join(name.split())) or not name.isprintable():
            raise LexiconError(f"a table needs a name of visible characters, unlike {name!r}.", code="bad_table_name")
        with self._lock:
            table = Table.of(self._checked(entries, new_type))
            self._make(partial(with_table, name=name, table=table), Summary("load table", name, len(table)))

    def remove_table(self, name: str) -> None:
        """Take out the table of this name. Aliases of its concepts keep their standard name, and lose their id."""
        with self._lock:
            if name not in self.tables:
                raise LexiconError(
                    f"there is no table {name!r}. The tables are: {', '.join(self.tables) or 'none'}.",
                    code="no_table",
                    table=name,
                )
            self._make(
                partial(with_table, name=name, table=None), Summary("remove table", name, len(self.tables[name]))
            )

    def add_list(self, entries: Iterable[Any], new_type: bool = False) -> None:
        """Add entries to the table named `lists`. They replace their words' ids and names, and lower no strength.

        Args:
            entries: `Entry`s, or tuples of their first fields. If one is invalid, nothing changes.
            new_type: As for `add`.
        """
        with self._lock:
            if checked := self._checked(entries, new_type):
                self._make(partial(with_list, added=Table.of(checked)), Summary("load table", LISTS, len(checked)))

    def replaced_by(self, entries: Iterable[Any]) -> Self:
        """A lexicon for the same model with only these entries. Saving it replaces the corrections as well."""
        other = copy.copy(self)
        other.clear()
        other.add_list(entries)
        return other

    def lookup(self, word: str, pattern: bool = False) -> list[Entry]:
        """The entries of a word, or with `pattern` of a regular expression: one for each of its types and ids."""
        entries = visible(self._matcher.entries(Entry(word, pattern=pattern).key))
        return list(entries if pattern else spelled_as(entries, word))

    def search(self, text: str = "") -> Iterator[Entry]:
        """The entries whose words contain `text`, whose ids start with it, or whose name it is, sorted by word."""
        with self._lock:
            contents, part, folded = self.contents.copy(), key_of(text), text.casefold()
        stored = [*(table.spellings for table in contents.tables.values()), contents.corrections]
        concepts = (c for table in contents.tables.values() for c in table.concepts) if text else ()
        cells = {f"\t{cell.casefold()}" for cell in (text, *(c.id for c in concepts if c.name == text)) if cell}
        named = {key for cell in cells for own in stored for key, lines in own.items() if cell in lines.casefold()}
        for key in sorted(set().union(*stored)):
            if part in key.lower():
                yield from visible(contents.entries(key))
            elif key in named:
                entries = visible(contents.entries(key))
                yield from (entry for entry in entries if entry.id.casefold().startswith(folded) or entry.name == text)

    def find(self, text: str) -> list[Match]:
        """Every occurrence of every entry in `text`, overlapping ones too, ordered by start and then by length."""
        return self.occurrences([text]).matches()[0]

    def occurrences(self, texts: Sequence[str]) -> Occurrences:
        """`find` for a batch of texts, in arrays. This is many times quicker than a call for each short text."""
        return self._matcher.search(texts)

    def scan(self, texts: Sequence[str], types: Sequence[str], found: Occurrences | None = None) -> Ints:
        """The matches as a model reads them, in rows: a text's index, a start, an end, a type and an `Entry.code`.

        Args:
            texts: The texts.
            types: The model's lexicon types. A row has an index into these, and matches of other types are left out.
            found: Occurrences to use in place of those in the texts.
        """

        @cache
        def index(name: str) -> int:
            known = name if self.types is not None else EntryChecks(types).known_type(name)
            return types.index(known) if known in types else -1

        return (self.occurrences(texts) if found is None else found).rows(index)

    def derived(self, function: Callable[[Self], T]) -> T:
        """`function(self)`, which is cached until the next edit."""
        kept = self._derived
        if function not in kept:
            kept[function] = function(self)
        result: T = kept[function]
        return result

    def companion(self, make: Callable[[Self], T]) -> T:
        """`make(self)`, which is kept through edits. A copy of the lexicon makes its own."""
        with self._lock:
            if make not in self._companions:
                self._companions[make] = make(self)
            result: T = self._companions[make]
            return result

    def digest(self) -> str:
        """A hash of the tables and the corrections."""
        with self._lock:
            lines = chain(tables_lines(self.contents), corrections_lines(self.contents))
            return hashlib.sha256("\n".join(lines).encode()).hexdigest()

    def fingerprints(self, texts: Sequence[str]) -> list[str]:
        """A model tags a text alike with all lexicons that give it the same fingerprint."""
        found, rules, matches = self.occurrences(texts), self.rule_types, [list[object]() for _ in texts]
        for text, start, end, group in found.listed():
            matches[text] += [
                (start, end, e.line(), e.code, e.type in rules, *self.cue_types * e.is_cue)
                for e in found.entry_groups[group]
            ]
        return list(map(repr, matches))

    def differing_keys(self, other: "Lexicon") -> set[str] | None:
        """Only texts whose `key_of` contains one of these can differ in fingerprint. With `None`, any text can."""
        own, theirs = self.contents, other.contents
        keys = {key for key, _ in own.corrections.items() ^ theirs.corrections.items()}
        # An alias that has only a standard name takes its id from another word's entry.
        keys.update(alias.key for alias in own.aliases() if not alias.id and key_of(alias.name) in keys)
        has_bare_names = any(table.has_bare_names for table in own.tables.values())
        changes_an_id = any(e.id for key in keys for side in (own, theirs) for e in side.entries(key))
        is_local = (
            own.tables is theirs.tables
            and self.rule_types == other.rule_types
            and not (has_bare_names and changes_an_id)
        )
        return keys if is_local and not any(key.startswith(PATTERN_KEY) for key in keys) else None

    def __contains__(self, word: str) -> bool:
        return bool(self.lookup(word))

    def __iter__(self) -> Iterator[Entry]:
        return self.search()

    def __len__(self) -> int:
        with self._lock:
            seen, others = set[str](), set(self.contents.corrections)
            for table in self.tables.values():
                others.update(key for key, lines in table.spellings.items() if "\n" in lines or key in seen)
                seen.update(table.spellings)
            return len(seen - others) + sum(len(visible(self.contents.entries(key))) for key in others)

    def __repr__(self) -> str:
        return f"<Lexicon of {len(self):,} entries>"

    def _checked(self, entries: Iterable[Any], new_type: bool) -> list[Entry]:
        checks, given = self._checks, list(entries)
        if new_type:
            checks.declare(Entry(*entry).type for entry in given)
        checked = checks.entries(given)
        self._declare(checks.declared)
        return checked

    def _declare(self, names: Iterable[str]) -> None:
        (checks := self._checks).declare(names)
        if checks.declared != self.contents.new_types:
            self._make(partial(with_types, names=checks.declared), Summary("add type", checks.declared[-1]))

    def _as_it_stands(self, edit: Entry) -> Entry:
        own = [e for e in self.lookup(edit.word, edit.pattern) if e.is_same(edit) and edit.id in ("", e.id)]
        return Entry(edit.word, *own[0][1:]) if len(own) == 1 else self.contents.with_concept(edit)


def _has_identities(lexicon: Lexicon) -> bool:
    in_tables = any(table.names or table.has_bare_names for table in lexicon.tables.values())
    return in_tables or any(lexicon.contents.aliases())


def _cue_types(lexicon: Lexicon) -> list[str]:
    table = lexicon.tables.get(CUES_TABLE, Table())
    return [entry.word[1:] for entry in table if entry.type == SWITCH] if SWITCH in table.types else []
