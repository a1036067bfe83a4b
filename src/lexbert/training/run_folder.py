"""A training run's output folder: what is kept while it runs, and how it becomes a model."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import torch

from ..corpora.examples import Example
from ..errors import InputError
from ..evaluation.comparison import TRAINED_FILE, sentence_digest, trained_on
from ..files.locks import exclusive
from ..hub.checkpoints import RECORD_FILE, read_record
from ..hub.staging import check_free, staged
from ..lexicon_files import HISTORY_FOLDER, private_folder, replacing


class RunFolder:
    """Work in progress stays in a hidden subfolder, and a model that is already there stays whole until the end."""

    def __init__(self, path: Path, resume: bool = False, overwrite: bool = False, source: Path | None = None) -> None:
        """Refuse a folder whose contents the run would destroy unasked. `source` is a model that the run reads."""
        self.path, self._work = path, path / ".training"
        self._resume, self._overwrite, self._source = resume, overwrite, source
        may_write = overwrite or (resume and (self._work.exists() or (path / RECORD_FILE).exists()))
        if not may_write and (self._work / "state.pt").exists():
            raise InputError("a run was stopped here. Continue it with --resume, or pass --overwrite.", path)
        check_free(path, may_write, source, ignored=self._work)

    def finished_record(self, fingerprint: str) -> dict[str, Any] | None:
        """The record of the run to be resumed, if it has nothing left to do."""
        if not self._resume or self._work.exists() or not (record := read_record(self.path)):
            return None
        if record.get("fingerprint") == fingerprint and "export" not in record:
            return record
        if not self._overwrite:
            raise InputError(
                "this holds a finished run with other settings or data. Choose another --output.", self.path
            )
        return None

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Start the work in progress, or take it up again, and keep other runs out meanwhile."""
        self._work.mkdir(parents=True, exist_ok=True)
        with exclusive(self._work / "lock", self.path):
            for file in () if self._resume else self._work.glob("*.pt"):
                file.unlink()
            yield
            # First, so that no state is ever left without its best weights.
            (self._work / "state.pt").unlink(missing_ok=True)
        shutil.rmtree(self._work)

    @property
    def is_claimed(self) -> bool:
        return self._work.exists()

    def save(self, name: str, state: Mapping[str, Any]) -> None:
        with replacing(self._work / f"{name}.pt") as draft:
            torch.save(state, draft)

    def load(self, name: str) -> dict[str, Any] | None:
        path = self._work / f"{name}.pt"
        return torch.load(path, map_location="cpu", weights_only=True) if path.exists() else None

    def finishing(self) -> AbstractContextManager[Path]:
        """A folder to write the model to, whose files then move into place."""
        return staged(self.path, self._source)

    def keep_private(self, labelled: Sequence[Example], write: Callable[[Path], None] | None) -> None:
        """Write the files about the user's texts, which are never uploaded."""
        known = set() if self._source is None else trained_on(self._source)
        private_folder(self.path / HISTORY_FOLDER)
        with replacing(self.path / TRAINED_FILE) as draft:
            draft.write_text("\n".join(sorted(known.union(map(sentence_digest, labelled)))), "ascii")
        if write is not None:
            write(self.path)
