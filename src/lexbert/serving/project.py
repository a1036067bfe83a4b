"""A model with its workspace, its other versions and its training."""

import copy
import logging
import threading
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, Self

from ..errors import InputError
from ..hub.checkpoints import (
    BOUNDARY_TYPE,
    CONFIG_FILE,
    Model,
    is_export,
    lineage,
    load_lexicon,
    locate,
    read_json,
    weights_stamp,
)
from ..loading import load
from ..tagging import Reader, Tagger
from .batcher import Batcher
from .editor import Editor
from .job import Job
from .trainer import Trainer
from .versions import Versions
from .workbench import Workbench
from .workspace import ConflictError, MissingError, Workspace
from .workspace_file import default_path, open_workspace

logger = logging.getLogger(__name__)


class Served(NamedTuple):
    """What runs once there is a model. These objects stay the same when its weights are switched."""

    editor: Editor
    batcher: Batcher
    bench: Workbench | None  # if there is a workspace


class Desk(NamedTuple):
    """What the page needs besides."""

    workspace: Workspace
    trainer: Trainer
    versions: Versions


class Project:
    """Use it as a context manager, which starts and stops its threads.

    If it `may_be_unmade`, `model` is a folder that the project's first training will fill.
    """

    def __init__(self, model: Model, workspace: Path | None, may_be_unmade: bool = False) -> None:
        is_made = Path(model).exists() or not may_be_unmade
        self._model, self._place = model, (locate(model) if is_made else Path(model)).resolve()
        self.folder = self._place if Path(model).is_dir() or not is_made else None  # a model of the Hub has none
        self.served: Served | None = None
        self.obstacle: InputError | None = None  # why there is no desk
        self._desk: Desk | None = None
        self._held, self._lock = ExitStack(), threading.RLock()
        if workspace and self.folder and workspace.resolve().is_relative_to(self.folder):
            raise InputError(
                "texts in the model's folder could be shared with it. Choose a file outside it.", workspace
            )
        try:
            self._desk = self._open_desk(workspace.resolve() if workspace else self._default_workspace())
        except InputError as error:  # a second server of a model, or one on a read-only disk, can still tag
            if workspace:
                raise
            self.obstacle = error
            logger.warning("The page cannot be used. %s", error)
        with ExitStack() as undo:
            undo.callback(self._held.close)
            self._parts = self._assemble() if is_made else None
            undo.pop_all()

    def __enter__(self) -> Self:
        if self._parts is not None:
            self._run(self._parts)
        if self._desk is not None:
            self._desk.trainer.resume()
        return self

    def __exit__(self, *_: object) -> None:
        if self._desk is not None:
            self._desk.trainer.let_go()
        self._held.close()

    @property
    def desk(self) -> Desk:
        if self._desk is None:
            assert self.obstacle is not None
            raise ConflictError(self.obstacle.message, self.obstacle.path, code=self.obstacle.code)
        return self._desk

    def trainable_folder(self) -> Path:
        if self.folder is None:
            raise InputError("A Hub model cannot be changed. Serve a copy of it.", code="is_on_the_hub")
        if is_export(self.folder) or read_json(self.folder / CONFIG_FILE).get("model_type") == BOUNDARY_TYPE:
            raise InputError("An export or a boundary model cannot be trained further.", code="cannot_learn")
        return self.folder

    def switch_to(self, other: Path) -> None:
        """Serve one of `desk.versions`. Requests are tagged by the old weights until the new ones are loaded."""
        with self._lock:
            if self.served is None or self.served.bench is None or not other.exists():
                raise MissingError("There is no such version of the model now.", code="try_again")
            editor, batcher, bench = self.served.editor, self.served.batcher, self.served.bench
            with editor.lock:
                self.desk.versions.switch_to(other)
                tagger, tokenizer, stamp = self._load()
                editor.use(tokenizer)
                batcher.use(tagger, tokenizer)
            bench.follow_model(stamp)

    def _default_workspace(self) -> Path:
        types = load_lexicon(self._place, only=())[0].tagged_types
        return default_path(self.folder, [self._name(), *lineage(self._place)], types)

    def _name(self) -> str:
        return self.folder.name if self.folder else str(self._model).partition("@")[0]

    def _open_desk(self, path: Path) -> Desk:
        workspace = open_workspace(path)
        self._held.callback(workspace.close)
        logger.info("Texts and reviews are kept in %s", path)
        store = path.with_name(f"{path.stem}-training") / self._place.name
        versions = Versions(self._place, store)
        versions.finish_switch()
        return Desk(workspace, Trainer(store / "job", self._take_trained), versions)

    def _load(self) -> tuple[Tagger, Reader, str]:
        """With a stamp that tells this model from others."""
        tagger, tokenizer = load(self._place)
        if getattr(tokenizer, "parser", "") is None:
            message = "this model was trained on parsed files, so it cannot read raw text. Train with --parser."
            raise InputError(message, self._model)
        if not is_export(self._place):
            tagger = copy.deepcopy(tagger)  # its weights may be mapped from their file, which Windows would then lock
        if self._desk is not None:
            self._desk.workspace.add_models([self._name(), lineage(self._place)[0]], tokenizer.entity_types)
        facts: Any = version("lexbert"), self._place.name, weights_stamp(self._place), tagger.config.to_json_string()
        return tagger, tokenizer, repr(facts)

    def _assemble(self) -> Served:
        tagger, tokenizer, stamp = self._load()
        editor = Editor(tokenizer, self.folder)
        batcher = Batcher(tagger, tokenizer, before_batch=editor.refresh)
        return Served(editor, batcher, self._desk and Workbench(self._desk.workspace, batcher, editor, stamp))

    def _run(self, parts: Served) -> None:
        self._held.enter_context(parts.batcher)
        if parts.bench is not None:
            self._held.enter_context(parts.bench)
        self.served = parts

    def _take_trained(self, job: Job, trained: Path) -> None:
        with self._lock:
            if self.served is None:
                trained.rename(self._place)
                self._run(self._assemble())
                return
            self.desk.versions.offer(trained)
            if job.get("switches"):
                self.switch_to(self.desk.versions.candidate)
