"""Coding a column of names, with no encoder."""

import json
import logging
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..files.cells import Sheet
from ..files.json_lines import to_json
from ..files.table_output import write_table
from ..files.text_stream import TableTexts, TextStream
from ..lexicon import Lexicon
from ..lexicon_entries import MAX_WORD_LENGTH
from ..linker import Linkers
from ..tagging_entities import Entity, details_of, is_identified, link_names
from .streaming import LINES_PER_CHUNK, error_record, in_chunks
from .tagged_tables import apart, shown

logger = logging.getLogger(__name__)

ANSWER_KEYS = ("id", "name", "link_score", "ids", "names", "near")


class Linked(NamedTuple):
    fields: dict[str, Any]  # the record's own
    entity: Entity | None  # its name, unless its line could not be read

    @property
    def record(self) -> dict[str, Any]:
        """A field that has the name of one of ours gets `input_` before it."""
        renamed = dict(zip(apart(self.fields, ANSWER_KEYS), self.fields.values(), strict=True))
        return renamed if self.entity is None else renamed | details_of(self.entity)


def types_to_link(lexicon: Lexicon) -> list[str]:
    if not (types := sorted(Linkers.of(lexicon).types)):
        raise InputError("This dictionary has no ids or standard names to link to. Give it a column of ids.")
    return types


def link_stream(
    lexicon: Lexicon, types: Sequence[str], source: TextStream, near: int, link: bool | float
) -> Iterator[Linked]:
    """Each name takes the type that gives it the surest answer."""
    for lines in in_chunks(source.lines(), 1 if source.source.is_interactive else LINES_PER_CHUNK):
        records: list[tuple[dict[str, Any], str | None]] = []
        for line in lines:
            try:
                record, text = source.read(line)
                if len(text) > MAX_WORD_LENGTH:
                    raise InputError(f"this is over {MAX_WORD_LENGTH:,} characters. For texts, use `tag --link`.")
                records.append((record, text.strip()))
            except InputError as error:
                logger.warning("%s:%d: %s", source.name, line.number, error)
                records.append((error_record(line, error), None))
        names = list({name: None for _, name in records if name is not None})
        by_type = zip(*(link_names(lexicon, names, own, max(near, 1), link) for own in types), strict=True)
        entities = {name: max(found, key=_sureness) for name, found in zip(names, by_type, strict=True)}
        for entity in entities.values() if not near else ():
            entity.pop("near", None)
        yield from (Linked(record, None if name is None else entities[name]) for record, name in records)


def _sureness(entity: Entity) -> tuple[bool, float]:
    if is_identified(entity):
        return True, entity.get("link_score", 2.0)
    return False, entity["near"][0]["similarity"] if "near" in entity else 0.0


def write_linked(path: Path, linked: Iterable[Linked], source: TextStream) -> None:
    """A table's columns are known only at the end, so until then the records wait in a file."""
    table = source if isinstance(source, TableTexts) else None
    keys = dict.fromkeys(apart(table.columns if table else (), ANSWER_KEYS))
    with tempfile.TemporaryFile("w+", encoding="utf-8") as waiting:
        for record in (each.record for each in linked):
            keys.update(record)
            waiting.write(to_json(record))
        answers = [key for key in ANSWER_KEYS if key in keys or key in ANSWER_KEYS[:3]]
        fields = [key for key in keys if key not in ANSWER_KEYS]

        def rows() -> Iterator[list[Any]]:
            waiting.seek(0)
            originals = table.typed_records() if table and table.source.kind != "text" else repeat({})
            for line, original in zip(waiting, originals, strict=False):
                record = json.loads(line) | Linked(original, None).record
                yield [*map(record.get, fields), *(shown(record.get(key)) for key in answers)]

        write_table(path, [Sheet("Names", [*fields, *answers], rows)])
