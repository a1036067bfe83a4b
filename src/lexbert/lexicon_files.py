"""Reads and writes the dictionary's text files and the history of its changes, atomically and under a lock."""

import glob
import hashlib
import json
import os
import re
import shutil
import sys
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from .lexicon_entries import MAX_WORD_LENGTH, Entry, EntryChecks, LexiconError, Strength, parse
from .lexicon_tables import Contents, Editing, Patch, Table
from .text import form_of, is_plain_key, key_of

LEXICON_FILE, CORRECTIONS_FILE = "lexicon.txt", "lexicon.corrections.txt"
LINKER_FILE = "linker.json"
FORMAT_VERSION = 3
MIGRATED = "migrated"  # the table for the lists of earlier formats, which had no names

# Two kinds of line hold no entry: `*⇥FOOD⇥new-type` declares a type of rules, and `*⇥drugs.csv⇥table` starts a table.
ANY_WORD, NEW_TYPE, TABLE = "*", "new-type", "table"
_COLUMNS = "word, type, strength, id, name and flags, separated by tabs"
TABLES_HEADER = f"# lexbert lexicon, format {FORMAT_VERSION}: {_COLUMNS}. Its corrections are in a file beside it."
CORRECTIONS_HEADER = f"# lexbert corrections, format {FORMAT_VERSION}: {_COLUMNS}. Later lines win."
_HEADER = re.compile(r"# lexbert (?:lexicon|corrections), format (\d+)")

MAX_UNDO_STEPS, MAX_HISTORY_BYTES = 100, 2**28
HISTORY_FOLDER = ".cache/huggingface/lexbert"  # the Hub's tools upload nothing from under .cache/huggingface

SECONDS_TO_WAIT_FOR_A_FILE = 2.0  # a virus scanner or an indexer soon lets go of it
FILE_IN_USE = "this file is open in another program, such as Excel, or is read-only. Close it, and try again."
ABANDONED_SECONDS = 60

Stamp = tuple[int, int, int] | None


class Summary(NamedTuple):
    """What a change was, for a person who is about to undo it."""

    action: str  # "add", "remove", "reject", "load table", "remove table", "add type" or "clear"
    subject: str = ""  # the line of its first entry, or the name of its table or type
    size: int = 1  # in entries


