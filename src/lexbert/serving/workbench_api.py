"""The routes for the workspace: its state, its collections of texts, and their reviews."""

from collections.abc import Sequence
from itertools import chain, islice
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response
from pydantic import Field

from ..corpora.examples import Example, checked_text
from ..errors import InputError
from ..files.json_lines import to_json
from ..files.text_columns import DEFAULT_FIELD
from ..lexicon_entries import Entry, parse
from ..lexicon_files import Summary
from ..spans import Span
from ..text import key_of
from . import summaries
from .guards import MAX_FILE_BYTES
from .learning import is_from_a_list
from .links import linked_entities
from .refusals import as_json
from .schemas import FILE_BODY, Closed, Id, Json, Limit, Offset, Uploaded
from .studio import Studio
from .training_api import training_state
from .uploads import SHOWN_CHARACTERS, SHOWN_ROWS
from .workbench import Workbench
from .workspace import Filter, MissingError, Row, StoredReview

DRAWN_EVERY = 5  # in the order of reviewing, each fifth text is from the random sample


class Place(Closed):
    start: int
    end: int
    entity_group: str

    def to_span(self) -> Span:
        return Span(self.start, self.end, self.entity_group)


class Detail(Place):
    """What an entity means in this one text, whatever the lexicon says."""

    id: str = ""
    name: str | None = Field(None, description="With `id`, its concept. Empty if it has none.")
    context: list[str] | None = None

    def to_fields(self) -> Json:
        concept = {} if self.name is None else {"id": checked_text(self.id), "name": checked_text(self.name)}
        return concept | ({} if self.context is None else {"context": sorted(map(checked_text, self.context))})


Places = Annotated[list[Place], Field(fail_fast=True)]


class Review(Closed):
    entities: Places
    seen: Places | None = Field(
        None, description="The entities that the reviewer saw. If the row has others by now, nothing is changed."
    )
    details: list[Detail] = Field([], description="Those given earlier stay as long as their entity does.")


class WholeReview(Closed):
    """As `/reviews/list` gives it."""

    id: int
    text: str
    entities: Places
    predicted: Places
    is_held_out: bool
    details: list[Detail]

    @classmethod
    def of(cls, review: StoredReview) -> Json:
        def place(span: Span) -> Json:
            return dict(zip(Place.model_fields, span, strict=True))

        places = {"entities": list(map(place, review.spans)), "predicted": list(map(place, review.predicted))}
        details = [place(span) | fields for span, fields in review.details]
        return {"id": review.id, "text": review.text, "is_held_out": review.is_held_out, "details": details} | places

    def to_stored(self) -> StoredReview:
        spans, predicted = (sorted(place.to_span() for place in own) for own in (self.entities, self.predicted))
        details = [(detail.to_span(), detail.to_fields()) for detail in self.details]
        return StoredReview(self.id, self.text, spans, predicted, self.is_held_out, details)


def workbench_routes(studio: Studio) -> APIRouter:
    routes = APIRouter()
    _add_collections(routes, studio)
    _add_rows(routes, studio)
    _add_reviews(routes, studio)
    return routes


def _add_collections(routes: APIRouter, studio: Studio) -> None:
    @routes.get("/workspace")
    def state() -> Json:
        """The collections and their progress, the reviews' score, the last edit and any training."""
        projects = studio.draft and studio.project_names()
        state: Json = {"model": studio.name, "projects": projects, "max_file_bytes": MAX_FILE_BYTES}
        if studio.has_project:
            state |= training_state(studio)
            state |= _state_of_model(studio) if studio.project.served else {}
        return state

    @routes.post("/columns", openapi_extra=FILE_BODY)
    def columns(file: Uploaded) -> Json:
        """A file's sheets, columns and first rows, to choose from. Nothing is kept."""
        return dict(file.columns())

    @routes.post("/collections", openapi_extra=FILE_BODY)
    def add_collection(file: Uploaded, field: str = DEFAULT_FIELD, dry_run: bool = False) -> Json:
        """Keep a file's texts, and tag them in the background. A dry run gives their number and the first ones."""
        file = file._replace(field=field)
        if dry_run:
            texts = [text for text in file.texts() if text.strip()]
            return {"size": len(texts), "texts": [text[:SHOWN_CHARACTERS] for text in texts[:SHOWN_ROWS]]}
        return {"id": studio.bench.workspace.add_collection(file)}

    @routes.delete("/collections/{collection}")
    def remove_collection(collection: Id) -> Json:
        """Its reviews stay."""
        studio.bench.workspace.remove_collection(studio.bench.workspace.known(collection))
        return {}


def _filter(
    search: Annotated[str, Query(description="A part of the text, or a whole cell of another column.")] = "",
    reviewed: bool | None = None,
    type: str | None = None,
    word: Annotated[str | None, Query(description="That of an entity.")] = None,
    below: Annotated[float | None, Query(description="A score.")] = None,
    group: Annotated[str | None, Query(description="That of a count.")] = None,
    order: Literal["doubt", "file"] = "doubt",
) -> Filter:
    return Filter(search, reviewed, type, word, below, None if group is None else [group], order)


