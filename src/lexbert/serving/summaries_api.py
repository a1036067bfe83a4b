"""The routes that sum up a collection, or say what an edit would do to it."""

import tempfile
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response

from ..evaluation.comparison import trained_on
from ..files.table_output import write_table
from ..jobs.counting import used_fields
from . import previews, summaries
from .editor import Trial
from .schemas import Id, Json, LexiconChange, Limit, Offset
from .studio import Studio
from .workspace import ConflictError

CHARTED_ROWS = 50


def summary_routes(studio: Studio) -> APIRouter:
    routes = APIRouter()

    def known(collection: Id) -> int:
        return studio.bench.workspace.known(collection)

    def tagged(collection: Annotated[int, Depends(known)]) -> int:
        if stale := sum(each["stale"] for each in studio.bench.workspace.collections() if each["id"] == collection):
            message = f"Texts that are still to be tagged: {stale:,}. Try again when they are done."
            raise ConflictError(message, code="still_tagging")
        return collection

    @routes.get("/collections/{collection}/download")
    def download(
        collection: Annotated[int, Depends(tagged)],
        format: Literal["xlsx", "csv", "tsv", "parquet", "jsonl"] = "jsonl",
        link: bool = False,
    ) -> Response:
        """The file with its entities, as `lexbert tag` writes it. Reviews take the place of the model's entities."""
        data = summaries.tagged_file(studio.bench, collection, format, link)
        return Response(data, media_type="application/octet-stream")

    @routes.get("/collections/{collection}/counts")
    def counts(
        collection: Annotated[int, Depends(known)],
        search: str = "",
        offset: Offset = 0,
        limit: Limit = 100,
        link: bool = False,
    ) -> Json:
        """What `lexbert count` gives."""
        found = summaries.counts(studio.bench, collection, search, link)
        page = found[offset : offset + limit]
        fields = (*used_fields(page), "group")
        return {"total": len(found), "counts": [{field: getattr(count, field) for field in fields} for count in page]}

    @routes.get("/collections/{collection}/columns")
    def other_columns(collection: Annotated[int, Depends(known)]) -> list[str]:
        """Those by which counts can be split."""
        return studio.bench.workspace.file(collection).other_columns()

    @routes.get("/collections/{collection}/breakdown", response_model=None)
    def breakdown(
        collection: Annotated[int, Depends(tagged)],
        by: Annotated[list[str] | None, Query(description="A column, or COLUMN:month.")] = None,
        distinct: str | None = None,
        format: Literal["json", "xlsx"] = "json",
        link: bool = False,
    ) -> Json | Response:
        """The workbook of `lexbert count --by`, or the first rows of its sheet of names against groups."""
        found = summaries.breakdown(studio.bench, collection, by or (), distinct, link)
        if format == "json":
            sheet = found.pivot_sheet()
            return {"header": sheet.header, "rows": list(islice(sheet.rows(), CHARTED_ROWS))}
        with tempfile.TemporaryDirectory() as folder:
            write_table(path := Path(folder, "counts.xlsx"), found.sheets())
            return Response(path.read_bytes(), media_type="application/octet-stream")

    @routes.get("/collections/{collection}/quality")
    def quality(collection: Annotated[int, Depends(known)]) -> Json:
        """Precision and recall with their 95% intervals, from the reviews of texts that were drawn at random."""
        folder = studio.project.folder
        return dict(summaries.sampled_quality(studio.bench, collection, trained_on(folder) if folder else set()))

    @routes.get("/collections/{collection}/suggestions")
    def suggestions(
        collection: Annotated[int, Depends(known)], limit: Limit = 20, min_score: float = summaries.SUGGESTED_SCORE
    ) -> list[Json]:
        """Confident names that the lexicon lacks, each with any standard name that it may be an alias of."""
        lexicon = studio.editor.lexicon
        return [
            dict(zip(item._fields[:4], item, strict=False)) | {"near": summaries.possible_names(lexicon, item)}
            for item in summaries.suggestions(studio.bench, collection, min_score)[:limit]
        ]

    @routes.delete("/suggestions")
    def dismiss(word: str, type: str) -> Json:
        """Never suggest this word under this type again."""
        studio.bench.workspace.dismiss(word, type)
        return {}

    @routes.get("/collections/{collection}/uncoded")
    def uncoded(collection: Annotated[int, Depends(known)], limit: Limit = 20) -> Json:
        """Names with no id and their candidates, the most useful answers first, and the share that is coded."""
        return summaries.uncoded(studio.bench, collection, limit)

    @routes.post("/preview")
    def preview(change: LexiconChange, collection: int | None = None, offset: Offset = 0) -> Json:
        """What `PATCH /lexicon` would do to the reviews and the rows. For the next part, give `tried` as `offset`."""
        return _preview(studio, studio.editor.trial(change.to_change(studio.editor.lexicon)), collection, offset)

    @routes.get("/preview")
    def preview_of_table(collection: int | None = None, offset: Offset = 0) -> Json:
        """The same for the last dry run of loading or removing a table."""
        return _preview(studio, studio.editor.last_dry_run(), collection, offset)

    return routes


def _preview(studio: Studio, trial: Trial, collection: int | None, offset: int) -> Json:
    bench = studio.bench
    part = previews.preview(bench, None if collection is None else bench.workspace.known(collection), trial, offset)
    return part._asdict() | {"effects": [effect.to_json() for effect in part.effects]}
