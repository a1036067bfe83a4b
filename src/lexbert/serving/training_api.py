"""The routes that make a model, train it again, and switch between its versions. None of them takes a path."""

import json
from typing import Literal

from fastapi import APIRouter

from ..files.text_columns import DEFAULT_FIELD
from . import drafts
from .job import COMPARISON_FILE
from .learning import job_to_learn_again
from .schemas import FILE_BODY, Json, LexiconEntry, Uploaded
from .studio import Studio
from .workspace import MissingError


def draft_routes(studio: Studio, draft: drafts.Draft) -> APIRouter:
    """For a server that was given no model."""
    routes = APIRouter()

    @routes.get("/draft")
    def summary() -> Json:
        """What was understood of the files for a new model, and how many seconds it takes to train."""
        return draft.summary()

    @routes.post("/draft/names", openapi_extra=FILE_BODY)
    def add_names(file: Uploaded, type: str = "", columns: str = "", dry_run: bool = False) -> Json:
        entries = drafts.typed_entries(file, type, columns)
        if not dry_run:
            draft.tables[file.title] = entries
        return {"read": len(entries), "entries": LexiconEntry.of(entries[: drafts.SHOWN])}

    @routes.post("/draft/texts", openapi_extra=FILE_BODY)
    def set_texts(file: Uploaded, field: str = DEFAULT_FIELD) -> Json:
        file = file._replace(field=field)
        draft.texts = file, file.texts()
        return {}

    @routes.post("/draft/labels", openapi_extra=FILE_BODY)
    def add_labels(file: Uploaded, complete: bool = False, dry_run: bool = False) -> Json:
        """With `complete`, an empty cell of a table means that its text has no such name."""
        examples = file.examples(complete)
        if not dry_run:
            draft.labels[file.title] = examples
        return drafts.described(file.title, examples)

    @routes.delete("/draft")
    def remove(part: Literal["names", "texts", "labels"], name: str = "") -> Json:
        """`name` is that of a table of names or of a labelled file."""
        if part == "texts":
            draft.texts = None
        else:
            (draft.tables if part == "names" else draft.labels).pop(name, None)
        return {}

    @routes.post("/projects")
    def create(recipe: Literal["quick", "thorough", "demo"] = "quick") -> Json:
        """Train a model from the draft, or from the bundled sample, in a new project."""
        if recipe == "demo":
            studio.create("demo", *drafts.demo(draft.encoder))
        else:
            studio.create(draft.name, draft.job(recipe == "thorough"), draft.texts and draft.texts[0])
        return {"name": studio.name}

    @routes.put("/projects/current")
    def choose(name: str) -> Json:
        """Serve another of the projects that `/workspace` lists."""
        studio.choose(name)
        return {}

    return routes


def training_routes(studio: Studio) -> APIRouter:
    routes = APIRouter()

    @routes.post("/training")
    def learn_again(collection: int | None = None, after_verdicts: bool = False) -> Json:
        """Train a candidate on the reviews and the added words. `/workspace` has the progress."""
        project = studio.project
        project.desk.trainer.start(
            job_to_learn_again(studio.bench, project.trainable_folder(), collection, after_verdicts)
        )
        return {}

    @routes.post("/training/resume")
    def resume() -> Json:
        """Go on after a failure."""
        studio.project.desk.trainer.resume(after_failure=True)
        return {}

    @routes.delete("/training")
    def cancel() -> Json:
        studio.cancel_training()
        if not studio.has_project and (earlier := studio.project_names()):
            studio.choose(earlier[0])
        return {}

    @routes.get("/candidate")
    def comparison() -> Json:
        """The candidate beside the present model, as `lexbert compare` reports it, with the texts that differ."""
        try:
            return dict(json.loads((studio.project.desk.versions.candidate / COMPARISON_FILE).read_bytes()))
        except FileNotFoundError:
            raise MissingError("There is no candidate now.", code="try_again") from None

    @routes.delete("/candidate")
    def discard() -> Json:
        versions = studio.project.desk.versions
        versions.discard(versions.candidate)
        return {}

    @routes.put("/model")
    def switch(to: Literal["candidate", "previous"]) -> Json:
        """Put those weights into the model's folder, and serve them. The present ones become the previous."""
        project = studio.project
        project.desk.trainer.check_is_idle()
        project.switch_to(getattr(project.desk.versions, to))
        return {}

    return routes


def training_state(studio: Studio) -> Json:
    """For `/workspace`."""
    _, trainer, versions = studio.project.desk
    return {
        "training": trainer.state,
        "has_candidate": (versions.candidate / COMPARISON_FILE).exists(),
        "has_previous": versions.previous.exists(),
    }
