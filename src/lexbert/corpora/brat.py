"""brat's standoff format: each `.txt` is a document, and the `.ann` beside it has its labels."""

import codecs
import os
import re
from collections.abc import Iterator
from itertools import pairwise, product
from pathlib import Path

from ..errors import InputError
from ..files.text import decode, read_bytes, read_text, split_lines
from .corpus import Corpus, CorpusBuilder
from .offsets import OFFSET_UNITS, Label, Reading, best_reading

_TEXT_BOUND = re.compile(r"T\S*\s+(?P<type>\S+)\s+(?P<fragments>\d+ +\d+(?:;\d+ +\d+)*)(?:\s(?P<word>[^\t]*).*)?")
_OTHER = re.compile(r"(?:[REAMN#]\d\S*|\*)\s")  # relations, events, attributes, normalizations and notes


def is_brat(path: Path) -> bool:
    if path.is_dir():
        return any(path.rglob("*.ann"))
    return path.suffix == ".ann" or (path.suffix == ".txt" and path.with_suffix(".ann").is_file())


def brat_files(path: Path) -> Iterator[Path]:
    """The labels and the texts that `read_brat` would read, if `path` is brat's."""
    if is_brat(path):
        for ann in path.rglob("*.ann") if path.is_dir() else [path.with_suffix(".ann")]:
            yield from (ann, ann.with_suffix(".txt"))


def read_brat(path: Path) -> Corpus:
    """Read one document, by either of its files, or all those in a folder and below it."""
    builder = CorpusBuilder(path, "file")
    files = [file for pattern in ("*.txt", "*.ann") for file in path.rglob(pattern)] if path.is_dir() else [path]
    for ann in sorted({file.with_suffix(".ann") for file in files if not file.name.startswith("._")}):
        if path.is_dir() and not ann.exists():
            builder.note("Texts skipped because they have no .ann", ann.with_suffix(".txt").name)
        else:
            _add_document(ann, builder)
    return builder.build()


def _add_document(ann: Path, builder: CorpusBuilder) -> None:
    lines = list(_text_bound(ann, builder))
    if not (txt := ann.with_suffix(".txt")).exists():
        raise InputError(f"these labels need their text. Put {txt.name} beside them.", ann, code="needs_companion")
    data = read_bytes(txt)
    text = decode(data, os.fspath(txt))
    # brat counts a byte order mark and both halves of CRLF, but either may have been added since. CRLF is one grapheme.
    origins = (1, 0) if data.startswith(codecs.BOM_UTF8) else (0,)
    readings = [Reading(text, unit, origin=origin) for unit, origin in product(OFFSET_UNITS, origins)]
    reading = best_reading(readings, [label for _, label, _ in lines])
    spans = []
    for number, label, gaps in lines:
        # brat also cuts an entity into fragments at a line break, and those are one span.
        if reading.find(label) and not all(map(reading.fits, gaps)):
            builder.note("Discontinuous entities skipped", ann.name)
            continue
        try:
            spans.append(reading.span(label))
        except InputError as error:
            raise error.at(ann, number) from None
    if not lines:
        builder.note("Documents with no entities, which nobody may have labelled yet", ann.name)
    builder.add_spans(text, spans, ann.name)


def _text_bound(ann: Path, builder: CorpusBuilder) -> Iterator[tuple[int, Label, list[Label]]]:
    """Each entity's line, its label from end to end, and the gaps between its fragments as labels of white space."""
    for number, line in enumerate(map(str.strip, split_lines(read_text(ann))), 1):
        if found := _TEXT_BOUND.fullmatch(line):
            fragments = sorted(tuple(map(int, fragment.split())) for fragment in found["fragments"].split(";"))
            gaps = [Label(end, start, "", " ") for (_, end), (start, _) in pairwise(fragments) if end < start]
            yield number, Label(fragments[0][0], fragments[-1][1], found["type"], found["word"] or ""), gaps
        elif _OTHER.match(line):
            builder.note("Annotations other than entities skipped", ann.name)
        elif line:
            raise InputError(
                f"cannot read {line[:40]!r}. Write it as T1, a tab, LOC 1 3, a tab, the word.",
                ann,
                number,
                code="bad_labels",
            )
