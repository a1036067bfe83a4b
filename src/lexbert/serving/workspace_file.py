"""Finding and opening the file of a workspace."""

import json
import sqlite3
from collections.abc import Collection, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import InputError
from ..files.table_names import SEPARATOR
from ..lexicon_files import LEXICON_FILE
from .workspace import Workspace, connect, empty_journal

FORMAT_VERSION = 2


def open_workspace(path: Path, types: Sequence[str]) -> Workspace:
    """One server at a time can have it open. A new one is for a model with these `types`."""
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(path.with_name(f".{path.name}.lock"), timeout=0, thread_local=False))
            path.touch(0o600)  # SQLite gives its journal the same mode
            db = held.enter_context(closing(connect(path)))  # or each request would make and remove that journal
            if not db.execute("SELECT * FROM sqlite_master").fetchall():
                schema = Path(__file__).with_name("schema.sql").read_text("utf-8")
                db.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {schema}")
                db.executemany("INSERT INTO types VALUES (?)", ([name] for name in types))
                db.commit()
            if db.execute("PRAGMA user_version").fetchall() == [(1,)]:
                _migrate_from_format_1(db)
            if db.execute("PRAGMA user_version").fetchall() != [(FORMAT_VERSION,)]:
                raise sqlite3.DatabaseError("it is another program's, or a newer lexbert's")
            db.execute("SELECT * FROM followed").fetchall()
            empty_journal(path)  # a server may have been killed in the middle of a change
        except Timeout:
            raise InputError("another server has this open. Stop it, or choose another --workspace.", path) from None
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"cannot keep texts here ({error}). Choose another --workspace.", path) from None
        return Workspace(path, held.pop_all())


def _migrate_from_format_1(db: sqlite3.Connection) -> None:
    """It had a column for each of an entity's id, name and ids."""

    def details(entry_id: str, name: str, ids: str) -> str:
        fields = {"id": entry_id, "name": name, "ids": ids and ids.split(SEPARATOR)}
        return json.dumps({key: value for key, value in fields.items() if value}, ensure_ascii=False)

    db.create_function("details_of", 3, details)
    db.executescript(
        """BEGIN;
        ALTER TABLE mentions ADD details TEXT NOT NULL DEFAULT '{}';
        UPDATE mentions SET details = details_of(id, name, ids);
        ALTER TABLE mentions DROP id;
        ALTER TABLE mentions DROP name;
        ALTER TABLE mentions DROP ids;
        PRAGMA user_version = 2;
        COMMIT;"""
    )


def default_path(model: Path | None, types: Collection[str]) -> Path:
    """Beside the model, where one that is retrained from it finds it too. A model with other types gets its own."""
    places = model.parents if model else [Path.cwd(), *Path.cwd().parents]
    folder = next((place for place in places if not (place / LEXICON_FILE).exists()), Path.home())
    paths = (folder / ("workbench.db" if number == 1 else f"workbench-{number}.db") for number in count(1))
    return next(path for path in paths if _types_of(path) <= set(types))


def _types_of(path: Path) -> set[str]:
    with suppress(OSError, sqlite3.Error):  # opening it as a workspace reports the error
        if path.exists():
            with closing(connect(path)) as db:
                return {name for [name] in db.execute("SELECT name FROM types")}
    return set()
