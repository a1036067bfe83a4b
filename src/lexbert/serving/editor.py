"""The lexicon of a running server. An edit is on disk before it is acknowledged, and can be undone."""

import copy
import logging
import secrets
import threading
from collections import deque
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from ..dictionaries.edits import Edit, add_list, compared
from ..errors import InputError
from ..lexicon import Lexicon
from ..lexicon_entries import Entry, LexiconError, Strength
from ..lexicon_files import LEXICON_FILE, LexiconFiles, stamp
from ..loading import save_lexicon
from ..tagging import Reader

logger = logging.getLogger(__name__)

UNDO_STEPS = 100


class TokenError(InputError):
    """The token is missing or wrong."""


class Change(NamedTuple):
    """Entries to add, in the place of those to remove."""

    add: tuple[Entry, ...] = ()
    remove: tuple[Entry, ...] = ()
    new_type: bool = False

    def apply(self, lexicon: Lexicon) -> list[Entry]:
        for old in self.remove:
            removed = lexicon.remove(old.word, old.type, old.pattern)
            lexicon.update(entry for entry in removed if entry.id != old.id)  # the word's other ids stay
        return lexicon.update(self.add, self.new_type)


class _Step(NamedTuple):
    change: Change
    restore: Callable[[], None]


class Editor:
    """All clients share the lexicon and its history. A model of the Hub has no `folder`, and takes no edits."""

    def __init__(self, tokenizer: Reader, folder: Path | None, token: str | None) -> None:
        self.lexicon = tokenizer.lexicon
        self.undone: Change | None = None  # until the next edit
        self.takes_evidence = tokenizer.marking != "none"
        self._file, self._token = folder and folder / LEXICON_FILE, token
        self._history: deque[_Step] = deque(maxlen=UNDO_STEPS)
        self._lock = threading.RLock()
        self._last_problem = ""

    @property
    def types(self) -> list[str]:
        """Those that entities can have."""
        return [*(self.lexicon.entity_types or ()), *self.lexicon.rule_types]

    @property
    def last(self) -> Change | None:
        """What `undo` would take back."""
        return next((step.change for step in reversed(self._history.copy())), None)

    def authorize(self, token: str | None) -> None:
        given = (token or "").strip().encode(errors="replace")
        if self._token is not None and not secrets.compare_digest(given, self._token.encode()):
            raise TokenError("This needs the server's token, which it printed when it started.")

    def refresh(self) -> None:
        """Take in other programs' edits. While a file is damaged or gone, the server keeps what it had."""
        try:
            if self._file is not None:
                self.lexicon.refresh(self._file)
        except (LexiconError, OSError) as error:
            if self._last_problem != str(error):
                logger.warning("The lexicon stays as it was, since its file cannot be read: %s", error)
            self._last_problem = str(error)

    def stamp(self) -> str:
        """What tells the lexicon's files from their earlier states, without reading them."""
        files = self._file and LexiconFiles(self._file)
        return repr(files and (stamp(files.lists), stamp(files.corrections)))

    def snapshot(self) -> Lexicon:
        """A copy that no edit changes. It is the same object until the next one."""
        with self._lock:
            self.refresh()
            return self.lexicon.derived(copy.copy)

    def change(self, change: Change) -> Edit:
        """Make all of the change or, if an entry is invalid, none."""
        self._check_evidence(change)
        return self._edit(change, lambda: change.apply(self.lexicon))

    def trial(self, change: Change) -> tuple[Lexicon, Lexicon]:
        """The lexicon as it is, and as it would be."""
        self._check_evidence(change)
        before = self.snapshot()
        return before, _changed(before, change)

    def remove(self, word: str, entry_type: str | None = None, pattern: bool = False) -> Edit:
        def remove() -> list[Entry]:
            if removed := self.lexicon.remove(word, entry_type, pattern):
                return removed
            raise InputError(f"The lexicon does not have {word!r}" + (f" as {entry_type}." if entry_type else "."))

        return self._edit(Change(remove=(Entry(word, entry_type or "", pattern=pattern),)), remove)._replace(
            replaced=[]
        )

    def add_list(self, entries: Sequence[Entry], new_type: bool, dry_run: bool) -> list[Entry]:
        """The entries that take effect. A list lies beneath the edits, and is not one that can be undone."""
        self._check_evidence(Change(tuple(entries), new_type=new_type))
        with self._lock:
            added, _ = add_list(trial := copy.copy(self.snapshot()), entries, new_type, restore=False)
            if not dry_run:
                self._save(trial)
                self.refresh()
            return added

    def undo(self) -> list[Entry]:
        """Take back the last edit, and return the entries of its words."""
        with self._lock:
            if not self._history:
                raise InputError("There is no edit to undo.")
            self._history[-1].restore()
            self._save(self.lexicon)
            self.undone = self._history.pop().change
            return self._entries(self.undone)

    def search(self, text: str, limit: int, offset: int = 0) -> list[Entry]:
        """The entries of the word itself, then those that contain it."""
        self.refresh()
        exact = self.lexicon.lookup(text)
        others = (entry for entry in self.lexicon.search(text.strip()) if entry not in exact)
        return list(islice(chain(exact, others), offset, offset + limit))

    def _check_evidence(self, change: Change) -> None:
        types = {entry.type for entry in change.add if entry.strength in (Strength.BULK, Strength.CURATED)}
        if not (self.takes_evidence or change.new_type) and types.difference(self.lexicon.rule_types):
            raise InputError("This model takes no evidence from the lexicon. Force or block the word instead.")

    def _entries(self, change: Change) -> list[Entry]:
        words = dict.fromkeys((entry.word, entry.pattern) for entry in (*change.remove, *change.add))
        return [entry for word in words for entry in self.lexicon.lookup(*word)]

    def _edit(self, change: Change, make: Callable[[], list[Entry]]) -> Edit:
        with self._lock:
            file, entries = self._writable_file(), [*change.remove, *change.add]
            self.refresh()
            before, restore = self._entries(change), self.lexicon.restorer(entries)
            try:
                edit = compared(self.lexicon, entries, make)
            except LexiconError:  # the removals of a change come before its additions are checked
                self.lexicon.revert(file)
                raise
            self._save(self.lexicon)
            if self._entries(change) != before:  # or the first undo of a repeated edit would seem to do nothing
                self._history.append(_Step(change._replace(add=tuple(edit.entries)) if change.add else change, restore))
                self.undone = None
            return edit

    def _writable_file(self) -> Path:
        if self._file is None:
            raise InputError("Edits of a Hub model could not be kept. Serve a copy: hf download MODEL --local-dir DIR")
        return self._file

    def _save(self, lexicon: Lexicon) -> None:
        file = self._writable_file()
        try:
            save_lexicon(lexicon, file.parent)
        except (LexiconError, OSError) as error:
            lexicon.revert(file)
            raise InputError(f"The edit was not made, since the lexicon cannot be saved: {error}") from error


@lru_cache(maxsize=1)  # a preview asks for each of its parts
def _changed(lexicon: Lexicon, change: Change) -> Lexicon:
    change.apply(changed := copy.copy(lexicon))
    return changed
