"""Reads and writes the dictionary's text files, atomically and under a lock."""

import os
import re
import shutil
import time
import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from .lexicon_entries import LexiconError
from .text import form_of

LEXICON_FILE, CORRECTIONS_FILE = "lexicon.txt", "lexicon.corrections.txt"
FORMAT_VERSION = 2

SECONDS_TO_WAIT_FOR_A_FILE = 2.0  # a virus scanner or an indexer soon lets go of it
FILE_IN_USE = "this file is open in another program, such as Excel, or is read-only. Close it, and try again."

_COLUMNS = "word, type, strength, id, name and flags, separated by tabs"
LIST_HEADER = f"# lexbert lexicon, format {FORMAT_VERSION}: {_COLUMNS}. Its corrections are in a file beside it."
CORRECTIONS_HEADER = f"# lexbert corrections, format {FORMAT_VERSION}: {_COLUMNS}. Later lines win."
_HEADER = re.compile(r"# lexbert (?:lexicon|corrections), format (\d+)")

Stamp = tuple[int, int, int] | None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path, and move the draft over `path` if the block ends without an error."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        replace_file(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def replace_file(source: Path, target: Path) -> None:
    """Move `source` over `target` in one step. On Windows that fails while any other program has `target` open."""
    deadline = time.monotonic() + SECONDS_TO_WAIT_FOR_A_FILE
    while True:
        try:
            source.replace(target)
            return
        except PermissionError:
            if time.monotonic() > deadline:
                raise PermissionError(f"{target}: {FILE_IN_USE}") from None
            time.sleep(0.1)


class LexiconFiles:
    """The paths of a lexicon's two files."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        # A link can lead to a lexicon that several models share, or to a lone file in a cache, such as the Hub's.
        target = Path(path).resolve()
        self.lists = target if _corrections_beside(target).exists() else Path(path).parent.resolve() / Path(path).name
        self.corrections = _corrections_beside(self.lists)

    def lacks_corrections(self) -> bool:
        """Since format 2, a lexicon is always saved with both of its files."""
        return self.lists.exists() and _format(self.lists) > 1 and not self.corrections.exists()

    def lock(self) -> AbstractContextManager[object]:
        from filelock import FileLock  # slow to import, and reading needs none

        return FileLock(self.lists.with_name(f".{self.lists.name}.lock"))

    def write(self, lists: Iterable[str] | None, corrections: Iterable[str], append: bool) -> None:
        """Each file is replaced atomically. With `lists` of `None`, that file keeps its lines."""
        if lists is None and _format(self.lists) < FORMAT_VERSION:  # so that code which knows no corrections refuses it
            lists = (line for _, line in read_lines(self.lists))
        earlier = self.corrections.read_bytes() if append and self.corrections.exists() else b""
        if (added := "".join(line + "\n" for line in corrections)) or not earlier:
            with replacing(self.corrections) as draft:
                draft.write_bytes((earlier.rstrip(b"\r\n") or CORRECTIONS_HEADER.encode()) + b"\n" + added.encode())
        if lists is not None:
            with replacing(self.lists) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
                file.write(LIST_HEADER + "\n")
                file.writelines(line + "\n" for line in lists)


def _corrections_beside(path: Path) -> Path:
    return path.with_suffix(f".corrections{path.suffix}")


def stamp(path: Path) -> Stamp:
    """What tells a file from its earlier and later contents, without reading it."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def read_lines(
    path: Path, words: Collection[str] | None = None, ids: Collection[str] = ()
) -> Iterator[tuple[int, str]]:
    """The filled lines after the header, with their numbers. Given `words`, the lines of most others are skipped."""
    if _format(path) > FORMAT_VERSION:
        raise LexiconError(f"{path}:1: this file has a newer format. Upgrade lexbert to read it.")
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1) if words is None else _likely_lines(path.read_bytes(), words, ids):
                if (line := line.rstrip()) and not (number == 1 and line.startswith("# lexbert ")):
                    yield number, line
    except UnicodeDecodeError:
        raise LexiconError(f"{path}: this is not UTF-8 text. Save it again as UTF-8.") from None


def _format(path: Path) -> int:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return int(found[1]) if (found := _HEADER.match(file.readline(100))) else 1


def _likely_lines(data: bytes, words: Collection[str], ids: Collection[str]) -> Iterator[tuple[int, str]]:
    """The lines whose first characters all have a place in the words, and a line with each id.

    This takes no Python step for each line, so that an edit is quick beside a million entries in any order.
    """
    import numpy as np  # slow to import, and commands that only write a file need none

    data = data.removeprefix(b"\xef\xbb\xbf")
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    array = np.frombuffer(data + b"\n" * 16, dtype=np.uint8)
    starts = np.r_[0, np.flatnonzero(array[: len(data)] == ord("\n")) + 1]
    allowed = {" "}.union(*(form_of(character, False) for word in words for character in word))
    going, kept = np.arange(len(starts)), []
    for offset in range(0, 12, 3):  # three bytes are one Chinese character
        at = starts[going] + offset
        triples = array[at] | array[at + 1].astype(np.int32) << 8 | array[at + 2].astype(np.int32) << 16
        verdicts = np.zeros(2**24, dtype=np.int8)  # 1: it fits so far, 2: it fits and the word ends here
        for triple in np.unique(triples).tolist():
            part, tab, _ = triple.to_bytes(3, "little").decode(errors="ignore").partition("\t")
            if all(allowed.issuperset(form_of(character, False)) for character in part):
                verdicts[triple] = 1 + bool(tab)
        kept.append(going[verdicts[triples] == 2])
        going = going[verdicts[triples] == 1]
    cells = (f"\t{entry_id}{end}".encode() for entry_id in ids for end in "\t\r\n")
    places = [place for cell in cells if (place := data.find(cell)) >= 0]
    for index in np.unique(np.concatenate([*kept, going, np.searchsorted(starts, places, "right") - 1])).tolist():
        yield index + 1, data[starts[index] : starts[index + 1] if index + 1 < len(starts) else None].decode()
