"""The routes for collections of texts and their reviews. The page uses nothing but these and `/lexicon`."""

import os
import re
import shlex
import subprocess
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Response
from fastapi import Path as PathParameter
from pydantic import Field

from ..files.json_lines import to_json
from ..files.text_columns import DEFAULT_FIELD
from ..hub.checkpoints import is_export
from ..jobs.counting import used_fields
from ..lexicon_entries import Entry, parse
from ..lexicon_files import Summary
from ..spans import Span
from . import previews, summaries
from .editor import Editor
from .guards import MAX_FILE_BYTES
from .schemas import FILE_BODY, Closed, LexiconChange, Offset, Uploaded, token_check
from .workbench import Workbench
from .workspace import ConflictError, Filter, MissingError, Row

Json = dict[str, Any]
Limit = Annotated[int, Query(ge=1, le=1000)]
Id = Annotated[int, PathParameter(ge=0, lt=2**63)]


class Place(Closed):
    start: int
    end: int
    entity_group: str

    def to_span(self) -> Span:
        return Span(self.start, self.end, self.entity_group)


class Review(Closed):
    entities: Annotated[list[Place], Field(fail_fast=True)]
    seen: Annotated[list[Place], Field(fail_fast=True)] | None = Field(
        None, description="The entities that the reviewer saw. If the row has others by now, nothing is changed."
    )


def workbench_routes(bench: Workbench | str, editor: Editor, model: str) -> APIRouter:
    """In place of a workbench there can be the reason why the server has none."""

    def follow_lexicon() -> None:
        if isinstance(bench, str):
            raise ConflictError(bench)
        bench.follow_lexicon()

    routes = APIRouter(dependencies=[token_check(editor), Depends(follow_lexicon)])
    if isinstance(bench, str):
        routes.add_api_route("/workspace", lambda: None)  # where the page learns that reason
    else:
        _add_workspace(routes, bench, editor, model)
        _add_rows(routes, bench)
        _add_summaries(routes, bench, editor)
    return routes


def _add_workspace(routes: APIRouter, bench: Workbench, editor: Editor, model: str) -> None:
    @routes.get("/workspace")
    def state() -> Json:
        """The collections and their progress, the reviews' score and the last edit. `revision` changes with them."""
        return {
            "revision": bench.workspace.revision,
            "lexicon_revision": bench.lexicon_revision,
            "model": Path(model).name,
            "file": str(bench.workspace.path),
            "types": editor.types,
            "lexicon_types": list(editor.lexicon.types or ()),
            "takes_evidence": editor.takes_evidence,
            "collections": bench.workspace.collections(),
            "problem": bench.problem,
            "reviews": bench.workspace.agreement(),
            "is_export": is_export(Path(model)),
            "commands": _retraining(model, bench.workspace.path),
            "max_file_bytes": MAX_FILE_BYTES,
            "last_edit": _edit(editor.last),
            "undone": _edit(editor.undone),
        }

    @routes.post("/columns", openapi_extra=FILE_BODY)
    def columns(file: Uploaded) -> Json:
        """A file's sheets, columns and first rows, to choose from. Nothing is kept."""
        return dict(file.columns())

    @routes.post("/collections", openapi_extra=FILE_BODY)
    def add_collection(file: Uploaded, field: str = DEFAULT_FIELD) -> Json:
        """Keep a file's texts, and tag them in the background."""
        return {"id": bench.workspace.add_collection(file._replace(field=field))}

    @routes.delete("/collections/{collection}")
    def remove_collection(collection: Id) -> Json:
        """Its reviews stay."""
        bench.workspace.remove_collection(_known(bench, collection))
        return {}

    @routes.get("/reviews")
    def reviews() -> Response:
        """The reviews of all collections, as JSON Lines that `lexbert train` reads."""
        records = "".join(to_json(review.to_record()) for review in bench.workspace.reviews())
        return Response(records, media_type="application/jsonl")