class LexiconFiles:
    """A lexicon on disk: its tables, its corrections, its history, and what its linker has learned."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        # A link can lead to a lexicon that several models share, or to a lone file in a cache, such as the Hub's.
        target = Path(path).resolve()
        self.tables = target if _corrections_beside(target).exists() else Path(path).parent.resolve() / Path(path).name
        self.corrections = _corrections_beside(self.tables)
        self.linker = self.tables.with_name(LINKER_FILE)
        self.history = History(self.tables.parent / HISTORY_FOLDER / self.tables.name)

    @property
    def format(self) -> int:
        return _format(self.tables)

    def stamps(self) -> tuple[Stamp, Stamp]:
        """What tells the two files from their earlier and later contents, without reading them."""
        return _stamp(self.tables), _stamp(self.corrections)

    def lacks_corrections(self) -> bool:
        """Since format 2, a lexicon is always saved with both of its files."""
        return self.tables.exists() and self.format > 1 and not self.corrections.exists()

    def lock(self) -> AbstractContextManager[object]:
        from filelock import FileLock  # slow to import, and reading needs none

        return FileLock(self.tables.with_name(f".{self.tables.name}.lock"))

    def read(self, checks: EntryChecks, same_tables: Contents | None, only: Collection[Entry] | None) -> Contents:
        """If the tables' file is unchanged since `same_tables` was read, it is not read again.

        With `only`, the tables get just the lines that it takes to edit those entries.
        """
        reader = _Reader(replace(checks, declared=[]))
        corrections = reader.corrections(self.corrections) if self.corrections.exists() else []
        if same_tables is not None:
            tables = same_tables.tables
            reader.checks.declare(_used(same_tables.new_types, tables))
        else:
            keys = {entry.key for entry in only or ()}
            own = (entry for entry, _ in map(parse, corrections if keys else ()) if entry.key in keys)
            tables = reader.tables(self.tables, None if only is None else [*only, *own])
        editing = Editing(Contents())
        for line in [*reader.edits_of_format_1, *corrections]:
            editing.record(*parse(line))
        return Contents(tables, dict(editing.patch().corrections), reader.checks.declared)

    def write(self, contents: Contents, with_tables: bool) -> None:
        """Each file is replaced atomically. The tables go first, since a full disk is likelier to stop those."""
        if with_tables:
            _write_lines(self.tables, tables_lines(contents))
        _write_lines(self.corrections, corrections_lines(contents))

    def read_linker(self) -> str:
        return self.linker.read_text("utf-8", errors="replace").strip() if self.linker.exists() else ""

    def write_linker(self, text: str) -> None:
        if text and text != self.read_linker():
            _write_lines(self.linker, [text])


def tables_lines(contents: Contents) -> Iterator[str]:
    yield TABLES_HEADER
    yield from _declarations(_used(contents.new_types, contents.tables))  # so that this file can be read by itself
    for name, table in contents.tables.items():
        yield f"{ANY_WORD}\t{name}\t{TABLE}"
        yield from _table_lines(table)


def corrections_lines(contents: Contents) -> Iterator[str]:
    yield CORRECTIONS_HEADER
    yield from _declarations(contents.new_types)
    yield from filter(None, contents.corrections.values())


class History:
    """What it takes to undo the latest saves: a file for each, with the parts of the lexicon as they were before."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lifted = folder, folder / "lifted.txt"

    def record(self, before: Contents, after: Contents, summary: Summary) -> bool:
        """Write the step that leads back to `before`. If the two are the same there is none, and it returns False."""
        keys = [key for key, lines in after.corrections.items() if lines != before.corrections.get(key, "")]
        names = [
            name
            for name in before.tables | after.tables
            if not _is_same(before.tables.get(name), after.tables.get(name))
        ]
        if not (keys or names or before.new_types != after.new_types):
            return False
        step = {
            "corrections": {key: before.corrections.get(key, "") for key in keys},
            "new_types": before.new_types,
            "order": list(before.tables),
            "tables": {
                name: list(_table_lines(before.tables[name])) if name in before.tables else None for name in names
            },
        }
        steps = self._steps()
        path = private_folder(self._folder) / f"{int(steps[-1].stem) + 1 if steps else 1:09}.jsonl"
        _write_lines(path, (json.dumps(part, ensure_ascii=False) for part in (summary, step)))
        size = path.stat().st_size
        for age, old in enumerate(reversed(steps), 2):
            if age > MAX_UNDO_STEPS or (size := size + old.stat().st_size) > MAX_HISTORY_BYTES:
                size = MAX_HISTORY_BYTES + 1  # no step can be undone past one that is missing
                old.unlink()
        return True

    def last(self) -> Summary | None:
        try:
            with self._steps()[-1].open(encoding="utf-8") as file:
                return Summary(*json.loads(file.readline()))
        except (IndexError, FileNotFoundError):
            return None

    def undoing(self, contents: Contents) -> Patch:
        """The patch that takes back the last save. It leaves alone whatever else has changed since."""
        step = json.loads(self._steps()[-1].read_bytes().partition(b"\n")[2])
        tables = None
        if step["tables"]:
            old = {name: lines and _table_of(lines) for name, lines in step["tables"].items()}
            merged = contents.tables | old
            tables = {
                name: merged[name] or Table() for name in [*step["order"], *merged] if merged.get(name) is not None
            }
        return Patch(step["corrections"], tables, step["new_types"])

    def drop_last(self) -> None:
        self._steps()[-1].unlink()

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def lifted(self) -> set[str]:
        """A digest of each word whose corrections were taken back. An older export must drop them too."""
        return set(self._lifted.read_text("ascii").split()) if self._lifted.exists() else set()

    def keep_lifted(self, digests: set[str]) -> None:
        if digests != self.lifted():
            _write_lines(private_folder(self._folder) / self._lifted.name, sorted(digests))

    def _steps(self) -> list[Path]:
        return sorted(self._folder.glob("[0-9]*.jsonl"))


