"""Starting, watching and stopping the process that trains. Its job stays on disk until it is done or cancelled."""

import json
import logging
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from ..errors import InputError
from ..lexicon_files import replacing
from . import job
from .refusals import as_json
from .workspace import ConflictError

logger = logging.getLogger(__name__)

FAILURE_FILE, LOG_FILE = "failure.json", "log.txt"
STEPS_TO_TELL_THE_TIME = 3


class Trainer:
    """`on_done` gets the job and the folder of its model, which it must move away."""

    def __init__(self, folder: Path, on_done: Callable[[job.Job, Path], None]) -> None:
        self._folder, self._on_done = folder, on_done
        self._lock = threading.RLock()
        self._process: subprocess.Popen[str] | None = None
        self._progress: dict[str, Any] = {}

    @property
    def state(self) -> dict[str, Any] | None:
        """The job's progress, or its `failure`, or `None` if there is no job."""
        if self._process is not None:
            return self._progress
        failure = self._folder / FAILURE_FILE
        return {"failure": json.loads(failure.read_bytes())} if failure.exists() else None

    def check_is_idle(self) -> None:
        if self._process is not None:
            raise ConflictError("A model is being trained. Wait for it, or cancel it.", code="is_training")

    def start(self, new: job.Job) -> None:
        with self._lock:
            self.check_is_idle()
            self.cancel()
            self._folder.parent.mkdir(0o700, parents=True, exist_ok=True)  # it gets the user's texts
            self._folder.mkdir()
            with replacing(self._folder / job.JOB_FILE) as draft:
                draft.write_text(json.dumps(new), "ascii")
            self.resume()

    def resume(self, after_failure: bool = False) -> None:
        """Go on with the job, if there is one that has stopped."""
        with self._lock:
            if after_failure:
                (self._folder / FAILURE_FILE).unlink(missing_ok=True)
            if self.state is not None or not (self._folder / job.JOB_FILE).exists():
                return
            work: job.Job = json.loads((self._folder / job.JOB_FILE).read_bytes())
            self._progress = {"stage": "Preparing", "done": 0, "total": 1, "seconds_left": None}
            self._process = _spawn(self._folder, gives_way="start" in work["arguments"])
            threading.Thread(target=self._watch, args=(self._process, work), daemon=True).start()

    def cancel(self) -> None:
        with self._lock:
            if (process := self._process) is not None:
                self._process = None
                process.kill()
                process.wait()
            shutil.rmtree(self._folder, ignore_errors=True)

    def let_go(self) -> None:
        """Stop listening, at which the process saves its state and ends."""
        with self._lock:
            self._process = None

    def _watch(self, process: "subprocess.Popen[str]", work: job.Job) -> None:
        failure, clock = None, _Clock()
        with process:
            for line in process.stdout or ():
                if process is not self._process:
                    return
                if "error" in (message := json.loads(line)):
                    failure = message
                else:
                    stage, done, total = message["stage"], message["done"], message["total"]
                    self._progress = {"stage": stage, "done": done, "total": total}
                    self._progress["seconds_left"] = clock.seconds_left(stage, done, total)
        with self._lock:
            if process is self._process:
                self._finish(work, failure or (_crash(self._folder) if process.returncode else None))
                self._process = None

    def _finish(self, work: job.Job, failure: dict[str, Any] | None) -> None:
        if failure is None:
            try:
                self._on_done(work, self._folder / job.OUTPUT)
                shutil.rmtree(self._folder, ignore_errors=True)
                return
            except (InputError, OSError) as error:
                failure = as_json(error)
        logger.warning("Training has stopped: %s", failure["error"])
        with replacing(self._folder / FAILURE_FILE) as draft:
            draft.write_text(json.dumps(failure), "ascii")


def _spawn(folder: Path, gives_way: bool) -> "subprocess.Popen[str]":
    """If it `gives_way` to a model that is being served, it leaves that a core, and has a low priority."""
    threads = max((psutil.cpu_count(logical=False) or 1) - gives_way, 1)
    environment = {"OMP_NUM_THREADS": str(threads), "TRANSFORMERS_VERBOSITY": "error", **os.environ}
    with (folder / LOG_FILE).open("ab") as log:
        command = [sys.executable, "-m", job.__name__, str(folder)]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, env=environment, text=True)
    if gives_way:
        psutil.Process(process.pid).nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if sys.platform == "win32" else 15)
    return process


class _Clock:
    """Tells the time that a stage still needs from its pace so far."""

    def __init__(self) -> None:
        self._starts: dict[str, tuple[float, int]] = {}

    def seconds_left(self, stage: str, done: int, total: int) -> int | None:
        began, first = self._starts.setdefault(stage, (time.monotonic(), done))
        if done - first < STEPS_TO_TELL_THE_TIME:
            return None
        return round((time.monotonic() - began) / (done - first) * (total - done))


def _crash(folder: Path) -> dict[str, Any]:
    return as_json(InputError("the process ended early. This log may say why.", folder / LOG_FILE, code="crashed"))
