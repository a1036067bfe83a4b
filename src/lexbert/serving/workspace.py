"""The workbench's texts, their entities and their reviews, in one SQLite file."""

import heapq
import json
import re
import sqlite3
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict

from ..errors import InputError
from ..evaluation.doubt import doubt
from ..jobs.counting import Form
from ..jobs.streaming import SCORE_DIGITS
from ..lexicon_files import digest_of
from ..spans import Span
from ..tagging_entities import Entity, details_of, spans_of
from ..text import key_of
from .uploads import MAX_CELL, Upload

MAX_KEYS = 50  # more words than this are not looked for one by one
SAMPLED_SHARE, MAX_SAMPLE = 0.1, 300  # of a collection's texts

_LISTED = "IN (SELECT value FROM json_each(?))"


Details = dict[Span, dict[str, Any]]  # the id, name or context that a person gave an entity, in one text


class MissingError(InputError):
    """There is no such collection or row."""


class ConflictError(InputError):
    """The request was made for a state that has passed, or has yet to come."""


class Row(NamedTuple):
    id: int
    number: int
    text: str
    stale: int
    basis: str | None
    review: list[Span] | None
    entities: list[Entity]
    cells: list[str]
    is_drawn: bool
    details: Details  # of its review


class Review(NamedTuple):
    number: int | None  # of a row with its text, if the collection at hand has one
    text: str
    spans: list[Span]


class StoredReview(NamedTuple):
    """All that it takes to put a withdrawn review back."""

    id: int
    text: str
    spans: list[Span]
    predicted: list[Span]
    is_held_out: bool
    details: list[tuple[Span, dict[str, Any]]]


class Filter(NamedTuple):
    """`type`, `word`, `below` and one of `groups` must all hold for one entity."""

    search: str = ""
    reviewed: bool | None = None
    type: str | None = None
    word: str | None = None
    below: float | None = None
    groups: Sequence[str] | None = None
    order: Literal["doubt", "file"] = "doubt"


class Progress(TypedDict):
    id: int
    name: str
    sheet: str | None
    size: int
    stale: int
    reviewed: int


class Agreement(TypedDict):
    """How many reviews left the model's entities as they were."""

    count: int
    agreed: int


