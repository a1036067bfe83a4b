"""Finding and opening the file of a workspace."""

import json
import sqlite3
from collections.abc import Collection
from contextlib import ExitStack, closing, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import InputError
from ..files.table_names import SEPARATOR
from ..lexicon_files import LEXICON_FILE
from .uploads import Upload
from .workspace import Workspace, connect, draw_sample, empty_journal, joined

FORMAT_VERSION = 3


def open_workspace(path: Path) -> Workspace:
    """One server at a time can have it open."""
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(path.with_name(f".{path.name}.lock"), timeout=0, thread_local=False))
            path.touch(0o600)  # SQLite gives its journal the same mode
            db = held.enter_context(closing(connect(path)))  # or each request would make and remove that journal
            if not db.execute("SELECT * FROM sqlite_master").fetchall():
                schema = Path(__file__).with_name("schema.sql").read_text("utf-8")
                db.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {schema} COMMIT;")
            for version, migrate in enumerate((_migrate_from_format_1, _migrate_from_format_2), 1):
                if db.execute("PRAGMA user_version").fetchall() == [(version,)]:
                    migrate(db)
            if db.execute("PRAGMA user_version").fetchall() != [(FORMAT_VERSION,)]:
                raise sqlite3.DatabaseError("it is another program's, or a newer lexbert's")
            db.execute("SELECT * FROM followed").fetchall()
            empty_journal(path)  # a server may have been killed in the middle of a change
        except Timeout:
            message = "another server has this open. Stop it, or choose another --workspace."
            raise InputError(message, path, code="workspace_in_use") from None
        except (OSError, sqlite3.Error) as error:
            message = f"cannot keep texts here ({error}). Choose another --workspace."
            raise InputError(message, path, code="cannot_write") from None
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


def _migrate_from_format_2(db: sqlite3.Connection) -> None:
    """It had no random samples, and knew neither its models nor its texts' other columns."""
    db.executescript(
        """BEGIN;
        CREATE TABLE models (name TEXT PRIMARY KEY);
        ALTER TABLE collections ADD header_line INTEGER;
        ALTER TABLE rows ADD cells TEXT NOT NULL DEFAULT '';
        ALTER TABLE rows ADD draw INTEGER;
        CREATE INDEX drawn_rows ON rows (collection, draw) WHERE draw;
        ALTER TABLE reviews ADD is_held_out INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE reviews ADD details TEXT NOT NULL DEFAULT '[]';
        PRAGMA user_version = 3;"""
    )
    for collection, *file in db.execute("SELECT id, name, data, sheet, field FROM collections").fetchall():
        draw_sample(db, collection)
        with suppress(InputError):  # its texts are in their rows all the same
            cells = {number: own for number, (_, own) in enumerate(Upload(*file).texts_and_cells(), 1)}
            rows = db.execute("SELECT id, number FROM rows WHERE collection = ?", [collection]).fetchall()
            db.executemany(
                "UPDATE rows SET cells = ? WHERE id = ?", ((joined(cells.get(n, ())), row) for row, n in rows)
            )
    db.commit()


def default_path(model: Path | None, names: Collection[str], types: Collection[str]) -> Path:
    """Beside the model. It shares a file only with the models that have one of these `names`, such as its ancestors."""
    places = model.parents if model else [Path.cwd(), *Path.cwd().parents]
    folder = next((place for place in places if not (place / LEXICON_FILE).exists()), Path.home())
    paths = (folder / ("workbench.db" if number == 1 else f"workbench-{number}.db") for number in count(1))
    return next(path for path in paths if _suits(path, set(names), set(types)))


def _suits(path: Path, names: set[str], types: set[str]) -> bool:
    """A file of format 2 names no models, so it goes to the first that has its types."""
    own_names, own_types = (_names_in(path, table) for table in ("models", "types"))
    return own_types <= types and not (own_names and own_names.isdisjoint(names))


def _names_in(path: Path, table: str) -> set[str]:
    with suppress(OSError, sqlite3.Error):  # opening it as a workspace reports the error
        if path.exists():
            with closing(connect(path)) as db:
                return {name for [name] in db.execute(f"SELECT name FROM {table}")}
    return set()
