"""Tagged records as tables: a row for each entity and, in a workbook, a row for each text too."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import repeat
from typing import Any

from ..files.cells import Sheet
from ..files.table_names import ENTITIES, NUMBER, SEPARATOR, TEXTS, heading
from ..files.text_stream import TableTexts, TextStream
from ..tagging_entities import FIELDS

MAX_REPEATED_LENGTH = 1000  # a document in each of its entities' rows would make the table grow with its square

Entity = Mapping[str, Any]
Record = tuple[dict[str, Any], Sequence[Entity]]  # a text's own fields, and its entities


def tagged_sheets(lines: Callable[[], Iterable[str]], source: TextStream | None = None) -> list[Sheet]:
    """The sheets for the JSON Lines that `tag` made of the `source`. No more than a record is in memory at a time."""
    table = source if isinstance(source, TableTexts) else None
    fields = dict.fromkeys(table.columns if table else ())
    keys = dict.fromkeys(key for key, field in FIELDS.items() if field.has_column)
    typed_keys: set[tuple[str, str]] = set()
    for own, entities in _records(lines()):
        fields.update(own)
        for entity in entities:
            keys.update(entity)
            typed_keys.update(zip(repeat(column_of(entity)), entity))
    listed = [(name, key) for name in sorted(dict(typed_keys)) for key in FIELDS if FIELDS[key].by_type]
    listed = [pair for pair in listed if pair in typed_keys]

    def records() -> Iterator[Record]:
        return _records(lines(), table.typed_records() if table and table.source.kind != "text" else None)

    by_type = [name if key == "word" else f"{name} {key}" for name, key in listed]
    header = [NUMBER, *apart(fields, [NUMBER, *map(heading, keys)]), *map(heading, keys)]
    known = table.arrow_types() if table else {}
    types = {name: known[field] for name, field in zip(header[1:], fields, strict=False) if field in known}
    return [
        Sheet(TEXTS, [*apart(fields, by_type), *by_type], lambda: _text_rows(records(), list(fields), listed)),
        Sheet(ENTITIES, header, lambda: _entity_rows(records(), list(fields), list(keys)), types),
    ]


def column_of(entity: Entity) -> str:
    """Entities with a context have columns of their own, so that a denied finding is never among a text's codes."""
    kind: str = entity["entity_group"]
    return f"{kind} ({', '.join(entity['context'])})" if "context" in entity else kind


def _records(lines: Iterable[str], originals: Iterator[dict[str, Any]] | None = None) -> Iterator[Record]:
    """The record of a line that could not be read has no entities, and its fields say why."""
    decode = json.JSONDecoder(parse_float=_exact).decode
    for line in lines:
        own = decode(line)
        entities = own.pop("entities", ())
        yield (own if originals is None else own | next(originals)), entities


def _exact(digits: str) -> float | Decimal:
    number = float(digits)
    return number if repr(number) == digits or Decimal(repr(number)) == Decimal(digits) else Decimal(digits)


def apart(fields: Iterable[str], ours: Sequence[str]) -> Iterator[str]:
    """The user's columns, with `input_` before any that has the name of one of ours."""
    taken = {*fields, *ours}
    for name in fields:
        if name in ours:
            while name in taken:
                name = f"input_{name}"
            taken.add(name)
        yield name


def _entity_rows(records: Iterable[Record], fields: Sequence[str], keys: Sequence[str]) -> Iterator[list[Any]]:
    """A text with no entity has one row, so that none is lost."""
    for number, (own, entities) in enumerate(records, 1):
        cells = [number, *map(own.get, fields)]
        for entity in entities or [{}]:
            yield cells + [shown(entity.get(key)) for key in keys]
            cells = [None if type(cell) is str and len(cell) > MAX_REPEATED_LENGTH else cell for cell in cells]


def _text_rows(
    records: Iterable[Record], fields: Sequence[str], listed: Sequence[tuple[str, str]]
) -> Iterator[list[Any]]:
    for own, entities in records:
        values: defaultdict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        for entity, column in zip(entities, map(column_of, entities), strict=True):
            for name, key in listed:
                if name == column and (value := entity.get(key)):
                    values[name, key][f"{entity['word']} ({value:.2f})" if key == "link_score" else shown(value)] = None
        yield [*map(own.get, fields), *(SEPARATOR.join(values[pair]) for pair in listed)]


def shown(value: Any) -> Any:
    """One of an entity's values, as a cell."""
    if type(value) is not list:
        return value
    return SEPARATOR.join(_described(item) if isinstance(item, dict) else str(item) for item in value)


def _described(item: Mapping[str, Any]) -> str:
    """An entry's word, and then in brackets its other texts and any score."""
    texts = [value for value in item.values() if isinstance(value, str) and value != item["word"]]
    scores = [f"{value:.2f}" for value in item.values() if isinstance(value, float)]
    return f"{item['word']} ({', '.join(texts + scores)})"