def _add_rows(routes: APIRouter, studio: Studio) -> None:
    @routes.get("/collections/{collection}/rows")
    def find_rows(
        collection: Id, wanted: Annotated[Filter, Depends(_filter)], offset: Offset = 0, limit: Limit = 25
    ) -> Json:
        """A page of rows. `type`, `word`, `below` and `group` must all hold for one entity."""
        bench = studio.bench
        total, ids = bench.workspace.find(bench.workspace.known(collection), wanted, offset, limit)
        return {"total": total, "rows": list(map(_row, bench.show(ids)))}

    @routes.get("/collections/{collection}/order")
    def order_of_review(collection: Id, wanted: Annotated[Filter, Depends(_filter)]) -> list[int]:
        """The ids of all rows that pass, so that a reviewer can page through them while reviews change the order.

        If nothing but `reviewed` narrows them, texts of the random sample are mixed in among the least certain.
        """
        bench = studio.bench
        bench.workspace.known(collection)
        if wanted.groups:
            wanted = wanted._replace(groups=summaries.groups_counted_as(bench, collection, wanted.groups[0]))
        ids = bench.workspace.find(collection, wanted)[1]
        if wanted not in (Filter(), Filter(reviewed=False)):
            return ids
        return _mixed(ids, bench.workspace.sample_ids(collection, reviewed=[False]))

    @routes.get("/rows")
    def rows(id: Annotated[list[int], Query(max_length=1000)], link: bool = False) -> list[Json]:
        """These rows as they are now, with the short `cells` of their other columns."""
        return _shown(studio.bench, id, link)


def _add_reviews(routes: APIRouter, studio: Studio) -> None:
    @routes.put("/rows/{row}/review")
    def review(row: Id, review: Review, link: bool = False) -> Json:
        """Set the entities of the row's text. The model never changes them."""
        seen = None if review.seen is None else [place.to_span() for place in review.seen]
        details = {detail.to_span(): detail.to_fields() for detail in review.details}
        (bench := studio.bench).review(row, [place.to_span() for place in review.entities], seen, details)
        return _shown(bench, [row], link, is_on_screen=False)[0]

    @routes.delete("/rows/{row}/review")
    def withdraw(row: Id) -> Json:
        """Give the row's text back to the model. `withdrawn` is what `PUT /reviews` takes to undo that."""
        bench = studio.bench
        text = bench.row(row).text
        old = [WholeReview.of(review) for review in bench.workspace.reviews() if review.text == text]
        bench.withdraw(text)
        return _row(bench.row(row)) | {"withdrawn": next(iter(old), None)}

    @routes.get("/reviews")
    def reviews() -> Response:
        """The reviews of all collections, as JSON Lines that `lexbert train` reads."""
        examples = (Example(review.text, tuple(review.spans)) for review in studio.bench.workspace.reviews())
        return Response("".join(to_json(example.to_record()) for example in examples), media_type="application/jsonl")

    @routes.get("/reviews/list")
    def list_reviews(search: str = "", offset: Offset = 0, limit: Limit = 25) -> Json:
        """The latest first, also those whose collection has been deleted."""
        found = [
            review for review in reversed(studio.bench.workspace.reviews()) if key_of(search) in key_of(review.text)
        ]
        return {"total": len(found), "reviews": list(map(WholeReview.of, found[offset : offset + limit]))}

    @routes.delete("/reviews/{review}")
    def withdraw_review(review: Id) -> Json:
        bench = studio.bench
        if (found := next((own for own in bench.workspace.reviews() if own.id == review), None)) is None:
            raise MissingError(f"There is no review {review}. It may have been withdrawn.", code="try_again")
        bench.withdraw(found.text)
        return {"withdrawn": WholeReview.of(found)}

    @routes.put("/reviews")
    def restore(review: WholeReview) -> Json:
        """Put a withdrawn review back."""
        studio.bench.restore(review.to_stored())
        return {}


def _state_of_model(studio: Studio) -> Json:
    bench, editor = studio.bench, studio.editor
    try:
        learning: Json = {"learns_in_seconds": is_from_a_list(studio.project.trainable_folder())}
    except InputError as error:
        learning = {"cannot_learn": as_json(error)}
    return learning | {
        "revision": bench.workspace.revision,
        "lexicon_revision": bench.lexicon_revision,
        "file": str(bench.workspace.path),
        "types": editor.types,
        "lexicon_types": list(editor.lexicon.types or ()),
        "cue_types": editor.lexicon.cue_types,
        "has_ids": editor.lexicon.has_identities,
        "takes_evidence": editor.takes_evidence,
        "collections": bench.workspace.collections(),
        "problem": bench.problem and str(bench.problem),
        "coded_problem": bench.problem and as_json(bench.problem),
        "reviews": bench.workspace.agreement(),
        "last_edit": _edit(editor.last),
        "undone": _edit(editor.undone),
    }


def _mixed(ids: Sequence[int], drawn: Sequence[int]) -> list[int]:
    """A drawn text comes in its own turn, and never because the model doubts it."""
    is_drawn = set(drawn)
    others = (row for row in ids if row not in is_drawn)
    return [*chain.from_iterable([*islice(others, DRAWN_EVERY - 1), row] for row in drawn), *others]


def _shown(bench: Workbench, ids: Sequence[int], link: bool, is_on_screen: bool = True) -> list[Json]:
    rows = bench.show(ids) if is_on_screen else list(map(bench.row, ids))
    if link:
        linked_entities(bench.editor.lexicon, (entity for row in rows for entity in row.entities))
    return [_row(row) | {"cells": row.cells, "is_drawn": row.is_drawn} for row in rows]


def _row(row: Row) -> Json:
    state = {"reviewed": row.review is not None, "stale": row.stale > 0}
    return {"id": row.id, "number": row.number, "text": row.text, "entities": row.entities, **state}


def _edit(summary: Summary | None) -> Json | None:
    """Its first entry or its table, and how many entries it has."""
    if summary is None:
        return None
    is_entry = summary.action in ("add", "remove", "reject")
    entry = parse(summary.subject)[0] if is_entry else Entry(summary.subject, "")
    return entry._asdict() | {
        "action": summary.action,
        "removed": "remove" in summary.action,
        "count": summary.size,
        "is_table": not is_entry,
    }
