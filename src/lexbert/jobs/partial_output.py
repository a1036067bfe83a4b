"""An output file that a stopped job continues."""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path

from ..errors import InputError
from ..files.locks import exclusive
from ..files.text_stream import Line
from ..lexicon_files import replacing

logger = logging.getLogger(__name__)


@dataclass
class Progress:
    job: str  # a digest of the model and the options
    input: str = ""  # a digest of the lines that are done
    lines: int = 0
    failures: int = 0
    size: int = 0  # of their records, in bytes


class PartialOutput:
    """`FILE.partial/` holds the records so far and how many of them count. `FILE` appears only when it is whole."""

    def __init__(self, folder: Path, job: str) -> None:
        self._folder, self._digest = folder, hashlib.sha256()
        self.records, self._state = folder / "records.jsonl", folder / "progress.json"
        self.progress = Progress(job)
        if self._state.exists() and self.records.exists():
            self.progress = Progress(**json.loads(self._state.read_bytes()))
        if self.progress.job != job:
            raise self._mismatch("another model, lexicon or options")
        self.records.touch()
        if self.records.stat().st_size < self.progress.size:
            raise self._mismatch("more records than are left here")
        os.truncate(self.records, self.progress.size)

    def skip_done(self, lines: Iterator[Line]) -> None:
        """Take from `lines` those that have their records, and check that they are the same."""
        if self.progress.lines:
            if self._digest_with(islice(lines, self.progress.lines)) != self.progress.input:
                raise self._mismatch("other input")
            logger.info("Continuing a stopped job, after its first %s records.", f"{self.progress.lines:,}")

    def append(self, lines: list[Line], records: str, failures: int) -> None:
        """The records reach the disk before the count does, so a kill at any moment loses and doubles nothing."""
        with self.records.open("ab") as file:
            file.write(records.encode())
            file.flush()
            os.fsync(file.fileno())
            self.progress.size = file.tell()
        self.progress.input = self._digest_with(lines)
        self.progress.lines += len(lines)
        self.progress.failures += failures
        with replacing(self._state) as draft:
            draft.write_text(json.dumps(asdict(self.progress)))

    def _digest_with(self, lines: Iterable[Line]) -> str:
        for line in lines:
            self._digest.update(line.content.encode(errors="surrogatepass") + b"\n")
        return self._digest.hexdigest()

    def _mismatch(self, cause: str) -> InputError:
        message = f"the job that was stopped had {cause}. Repeat its command, or delete this folder to start afresh."
        return InputError(message, self._folder)


@contextmanager
def partial_output(path: Path, job: str, finish: Callable[[Path, Path], None]) -> Iterator[PartialOutput]:
    """Yield the output as far as it got. If the block ends without an error, `finish` turns its records into `path`."""
    folder = Path(f"{path.resolve()}.partial")
    folder.mkdir(exist_ok=True)
    if any(
        not file.name.lstrip(".").startswith(("lock", "records.jsonl", "progress.json")) for file in folder.iterdir()
    ):
        raise InputError("this folder has other files, and the job needs its name. Choose another --output.", folder)
    # The records may be private, as the output may be. A mode in `mkdir` would make the output private on Windows too.
    with suppress(PermissionError):  # some disks keep no permissions
        folder.chmod(0o700)
    output = None
    try:
        with exclusive(folder / "lock", path):
            output = PartialOutput(folder, job)
            yield output
            finish(output.records, path)
    finally:
        if output is not None and not (output.progress.lines and output.records.exists()):
            shutil.rmtree(folder)