def _add_rows(routes: APIRouter, bench: Workbench) -> None:
    @routes.get("/collections/{collection}/rows")
    def find_rows(
        collection: Id,
        search: str = "",
        reviewed: bool | None = None,
        type: str | None = None,
        below: Annotated[float | None, Query(description="A score.")] = None,
        group: Annotated[str | None, Query(description="That of a count.")] = None,
        order: Literal["doubt", "file"] = "doubt",
        offset: Offset = 0,
        limit: Limit = 25,
    ) -> Json:
        """A page of rows. `type`, `below` and `group` must all hold for one entity."""
        wanted = Filter(search, reviewed, type, below, group, order)
        total, ids = bench.workspace.find(_known(bench, collection), wanted, offset, limit)
        return {"total": total, "rows": list(map(_row, bench.show(ids)))}

    @routes.get("/rows")
    def rows(id: Annotated[list[int], Query(max_length=1000)]) -> list[Json]:
        """These rows as they are now."""
        return list(map(_row, bench.show(id)))

    @routes.put("/rows/{row}/review")
    def review(row: Id, review: Review) -> Json:
        """Set the entities of the row's text. The model never changes them."""
        seen = None if review.seen is None else [place.to_span() for place in review.seen]
        bench.review(row, [place.to_span() for place in review.entities], seen)
        return _row(bench.row(row))

    @routes.delete("/rows/{row}/review")
    def withdraw(row: Id) -> Json:
        """Give the row's text back to the model."""
        bench.withdraw(row)
        return _row(bench.row(row))

    @routes.get("/collections/{collection}/download")
    def download(collection: Id, format: Literal["xlsx", "csv", "tsv", "parquet", "jsonl"] = "jsonl") -> Response:
        """The file with its entities, as `lexbert tag` writes it. Reviews take the place of the model's entities."""
        if stale := sum(each["stale"] for each in bench.workspace.collections() if each["id"] == collection):
            raise ConflictError(f"Texts that are still to be tagged: {stale:,}. Try again when they are done.")
        file = bench.workspace.file(_known(bench, collection))
        data = file.tagged(bench.workspace.entities(collection), format)
        return Response(data, media_type="application/octet-stream")


def _add_summaries(routes: APIRouter, bench: Workbench, editor: Editor) -> None:
    @routes.get("/collections/{collection}/counts")
    def counts(collection: Id, search: str = "", offset: Offset = 0, limit: Limit = 100) -> Json:
        """What `lexbert count` gives."""
        found = summaries.counts(bench, _known(bench, collection), search)
        page = found[offset : offset + limit]
        fields = (*used_fields(page), "group")
        shown = [{field: getattr(count, field) for field in fields} for count in page]
        return {"total": len(found), "counts": shown}

    @routes.post("/preview")
    def preview(change: LexiconChange, collection: int | None = None, offset: Offset = 0) -> Json:
        """What `PATCH /lexicon` would do to the reviews and the rows. For the next part, give `tried` as `offset`."""
        chosen = None if collection is None else _known(bench, collection)
        part = previews.preview(bench, chosen, change.to_change(editor.lexicon), offset)
        effects = [effect._asdict() | {"changes": [each.kind for each in effect.changes]} for effect in part.effects]
        return part._asdict() | {"effects": effects}

    @routes.get("/collections/{collection}/suggestions")
    def suggestions(collection: Id, limit: Limit = 20) -> list[Json]:
        """Confident names that the lexicon lacks, each with any standard name that it may be an alias of."""
        ranked = summaries.suggestions(bench, _known(bench, collection))[:limit]
        return [
            dict(zip(item._fields[:4], item, strict=False)) | {"near": summaries.possible_names(editor.lexicon, item)}
            for item in ranked
        ]

    @routes.delete("/suggestions")
    def dismiss(word: str, type: str) -> Json:
        """Never suggest this word under this type again."""
        bench.workspace.dismiss(word, type)
        return {}


def _known(bench: Workbench, collection: int) -> int:
    if all(each["id"] != collection for each in bench.workspace.collections()):
        raise MissingError(f"There is no collection {collection}. It may have been deleted.")
    return collection


def _row(row: Row) -> Json:
    state = {"reviewed": row.review is not None, "stale": row.stale > 0}
    return {"id": row.id, "number": row.number, "text": row.text, "entities": row.entities, **state}


def _edit(summary: Summary | None) -> Json | None:
    """Its first entry or its table, and how many entries it has."""
    if summary is None:
        return None
    is_entry = summary.action in ("add", "remove", "reject")
    entry = parse(summary.subject)[0] if is_entry else Entry(summary.subject, "")
    return entry._asdict() | {"removed": "remove" in summary.action, "count": summary.size, "is_table": not is_entry}


def _retraining(model: str, workspace: Path) -> list[str]:
    """Commands that work in any folder that has the reviews. The new model goes beside the old one."""
    old = Path(model) if Path(model).is_dir() else workspace.with_name(Path(model).name)
    base = re.sub(r"-v\d+$", "", old.name)
    output = next(str(path) for number in count(2) if not (path := old.with_name(f"{base}-v{number}")).exists())
    start = "MODEL" if is_export(Path(model)) else model
    train = ["lexbert", "train", "--from", start, "--train", "reviews.jsonl", "--output", output]
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return [join(train), join(["lexbert", "serve", output, "--workspace", str(workspace)])]