def private_folder(folder: Path) -> Path:
    """Make a folder whose files git leaves out."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ".gitignore").write_text("*\n", "ascii")
    return folder


def digest_of(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:16]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path, and move the draft over `path` if the block ends without an error."""
    for left in path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 8}.tmp"):  # by a job that was killed
        with suppress(OSError):
            if time.time() - left.stat().st_mtime > ABANDONED_SECONDS:
                left.unlink()
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        draft.touch(path.stat().st_mode & 0o777 | 0o200 if path.exists() else 0o666)  # no more open than the file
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


class _Reader:
    """Checks the lines of the two files. The types that they declare are added to `checks`."""

    def __init__(self, checks: EntryChecks) -> None:
        self.checks = checks
        self.edits_of_format_1: list[str] = []  # it had one file, where all that was not bulk was an edit

    def corrections(self, path: Path) -> list[str]:
        known: dict[Any, Any] = {}
        lines = [(number, line) for number, line in _lines(path) if not self._declares(path, number, line)]
        return [self._checked(path, number, line, True, known) for number, line in lines]

    def tables(self, path: Path, only: Collection[Entry] | None) -> dict[str, Table]:
        """Most lines are a new word that is its own key, with a type and a strength that were checked before."""
        tables, is_format_1 = {MIGRATED: (table := Table())}, _format(path) == 1
        spellings, known, plain = table.spellings, dict[Any, Any](), dict[str, str]()
        for number, line in _lines(path) if only is None else _lines_for(path, only):
            word, _, rest = line.partition("\t")
            if word not in spellings and len(word) <= MAX_WORD_LENGTH and is_plain_key(word):
                if rest in plain:
                    spellings[word] = plain[rest]
                    continue
                cells = rest.split("\t")
                if 2 < len(cells) < 5 and cells[2] and (start := plain.get(f"{cells[0]}\t{cells[1]}")):
                    spellings[word], names = f"{start}\t{cells[2]}", table.names.setdefault(cells[0], {})
                    if len(cells) == 4 or cells[2] not in names:
                        names[cells[2]] = word if len(cells) == 3 or cells[3] == word else cells[3]
                    continue
            if word == ANY_WORD and rest.endswith(f"\t{TABLE}") and rest.count("\t") == 1:
                table, plain = tables.setdefault(rest.partition("\t")[0], Table()), {}
                spellings = table.spellings
            elif not self._declares(path, number, line):
                entry, _ = parse(checked := self._checked(path, number, line, False, known))
                if is_format_1 and entry.strength != Strength.BULK:
                    self.edits_of_format_1.append(checked)
                    continue
                _add_stored(table, entry)
                start = f"{entry.type}\t{entry.strength}"
                plain[start] = sys.intern(f"\t{start}")
        return {name: table for name, table in tables.items() if table.spellings or name != MIGRATED}

    def _declares(self, path: Path, number: int, line: str) -> bool:
        cells = line.split("\t") if line.lower().endswith(NEW_TYPE) else ()
        if is_declaration := len(cells) == 3 and cells[2].strip().lower() == NEW_TYPE:
            with _at(path, number):
                self.checks.declare(cells[1:2])
        return is_declaration

    def _checked(self, path: Path, number: int, line: str, is_correction: bool, known: dict[Any, Any]) -> str:
        with _at(path, number):
            return self.checks.line(line, is_correction, known)


@contextmanager
def _at(path: Path, number: int) -> Iterator[None]:
    try:
        yield
    except LexiconError as error:
        raise error.at(path, number) from None


def _add_stored(table: Table, entry: Entry) -> None:
    """In a file, a concept's name can be on a later line than its first word."""
    table.add(entry)
    if entry.id and entry.name:
        table.names[entry.type][entry.id] = entry.name


def _table_of(lines: Iterable[str]) -> Table:
    table = Table()
    for line in lines:
        _add_stored(table, parse(line)[0])
    return table


