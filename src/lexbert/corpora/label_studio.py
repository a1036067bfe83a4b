"""Tasks of Label Studio, from its JSON or its JSON-MIN export."""

import re
from collections.abc import Sequence
from typing import TypeGuard

from ..errors import InputError
from .fields import Row, items, label_of, required
from .offsets import OFFSET_UNITS, Reading
from .records import Labelled, Note, text_key

_UPLOAD = re.compile(r"/(data|storage-data)/(upload|local-files|uploaded)/.*")
_ADDRESS = re.compile(r"([\w-]+:/)?/\S+")


def is_task(row: Row) -> bool:
    return isinstance(row.get("data"), dict) or "annotation_id" in row or bool(_listed_regions(row))


def read_task(task: Row, field: str | None, note: Note) -> Labelled | None:
    """The task's text and labels, or None if nobody has labelled it."""
    if isinstance(data := task.get("data"), dict):
        regions = _annotated_regions(task, note)
    else:
        data, regions = task, _listed_regions(task) or ([] if task.get("annotation_id") else None)
    if regions is None:
        note("Tasks skipped because they have no annotation")
        return None
    text = required(data, str, text_key(data, field))
    labels = [
        label_of(region.get("start"), region.get("end"), name, region.get("text"))
        for region in regions
        for name in items(region, str, "labels")
    ]
    # A text can itself be an address, but then the stated words are in it.
    is_elsewhere = any(not label.word or label.word not in text for label in labels)
    if _UPLOAD.fullmatch(text) or (_ADDRESS.fullmatch(text) and is_elsewhere):
        raise InputError(
            f"the export holds a path, {text[:80]!r}, not the text. Put that file's text in its place.",
            code="bad_labels",
        )
    # Label Studio counts code points, but its early versions counted UTF-16 units. Only stated words can tell which.
    units = OFFSET_UNITS if any(label.word for label in labels) else OFFSET_UNITS[:1]
    return Labelled(labels, [Reading(text, unit) for unit in units])


def _annotated_regions(task: Row, note: Note) -> Sequence[Row] | None:
    """Those of the JSON export. Predictions are a model's, and do not count."""
    listed = items({"annotations": [], **task}, dict, "completions", "annotations")
    if not (annotations := [annotation for annotation in listed if not annotation.get("was_cancelled")]):
        return None
    if len(annotations) > 1:
        note("Tasks with several annotations, of which the ground truth or else the last was read")
    chosen = next((annotation for annotation in annotations if annotation.get("ground_truth")), annotations[-1])
    values = [result.get("value") for result in items(chosen, dict, "result")]
    regions = [value for value in values if _is_region(value)]
    if len(regions) < len(values):
        note("Tasks with results other than text labels, which were skipped")
    return regions


def _listed_regions(task: Row) -> list[Row]:
    """Those of the JSON-MIN export, under a key that the user has named."""
    return [item for value in task.values() if isinstance(value, list) for item in value if _is_region(item)]


def _is_region(value: object) -> TypeGuard[Row]:
    return isinstance(value, dict) and value.get("labels") is not None