class Workspace:
    """Any thread may call it. A change is on disk when its method returns, and moves `revision` on."""

    def __init__(self, path: Path, held: ExitStack) -> None:
        self.path, self.close, self.revision = path, held.close, time.time_ns() // 1000

    def add_collection(self, file: Upload) -> int:
        texts = file.texts_and_cells()
        rows = [(n, key_of(text), text, joined(cells)) for n, (text, cells) in enumerate(texts, 1) if text.strip()]
        with self._writing() as db:
            values = file.name, len(rows), file.sheet, file.field, file.data, file.header_line
            collection = db.execute("INSERT INTO collections VALUES (NULL, ?, ?, ?, ?, ?, ?)", values).lastrowid or 0
            reviewed = {text for [text] in db.execute("SELECT text FROM reviews")}
            insert = "INSERT INTO rows (collection, reviewed, number, key, text, cells) VALUES (?, ?, ?, ?, ?, ?)"
            db.executemany(insert, ((collection, row[2] in reviewed, *row) for row in rows))
            draw_sample(db, collection)
        return collection

    def remove_collection(self, collection: int) -> None:
        with self._writing() as db:
            db.execute("DELETE FROM collections WHERE id = ?", [collection])

    def collections(self) -> list[Progress]:
        """The newest first."""
        found = self._select(
            """SELECT id, name, sheet, size,
                (SELECT count(*) FROM rows WHERE collection = c.id AND stale),
                (SELECT count(*) FROM rows WHERE collection = c.id AND reviewed)
            FROM collections c ORDER BY id DESC"""
        )
        return [Progress(id=c[0], name=c[1], sheet=c[2], size=c[3], stale=c[4], reviewed=c[5]) for c in found]

    def known(self, collection: int) -> int:
        if not self._select("SELECT id FROM collections WHERE id = ?", collection):
            raise MissingError(f"There is no collection {collection}. It may have been deleted.", code="deleted")
        return collection

    def file(self, collection: int) -> Upload:
        query = "SELECT name, data, sheet, field, header_line FROM collections WHERE id = ?"
        return Upload(*self._select(query, collection)[0])

    def find(self, collection: int, wanted: Filter, offset: int = 0, limit: int = -1) -> tuple[int, list[int]]:
        """How many rows pass, and the ids of one page of them. By default, of all."""
        tests, values = ["collection = ?"], list[object]([collection])
        if key := key_of(wanted.search):
            tests.append("(instr(key, ?) OR cells LIKE ? ESCAPE '!')")
            values += key, "%" + joined([re.sub("[%_!]", r"!\g<0>", wanted.search.strip()[: MAX_CELL + 1])]) + "%"
        groups = None if wanted.groups is None else json.dumps(wanted.groups)
        of_row = _given({"reviewed = ?": wanted.reviewed})
        of_entity = _given({"type = ?": wanted.type, "word = ? COLLATE NOCASE": wanted.word})
        of_entity |= _given({"score < ?": wanted.below, f"count_group {_LISTED}": groups})
        tests += of_row
        if groups or wanted.word:  # few rows pass, so it is quicker to start from the mentions
            tests.append(f"id IN (SELECT row FROM mentions WHERE {' AND '.join(of_entity)})")
        elif of_entity:
            tests.append(f"EXISTS (SELECT * FROM mentions WHERE row = rows.id AND {' AND '.join(of_entity)})")
        order = "reviewed, doubt DESC, id" if wanted.order == "doubt" else "id"
        [[total, ids]] = self._select(
            f"""WITH passed AS (SELECT id, reviewed, doubt FROM rows WHERE {" AND ".join(tests)})
            SELECT (SELECT count(*) FROM passed), json_group_array(id)
            FROM (SELECT id FROM passed ORDER BY {order} LIMIT ? OFFSET ?)""",
            *(*values, *of_row.values(), *of_entity.values(), limit, offset),
        )
        return total, json.loads(ids)

    def sample(self, collection: int) -> list[Row]:
        """The rows that were drawn at random, in the order of the draw."""
        return self.rows(self.sample_ids(collection))

    def sample_ids(self, collection: int, reviewed: Collection[bool] = (False, True)) -> list[int]:
        query = f"SELECT id FROM rows WHERE collection = ? AND draw AND reviewed {_LISTED} ORDER BY draw"
        return [row for [row] in self._select(query, collection, json.dumps(list(reviewed)))]

    def rows(self, ids: Sequence[int]) -> list[Row]:
        with self._reading() as db:
            return _rows(db, ids)

    def containing(self, collection: int | None, keys: Collection[str] | None) -> tuple[list[Review], list[int]]:
        """What may contain one of the keys: reviews from any collection, and the ids of this one's other rows."""
        test, values = _containing(keys)
        with self._reading() as db:
            numbers = dict(db.execute("SELECT text, number FROM rows WHERE collection = ? AND reviewed", [collection]))
            reviews = db.execute(f"SELECT text, spans FROM reviews WHERE {test} ORDER BY id", values)
            query = f"SELECT json_group_array(id) FROM rows WHERE collection = ? AND NOT reviewed AND {test}"
            ids = sorted(json.loads(db.execute(query, [collection, *values]).fetchone()[0]))
            return [Review(numbers.get(text), text, _spans(spans)) for text, spans in reviews], ids

    def followed(self) -> str | None:
        """The `stamp` that `mark_stale` was last given."""
        [[stamp]] = self._select("SELECT stamp FROM followed")
        return stamp and str(stamp)

    def mark_stale(self, keys: Collection[str] | None, stamp: str) -> None:
        """The rows that may have one of the keys, and those given a concept by hand, which may have been renamed."""
        test, values = _containing(keys)
        has_details = "reviewed AND text IN (SELECT text FROM reviews WHERE details != '[]')"
        with self._writing() as db:
            db.execute(f"UPDATE rows SET stale = stale + 1 WHERE {test} OR {has_details}", values)
            db.execute("UPDATE followed SET stamp = ?", [stamp])

    def stale_ids(self, limit: int, first: Sequence[int]) -> list[int]:
        """Those among `first`, or else some of their collection, or else of the newest."""
        found = (
            self._select(f"SELECT id FROM rows WHERE id {_LISTED} AND stale", json.dumps(first))
            or self._select(
                "SELECT id FROM rows WHERE stale AND collection = (SELECT collection FROM rows WHERE id = ?) LIMIT ?",
                *(first[0] if first else None, limit),
            )
            or self._select("SELECT id FROM rows WHERE stale ORDER BY collection DESC LIMIT ?", limit)
        )
        return [row for [row] in found]

    def settle(self, results: Iterable[tuple[Row, str, Sequence[Entity] | None]]) -> None:
        """Store each row's basis and any new entities, unless it has become stale again since it was read."""
        with self._writing() as db:
            for row, basis, entities in results:
                update = "UPDATE rows SET stale = 0, basis = ? WHERE id = ? AND stale = ? AND basis IS ?"
                if db.execute(update, (basis, row.id, row.stale, row.basis)).rowcount and entities is not None:
                    _set_entities(db, row.id, entities)

    def review(
        self, row_id: int, entities: Sequence[Entity], details: Details, basis: str, seen: Sequence[Span] | None
    ) -> None:
        with self._writing() as db:
            row = only_row(_rows(db, [row_id]), row_id)
            before, after = sorted(spans_of(row.entities)), sorted(spans_of(entities))
            if row.basis is None:
                raise ConflictError("This text has not been tagged yet. Try again in a moment.", code="not_tagged_yet")
            if seen is not None and sorted(seen) != before:
                message = "This text's entities have changed since you saw them. Look at them again."
                raise ConflictError(message, code="text_has_changed")
            same = db.execute("SELECT id, draw FROM rows WHERE text = ?", [row.text]).fetchall()
            is_drawn = any(draw for _, draw in same)
            _store(db, StoredReview(0, row.text, after, before, is_drawn, list(details.items())))
            for own, _ in same:
                # The model may be at work on a stale row. `settle` drops its result, since `stale` has risen.
                update = "UPDATE rows SET reviewed = 1, stale = stale + (stale > 0), basis = ? WHERE id = ?"
                db.execute(update, (basis, own))
                _set_entities(db, own, entities)

    def withdraw(self, text: str) -> None:
        with self._writing() as db:
            db.execute("DELETE FROM reviews WHERE text = ?", [text])
            db.execute("UPDATE rows SET reviewed = 0, stale = stale + 1, basis = NULL WHERE text = ?", [text])

    def restore(self, review: StoredReview) -> None:
        with self._writing() as db:
            _store(db, review)
            db.execute("UPDATE rows SET reviewed = 1, stale = stale + 1, basis = '' WHERE text = ?", [review.text])

    def reviews(self) -> list[StoredReview]:
        """The oldest first."""
        query = "SELECT id, text, spans, predicted, is_held_out, details FROM reviews ORDER BY id"
        return [
            StoredReview(number, text, _spans(spans), _spans(predicted), bool(held), list(_details(details).items()))
            for number, text, spans, predicted, held, details in self._select(query)
        ]

    def add_models(self, names: Iterable[str], types: Iterable[str]) -> None:
        """Note a model that uses the workspace. The first one's types are those that later ones must have."""
        with self._writing() as db:
            db.executemany("INSERT OR IGNORE INTO models VALUES (?)", ([name] for name in names))
            if not db.execute("SELECT * FROM types").fetchall():
                db.executemany("INSERT INTO types VALUES (?)", ([name] for name in types))

    def agreement(self) -> Agreement:
        [[count, agreed]] = self._select("SELECT count(*), total(spans = predicted) FROM reviews")
        return Agreement(count=count, agreed=int(agreed))

    def mentions(self, collection: int) -> Iterator[tuple[int, Form]]:
        form = cache(lambda word, name, details: Form.of({"word": word, "entity_group": name} | json.loads(details)))
        return ((row, form(*fields)) for row, *fields in self._of_mentions(collection, "row, word, type, details"))

    def scored_words(self, collection: int) -> Iterator[dict[str, Any]]:
        """The word, type and score of each entity."""
        found = self._of_mentions(collection, "word, type, score")
        return ({"word": word, "entity_group": name, "score": score} for word, name, score in found)

    def entities(self, collection: int) -> dict[int, list[Entity]]:
        """By the number of their text."""
        query = "SELECT number, mentions.* FROM rows JOIN mentions ON row = rows.id WHERE collection = ?"
        return _grouped(self._select(query + " ORDER BY rows.id, start, end DESC", collection))

    def dismiss(self, word: str, entity_type: str) -> None:
        with self._writing() as db:
            db.execute("INSERT OR IGNORE INTO dismissed VALUES (?, ?)", (key_of(word), entity_type))

    def dismissed(self) -> set[tuple[str, str]]:
        """Each word's key, and its type."""
        return set(self._select("SELECT word, type FROM dismissed"))

    def _of_mentions(self, collection: int, columns: str) -> Any:
        """They come as one value, since for each row of a result a thread would wait its turn in the interpreter."""
        query = f"SELECT json_group_array(json_array({columns})) FROM rows JOIN mentions m ON row = rows.id"
        return json.loads(self._select(f"{query} WHERE collection = ?", collection)[0][0])

    def _select(self, query: str, *values: object) -> list[Any]:
        with self._reading() as db:
            return db.execute(query, values).fetchall()

    @contextmanager
    def _reading(self, begin: str = "BEGIN") -> Iterator[sqlite3.Connection]:
        with closing(connect(self.path)) as db, db:
            db.execute(begin)
            yield db

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._reading("BEGIN IMMEDIATE") as db:
                yield db
        except sqlite3.OperationalError as error:
            message = f"nothing was changed, since this cannot be written: {error}."
            raise InputError(message, self.path, code="cannot_write") from error
        self.revision += 1
        empty_journal(self.path)