def _table_lines(table: Table) -> list[str]:
    """Sorted by word. A concept's name stands once: beside the word that is the name, or else beside its first."""
    stored = sorted(table.spellings.items())
    lines = [key + line if line[0] == "\t" else line for key, own in stored for line in own.split("\n")]
    places: dict[tuple[str, str], int] = {}
    for index, cells in enumerate(line.split("\t") for line in lines) if table.names else ():
        if (
            len(cells) > 3
            and cells[3]
            and ((cells[1], cells[3]) not in places or cells[0] == table.names[cells[1]][cells[3]])
        ):
            places[cells[1], cells[3]] = index
    for (entity_type, concept_id), index in places.items():
        cells = lines[index].split("\t")
        lines[index] = "\t".join([*cells[:4], table.names[entity_type][concept_id], *cells[5:]]).rstrip("\t")
    return lines


def _is_same(old: Table | None, new: Table | None) -> bool:
    return old is new or (
        old is not None and new is not None and (old.spellings, old.names) == (new.spellings, new.names)
    )


def _declarations(names: Iterable[str]) -> list[str]:
    return [f"{ANY_WORD}\t{name}\t{NEW_TYPE}" for name in names]


def _used(names: Sequence[str], tables: dict[str, Table]) -> list[str]:
    return [name for name in names if any(name in table.types for table in tables.values())]


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(line + "\n" for line in lines)


def _corrections_beside(path: Path) -> Path:
    return path.with_suffix(f".corrections{path.suffix}")


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _format(path: Path) -> int:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        number = int(found[1]) if (found := _HEADER.match(file.readline(100))) else 1
    if number > FORMAT_VERSION:
        raise LexiconError(f"{path}:1: this file has a newer format. Upgrade lexbert to read it.")
    return number


def _lines(path: Path, numbered: Iterable[tuple[int, str]] | None = None) -> Iterator[tuple[int, str]]:
    """The filled lines after the header, with their numbers: all of the file's, or those of `numbered`."""
    _format(path)
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1) if numbered is None else numbered:
                if (line := line.rstrip()) and not (number == 1 and line.startswith("# lexbert ")):
                    yield number, line
    except UnicodeDecodeError:
        raise LexiconError(f"{path}: this is not UTF-8 text. Save it again as UTF-8.") from None


def _lines_for(path: Path, entries: Collection[Entry]) -> Iterator[tuple[int, str]]:
    return _lines(path, _likely_lines(path.read_bytes(), entries))


def _likely_lines(data: bytes, entries: Collection[Entry]) -> Iterator[tuple[int, str]]:
    """The lines that an edit of these entries needs, and a few others.

    This takes no Python step for each line, so that an edit is quick beside a million entries in any order.
    """
    import numpy as np  # slow to import, and commands that only write a file need none

    data = data.removeprefix(b"\xef\xbb\xbf")
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    array = np.frombuffer(data + b"\n" * 16, dtype=np.uint8)
    starts = np.r_[0, np.flatnonzero(array[: len(data)] == ord("\n")) + 1]

    def line(index: int) -> str:
        return data[starts[index] : starts[index + 1] if index + 1 < len(starts) else None].decode().rstrip()

    def with_cell(cells: Iterable[str]) -> list[int]:
        found = (re.finditer(re.escape(f"\t{cell}".encode()) + rb"[\t\r\n]", data) for cell in set(cells) if cell)
        return list(np.searchsorted(starts, [cell.start() for own in found for cell in own], "right") - 1)

    def with_word(words: Collection[str]) -> list[int]:
        """The lines whose first characters all have a place in the words."""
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
        return list(np.concatenate([*kept, going]))

    def spelling(words: Collection[str], indices: Iterable[int]) -> list[Entry]:
        keys = {*words, *map(key_of, words)}
        return [
            parse(own)[0]
            for own in map(line, indices)
            if own.count("\t") > 2 and key_of(own.partition("\t")[0]) in keys
        ]

    words = {ANY_WORD, *(part for entry in entries for part in (entry.word, entry.name) if part)}
    chosen = with_word(words)
    found = spelling(words, chosen)
    if names := {entry.name for entry in found if not entry.id} - words - {""}:  # each may be a spelling with an id
        chosen += with_word(names)
        found = spelling(words | names, chosen)
    chosen += with_cell(
        [*(entry.id for entry in (*entries, *found)), *(entry.name for entry in (*entries, *found) if not entry.id)]
    )
    for index in sorted(set(chosen)):
        yield index + 1, line(index)
