"""The lexicon of a running server. An edit is on disk before it is acknowledged, and can be undone."""

import copy
import logging
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from ..dictionaries.edits import Edit, compared
from ..dictionaries.revisions import Revision, load_table, remove_table
from ..errors import InputError
from ..hub.standalone import keep_linker, save_lexicon
from ..lexicon import Lexicon
from ..lexicon_entries import Entry, LexiconError, Strength, visible
from ..lexicon_files import LEXICON_FILE, LexiconFiles, Summary
from ..linker import Linkers
from ..tagging import Reader

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Change(NamedTuple):
    """Entries to add, in the place of those to remove."""

    add: tuple[Entry, ...] = ()
    remove: tuple[Entry, ...] = ()
    new_type: bool = False

    def apply(self, lexicon: Lexicon) -> list[Entry]:
        return lexicon.update(self.add, self.new_type, self.remove)


class Trial(NamedTuple):
    """The lexicon as it is, and as a change would leave it."""

    before: Lexicon
    after: Lexicon


class Editor:
    """All clients share the lexicon and its history. A model of the Hub has no `folder`, and takes no edits."""

    def __init__(self, tokenizer: Reader, folder: Path | None) -> None:
        self._undone: tuple[Summary | None, str] = (None, "")  # with the stamp of the files after that
        self._file = folder and folder / LEXICON_FILE
        self._last_problem = ""
        self._trial: Trial | None = None
        self.lock = threading.RLock()  # whoever holds it knows that no edit is made
        self.use(tokenizer)

    def use(self, tokenizer: Reader) -> None:
        """Edit this tokenizer's lexicon from now on. It was read from the same files."""
        self.lexicon, self.takes_evidence = tokenizer.lexicon, tokenizer.marking != "none"
        Linkers.of(self.lexicon).update_in_background(self._keep_linker)

    @property
    def types(self) -> list[str]:
        return self.lexicon.tagged_types

    @property
    def last(self) -> Summary | None:
        """What `undo` would take back."""
        return None if self._file is None else LexiconFiles(self._file).history.last()

    @property
    def undone(self) -> Summary | None:
        """What `undo` took back, until the next change."""
        return self._undone[0] if self._undone[1] == self.stamp() else None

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
        return repr(self._file and LexiconFiles(self._file).stamps())

    def snapshot(self) -> Lexicon:
        """A copy that no edit changes. It is the same object until the next one."""
        with self.lock:
            self.refresh()
            return self.lexicon.derived(copy.copy)

    def change(self, change: Change) -> Edit:
        """Make all of the change or, if an entry is invalid, none."""
        self._check_evidence(change)
        return self._edit(change, lambda: change.apply(self.lexicon))

    def trial(self, change: Change) -> Trial:
        self._check_evidence(change)
        before = self.snapshot()
        return Trial(before, _changed(before, change))

    def last_dry_run(self) -> Trial:
        """That of loading or removing a table."""
        if self._trial is None or self._trial.before is not self.snapshot():
            raise InputError("The lexicon has changed since that dry run. Make another.", code="try_again")
        return self._trial

    def remove(self, word: str, entry_type: str | None = None, pattern: bool = False) -> Edit:
        def remove() -> list[Entry]:
            if removed := self.lexicon.remove(word, entry_type, pattern):
                return removed
            message = f"The lexicon does not have {word!r}" + (f" as {entry_type}." if entry_type else ".")
            raise InputError(message, code="no_such_word", word=word)

        return self._edit(Change(remove=(Entry(word, entry_type or "", pattern=pattern),)), remove)._replace(
            replaced=[]
        )

    def reject(self, entries: Sequence[Entry]) -> None:
        self._saved(lambda: self.lexicon.reject_all(entries))

    def load_table(
        self, name: str, entries: Sequence[Entry], new_type: bool, is_named: bool, dry_run: bool
    ) -> Revision:
        self._check_evidence(Change(tuple(entries), new_type=new_type))
        return self._revise(lambda lexicon: load_table(lexicon, name, entries, new_type, is_named), dry_run)

    def remove_table(self, name: str, dry_run: bool) -> Revision:
        return self._revise(lambda lexicon: remove_table(lexicon, name), dry_run)

    def set_cue_types(self, types: Sequence[str]) -> None:
        def make() -> None:
            self.lexicon.use_cues(*types)
            self.lexicon.stop_using_cues(*set(self.lexicon.cue_types).difference(map(self.lexicon.known_type, types)))

        self._saved(make)

    def undo(self) -> list[Entry]:
        """Take back the last change, whichever program made it. Return the entries of its words."""
        with self.lock:
            file, before = self._writable_file(), self.snapshot().contents.corrections
            if self.last is None:
                raise InputError("There is no edit to undo.", code="nothing_to_undo")
            self._undone = self.lexicon.undo(file), self.stamp()
            contents = self.lexicon.contents
            keys = [
                key for key in before | contents.corrections if before.get(key, "") != contents.corrections.get(key, "")
            ]
            return [entry for key in keys for entry in visible(contents.entries(key))]

    def search(self, text: str, limit: int, offset: int, with_cues: bool) -> list[Entry]:
        """The entries of the word itself, then those that contain it."""
        self.refresh()
        exact = self.lexicon.lookup(text)
        others = (
            entry
            for entry in self.lexicon.search(text.strip())
            if entry not in exact and (with_cues or not entry.is_cue)
        )
        return list(islice(chain(exact, others), offset, offset + limit))

    def _check_evidence(self, change: Change) -> None:
        types = {entry.type for entry in change.add if entry.strength in (Strength.BULK, Strength.CURATED)}
        if not (self.takes_evidence or change.new_type) and types.difference(self.lexicon.rule_types):
            message = "This model takes no evidence from the lexicon. Force or block the word instead."
            raise InputError(message, code="takes_no_evidence")

    def _revise(self, revise: Callable[[Lexicon], Revision], dry_run: bool) -> Revision:
        if not dry_run:
            self._trial = None
            return self._saved(lambda: revise(self.lexicon))
        before = self.snapshot()
        revision = revise(after := copy.copy(before))
        self._trial = Trial(before, after)
        return revision

    def _keep_linker(self) -> None:
        if self._file is not None:
            keep_linker(self.lexicon, self._file.parent)

    def _edit(self, change: Change, make: Callable[[], list[Entry]]) -> Edit:
        return self._saved(lambda: compared(self.lexicon, [*change.remove, *change.add], make))

    def _saved(self, make: Callable[[], T]) -> T:
        """Make a change to the lexicon, and take it back if it cannot be saved."""
        with self.lock:
            file = self._writable_file()
            self.refresh()
            result = make()
            try:
                save_lexicon(self.lexicon, file.parent)
            except (LexiconError, OSError) as error:
                self.lexicon.revert(file)
                message = f"The edit was not made, since the lexicon cannot be saved: {error}"
                raise InputError(message, code="cannot_write") from error
            return result

    def _writable_file(self) -> Path:
        if self._file is None:
            message = "Edits of a Hub model could not be kept. Serve a copy: hf download MODEL --local-dir DIR"
            raise InputError(message, code="is_on_the_hub")
        return self._file


@lru_cache(maxsize=1)  # a preview asks for each of its parts
def _changed(lexicon: Lexicon, change: Change) -> Lexicon:
    change.apply(changed := copy.copy(lexicon))
    return changed