def draw_sample(db: sqlite3.Connection, collection: int) -> None:
    """Draw texts by their hashes, which know nothing of the model. A file that is opened again gets the same ones."""
    rows = {text: row for row, text in db.execute("SELECT id, text FROM rows WHERE collection = ?", [collection])}
    drawn = heapq.nsmallest(min(int(SAMPLED_SHARE * len(rows)), MAX_SAMPLE), rows, key=digest_of)
    db.executemany("UPDATE rows SET draw = ? WHERE id = ?", enumerate(map(rows.get, drawn), 1))


def joined(cells: Iterable[str]) -> str:
    return "\t".join(["", *cells, ""])


def empty_journal(path: Path) -> None:
    """Move the changes from `FILE-wal` into the file. Otherwise a killed server leaves texts there, deleted or not."""
    # If this fails, as on a full disk, the changes are safe in the journal, and the next one tries again.
    with suppress(sqlite3.OperationalError), closing(connect(path)) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def connect(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
    # Sorting in a temporary file, or leaving deleted pages as they are, would leave texts on the disk.
    db.executescript(
        f"PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY; PRAGMA secure_delete = ON; PRAGMA mmap_size = {2**30}"
    )
    return db


def only_row(rows: Sequence[Row], row_id: int) -> Row:
    if not rows:
        raise MissingError(f"There is no row {row_id}. Its collection may have been deleted.", code="deleted")
    return rows[0]


def _given(tests: dict[str, object]) -> dict[str, object]:
    return {test: value for test, value in tests.items() if value is not None}


def _containing(keys: Collection[str] | None) -> tuple[str, list[str]]:
    if keys is None or len(keys) > MAX_KEYS:
        return "TRUE", []
    return f"({' OR '.join(['FALSE', *['instr(key, ?)'] * len(keys)])})", list(keys)


def _rows(db: sqlite3.Connection, ids: Sequence[int]) -> list[Row]:
    listed = [json.dumps(ids)]
    entities = _grouped(
        db.execute(f"SELECT row, * FROM mentions WHERE row {_LISTED} ORDER BY row, start, end DESC", listed)
    )
    columns = "rows.id, number, text, stale, basis, spans, cells, draw, details"
    query = f"SELECT {columns} FROM rows LEFT JOIN reviews USING (text) WHERE rows.id {_LISTED}"
    found = {
        row: Row(
            row,
            number,
            text,
            stale,
            basis,
            spans and _spans(spans),
            entities.get(row, []),
            cells.split("\t")[1:-1],
            draw is not None,
            _details(details or "[]"),
        )
        for row, number, text, stale, basis, spans, cells, draw, details in db.execute(query, listed)
    }
    return [found[row] for row in ids if row in found]


def _store(db: sqlite3.Connection, review: StoredReview) -> None:
    """A review that is changed keeps what the model had at first."""
    spans, predicted, details = map(json.dumps, (review.spans, review.predicted, review.details))
    db.execute(
        """INSERT INTO reviews VALUES (NULL, ?, ?, ?, ?, ?, ?)
        ON CONFLICT (text) DO UPDATE SET spans = excluded.spans, details = excluded.details""",
        (key_of(review.text), review.text, spans, predicted, review.is_held_out, details),
    )


def _details(stored: str) -> Details:
    return {Span(*span): fields for span, fields in json.loads(stored)}


def _spans(stored: str) -> list[Span]:
    return [Span(*span) for span in json.loads(stored)]


def _grouped(mentions: Iterable[Any]) -> dict[int, list[Entity]]:
    """The entities under each first cell."""
    groups = defaultdict(list)
    for group, _, start, end, entity_type, score, word, _, details in mentions:
        entity: Any = {"start": start, "end": end, "entity_group": entity_type, "word": word, "score": score}
        groups[group].append(entity | json.loads(details))
    return groups


def _set_entities(db: sqlite3.Connection, row: int, entities: Sequence[Entity]) -> None:
    db.execute("UPDATE rows SET doubt = ? WHERE id = ?", (doubt(entities), row))
    db.execute("DELETE FROM mentions WHERE row = ?", [row])
    for entity in entities:
        span = entity["start"], entity["end"], entity["entity_group"], round(entity["score"], SCORE_DIGITS)
        values = row, *span, entity["word"], Form.of(entity).group, json.dumps(details_of(entity), ensure_ascii=False)
        db.execute("INSERT INTO mentions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)
