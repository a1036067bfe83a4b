"""Putting new weights into a model's folder, and taking them back. Its lexicon stays where it is.

At most two other versions are on disk: the one that waits to be judged, and the one before the present.
"""

import shutil
from pathlib import Path

from ..checkpoint_code import upgrade_code
from ..hub.card import is_edited
from ..hub.checkpoints import CARD_FILE, CONFIG_FILE, own_files, read_json
from ..lexicon import Lexicon
from ..lexicon_files import CORRECTIONS_FILE, HISTORY_FOLDER, LEXICON_FILE, LINKER_FILE, replacing
from ..spans import followed_types


class Versions:
    """A switch is two renames with copying between them, so that one that was cut short can be finished."""

    def __init__(self, model: Path, store: Path) -> None:
        self._model = model
        self.candidate, self.previous = store / "candidate", store / "previous"
        self._incoming, self._outgoing, self._trash = store / "incoming", store / "outgoing", store / "trash"

    def offer(self, trained: Path) -> None:
        self.discard(self.candidate)
        trained.rename(self.candidate)

    def discard(self, version: Path) -> None:
        """It is renamed first, so that no half of a version is ever taken for a whole one."""
        shutil.rmtree(self._trash, ignore_errors=True)
        if version.exists():
            shutil.rmtree(version.rename(self._trash), ignore_errors=True)

    def switch_to(self, version: Path) -> None:
        """The present version becomes `previous`."""
        self.discard(self._outgoing)
        _copy(_files(self._model), self._model, self._outgoing)
        _keep_as_rules(self._model, set(_types(self._model)).difference(_types(version)))
        version.rename(self._incoming)
        self.finish_switch()

    def finish_switch(self) -> None:
        if not self._incoming.exists():
            return
        new = _files(self._incoming) - ({Path(CARD_FILE)} if is_edited(self._model) else set())
        _copy(new, self._incoming, self._model)
        for name in _files(self._model) - new - {Path(CARD_FILE)}:
            (self._model / name).unlink()
        upgrade_code(self._model)
        if self._outgoing.exists():
            self.discard(self.previous)
            self._outgoing.rename(self.previous)
        self.discard(self._incoming)


def _files(folder: Path) -> set[Path]:
    """All that belongs to a version, by its path in the folder."""
    files = [*own_files(folder), folder / CARD_FILE, *(folder / HISTORY_FOLDER).glob("*")]
    of_lexicon = (LEXICON_FILE, CORRECTIONS_FILE, LINKER_FILE)
    return {file.relative_to(folder) for file in files if file.is_file() and file.name not in of_lexicon}


def _copy(names: set[Path], source: Path, target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        with replacing(target / name) as draft:
            shutil.copyfile(source / name, draft)


def _types(folder: Path) -> list[str]:
    return list(followed_types(read_json(folder / CONFIG_FILE), ())[1])


def _keep_as_rules(folder: Path, types: set[str]) -> None:
    """A type that only the later version learned must stay one that entries can have."""
    if types:
        lexicon = Lexicon.load(folder / LEXICON_FILE)
        lexicon.declare_types(*sorted(types))
        lexicon.save(folder / LEXICON_FILE)
