"""What a server serves: the one model that it was given, or else any of the projects that its page has made."""

import re
import shutil
import threading
from itertools import count
from pathlib import Path
from typing import Self

from ..hub.checkpoints import Model
from .drafts import Draft
from .editor import Editor
from .job import Job
from .project import Project, Served
from .uploads import Upload
from .workbench import Workbench
from .workspace import ConflictError, MissingError

PROJECTS, MODEL, WORKSPACE = "lexbert-projects", "model", "workbench.db"
MAX_NAME = 40


class Studio:
    """Use it as a context manager. With no `model`, it opens the project that was last used in this folder."""

    def __init__(self, model: Model | None, workspace: Path | None, encoder: str | None) -> None:
        self._home, self._lock = Path(PROJECTS).resolve(), threading.RLock()
        self.draft = Draft(encoder) if model is None else None
        self.name = Path(model).resolve().name if model else next(iter(self.project_names()), None)
        self._project = Project(model, workspace) if model else self._open(self.name) if self.name else None

    def __enter__(self) -> Self:
        if self._project is not None:
            self._project.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        if self._project is not None:
            self._project.__exit__()

    @property
    def has_project(self) -> bool:
        return self._project is not None

    @property
    def project(self) -> Project:
        if self._project is None:
            raise _no_model()
        return self._project

    @property
    def served(self) -> Served:
        if (served := self.project.served) is None:
            raise _no_model()
        return served

    @property
    def editor(self) -> Editor:
        return self.served.editor

    @property
    def bench(self) -> Workbench:
        """It has taken in all edits of the lexicon."""
        bench = self.project.desk and self.served.bench
        assert bench is not None
        bench.follow_lexicon()
        return bench

    def project_names(self) -> list[str]:
        """The last used first."""
        folders = [file.parent for file in self._home.glob(f"*/{WORKSPACE}")] if self.draft else []
        return [folder.name for folder in sorted(folders, key=lambda folder: -folder.stat().st_mtime_ns)]

    def choose(self, name: str) -> None:
        """Serve this project. Any training of the present one stops, and goes on when it is chosen again."""
        with self._lock:
            if name not in self.project_names():
                raise MissingError(f"There is no project {name[:100]!r}.", code="try_again")
            if name != self.name:
                self._replace(name, self._open(name).__enter__())

    def create(self, title: str, job: Job, texts: Upload | None) -> None:
        """Make a project with a name like `title`, and start to train its model."""
        stem = "-".join(re.findall(r"\w+", title))[:MAX_NAME]
        with self._lock:
            if self._project is not None:
                self._project.desk.trainer.check_is_idle()
                self.cancel_training(only_if_unmade=True)
            name = next(name for number in count(1) if not (self._home / (name := f"{stem}-{number}")).exists())
            (self._home / name).mkdir(parents=True)
            self._replace(name, project := self._open(name).__enter__())
            if texts is not None:
                project.desk.workspace.add_collection(texts)
            project.desk.trainer.start(job)

    def cancel_training(self, only_if_unmade: bool = False) -> None:
        """A project that has no model yet goes with its training. It holds only copies of the draft's files."""
        with self._lock:
            project, name = self.project, self.name
            if project.served is None or not only_if_unmade:
                project.desk.trainer.cancel()
            if project.served is None and name is not None:
                self._replace(None, None)
                shutil.rmtree(self._home / name)

    def _open(self, name: str) -> Project:
        project = Project(self._home / name / MODEL, self._home / name / WORKSPACE, may_be_unmade=True)
        (self._home / name).touch()
        return project

    def _replace(self, name: str | None, project: Project | None) -> None:
        old, self._project, self.name = self._project, project, name
        if old is not None:
            old.__exit__()


def _no_model() -> ConflictError:
    return ConflictError("There is no model yet. Make one on the page.", code="no_model")
