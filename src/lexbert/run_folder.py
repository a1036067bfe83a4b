"""A training run's output folder: what is kept while it runs, and how it becomes a model."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from .atomic import replacing
from .errors import InputError

RECORD_FILE = "training.json"


class RunFolder:
    """Work in progress stays in a hidden subfolder, and a model that is already there stays whole until the end."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._work = path / ".training"

    def check(self, resume: bool, overwrite: bool) -> None:
        """Refuse a folder whose contents the run would destroy unasked."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError("this is a file. Give a folder as --output.", self.path)
        unfinished = (self._work / "state.pt").exists()
        if overwrite or (resume and (self._work.exists() or (self.path / RECORD_FILE).exists())):
            return
        if unfinished:
            raise InputError("a run was stopped here. Continue it with --resume, or pass --overwrite.", self.path)
        if self.path.exists() and any(item != self._work for item in self.path.iterdir()):
            raise InputError("this folder is not empty. Choose another --output, or pass --overwrite.", self.path)

    def finished_record(self) -> dict[str, Any] | None:
        path = self.path / RECORD_FILE
        return json.loads(path.read_bytes()) if path.exists() and not self._work.exists() else None

    def start(self, resume: bool) -> None:
        if not resume and self._work.exists():
            shutil.rmtree(self._work)
        self._work.mkdir(parents=True, exist_ok=True)

    def save(self, name: str, state: Mapping[str, Any]) -> None:
        with replacing(self._work / f"{name}.pt") as draft:
            torch.save(state, draft)

    def load(self, name: str) -> dict[str, Any] | None:
        path = self._work / f"{name}.pt"
        return torch.load(path, map_location="cpu", weights_only=True) if path.exists() else None

    @contextmanager
    def finishing(self, record: Mapping[str, Any]) -> Iterator[Path]:
        """Yield a folder to write the model to. Then move it into place, and delete the work in progress."""
        staging = self._work / "model"
        yield staging
        (staging / RECORD_FILE).write_text(json.dumps(record, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
        mode = (staging / RECORD_FILE).stat().st_mode  # safetensors makes its file readable only by its owner
        for file in staging.glob("[!.]*"):
            file.chmod(mode)
            file.replace(self.path / file.name)
        (self._work / "state.pt").unlink()  # first, so that no state is ever left without its best weights
        shutil.rmtree(self._work)
