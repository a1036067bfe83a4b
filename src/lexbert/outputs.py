"""Where records go: a stream, or a file that a stopped job continues."""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from .atomic import replacing
from .errors import InputError
from .texts import Line

logger = logging.getLogger(__name__)

# JSON leaves these unescaped, but many line readers break at the first three, and UTF-8 cannot hold the rest.
_ESCAPES = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029, *range(0xD800, 0xE000))}


def json_lines(records: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    return (json.dumps(record, ensure_ascii=False).translate(_ESCAPES) + "\n" for record in records)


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

    def append(self, lines: list[Line], records: Iterable[Mapping[str, Any]], failures: int) -> None:
        """The records reach the disk before the count does, so a kill at any moment loses and doubles nothing."""
        with self.records.open("ab") as file:
            file.write("".join(json_lines(records)).encode())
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
def partial_output(path: Path, job: str) -> Iterator[PartialOutput]:
    """Yield the output as far as it got, and move it to `path` if the block ends without an error."""
    path = path.resolve()
    folder = path.with_name(f"{path.name}.partial")
    folder.mkdir(exist_ok=True)
    lock = FileLock(folder / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError("another job is writing this file. Wait for it, or choose another --output.", path) from None
    output = None
    try:
        output = PartialOutput(folder, job)
        yield output
        if path.exists():
            shutil.copymode(path, output.records)
        output.records.replace(path)
    finally:
        lock.release()
        if output is not None and not (output.progress.lines and output.records.exists()):
            shutil.rmtree(folder)
