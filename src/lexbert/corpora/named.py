"""Labels that name words and give no offsets: a table with a column for each type, or a language model's records."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..errors import InputError, NoLabelsError
from ..files import workbooks
from ..files.cells import as_text
from ..files.sources import Source, open_source
from ..files.table_names import SEPARATOR, TEXTS
from ..files.table_output import unguarded
from ..files.tables import listed, read_table
from ..files.text import StrPath
from ..files.text_columns import DEFAULT_FIELD, count_headings, unfamiliar_header
from ..files.text_stream import TableTexts
from ..lexicon import Lexicon
from ..lexicon_entries import MAX_WORD_LENGTH, Entry
from ..spans import Span
from ..tagging_entities import FIELDS
from ..text import key_of
from .corpus import Corpus, CorpusBuilder
from .examples import Example
from .fields import Row, first_key
from .records import TYPE_KEYS, WORD_KEYS

Name = tuple[str, str]  # a word and its type

LEAST_SHARE_IN_TEXT = 0.5  # of a column's names, for it to be one of labels
NO_NAME = ("-", "无", "none", "n/a")  # unlike an empty cell, these say that there is none
_SEPARATOR = re.compile(r"[|、,，;；\n]")
_CONTEXT = re.compile(r" \([\w, -]+\)$")  # as in the heading "DISEASE (denied)"
_WORD_KEYS, _TYPE_KEYS = (*WORD_KEYS, "name"), (*TYPE_KEYS, "category")  # language models also use these two


def add_named(builder: CorpusBuilder, text: str, names: Sequence[Name], place: int) -> None:
    """Label every occurrence, and of two that overlap the longer. A name that is not there leaves the text partial."""
    entries = [Entry(*name) for name in names if key_of(name[0]) and len(name[0]) <= MAX_WORD_LENGTH]
    matches = Lexicon(entries).find(text) if entries else []
    found = {match.entry.key for match in matches}
    for _ in (missing := [word for word, _ in names if key_of(word) not in found]):
        builder.note("Names that are not in their text", place)
    # Where a word has two types, nothing says which occurrence has which.
    doubtful = {entry.key for entry in entries if any(e.key == entry.key and e.type != entry.type for e in entries)}
    for _ in doubtful:
        builder.note("Names with two types in one text, left unlabelled", place)
    matches = [match for match in matches if match.entry.key not in doubtful]
    example = Example(text, partial=bool(missing or doubtful))
    for start, end, entry in sorted(matches, key=lambda match: match.start - match.end):
        example = example.filled([Span(start, end, entry.type)])
    builder.add(example, place)


def names_in(row: Row, key: str) -> list[Name] | None:
    """A record's words, if they come with no offsets: as objects, as pairs, or in a list for each type."""
    match row[key]:
        case {**by_type} if all(map(_is_words, by_type.values())):
            return [(word, str(kind)) for kind, words in by_type.items() for word in _listed(words)]
        case [_, *_] as labels if all(names := [_name_of(label) for label in labels]):
            return [name for name in names if name]
    return None


def _is_words(value: object) -> bool:
    return (
        value is None or isinstance(value, str) or (isinstance(value, list) and all(isinstance(w, str) for w in value))
    )


def _listed(words: Any) -> list[str]:
    return [word for word in ([words] if isinstance(words, str) else words or []) if word.strip()]


def _name_of(label: object) -> Name | None:
    match label:
        case [str(word), str(kind)]:
            return word, kind
        case dict() if not any(re.match("start|end|offset|begin", key) for key in map(str, label)):
            return _name_of([label.get(first_key(label, *keys) or "") for keys in (_WORD_KEYS, _TYPE_KEYS)])
    return None


def read_name_table(path: StrPath, field: str, complete: bool) -> Corpus:
    """A column holds labels if most of its names are in their rows' texts. Its heading is their type."""
    if field == DEFAULT_FIELD:
        with open_source(path) as source:
            field = _text_column(_at_texts(source))
    with open_source(path) as source:
        table = TableTexts(_at_texts(source), field)
        rows = []
        for line in table.lines():
            try:
                record, text = table.read(line)
            except InputError as error:
                raise error.at(path, line.number) from None
            cells = {heading: unguarded(as_text(cell)).strip() for heading, cell in record.items()}
            rows.append((line.number, text, cells))
    types = [heading for heading in table.columns if heading != table.field and _holds_names(heading, rows)]
    if not types:
        raise NoLabelsError(
            f"found no labels: no column has names that occur in the texts of {table.field!r}.", path, code="no_labels"
        )
    builder = CorpusBuilder(path, "line")
    builder.remark(f"The names are in the columns {listed(types)}.")
    if others := [heading for heading in table.columns if heading not in (table.field, *types)]:
        builder.remark(
            f"Not used, since they hold numbers or most of their cells are not in the texts: {listed(others)}."
        )
    for number, text, cells in rows:
        builder.is_partial = not (complete or all(cells[kind] for kind in types))
        if builder.is_partial:
            builder.note("Rows with an empty cell, taken as unknown (if it means none, train with --complete)", number)
        add_named(
            builder,
            text,
            [(word, _CONTEXT.sub("", kind)) for kind in types for word in _words(cells[kind], text)],
            number,
        )
    return builder.build()


def _at_texts(source: Source) -> Source:
    """Of a workbook that `tag` wrote, the sheet with a row for each text."""
    if source.kind == "workbook" and source.sheet is None and TEXTS in workbooks.sheet_names(source):
        source.sheet = TEXTS
    return source


def _text_column(source: Source) -> str:
    """Its heading. Unless that is a usual one for texts, they are the longest cells."""
    top = read_table(source, lambda _: 0).top
    header, *rows = [cells for _, cells in top[unfamiliar_header(top) :]] or [[]]
    lengths = {heading: sum(len(row[at]) for row in rows if at < len(row)) for at, heading in enumerate(header)}
    return max(
        (heading for heading in lengths if heading and heading.rpartition(" ")[2] not in FIELDS),
        key=lambda heading: (count_headings(DEFAULT_FIELD, [heading]), lengths[heading]),
        default=DEFAULT_FIELD,
    )


def _holds_names(heading: str, rows: Sequence[tuple[int, str, Mapping[str, str]]]) -> bool:
    """Not the columns that `tag` writes beside a type's, such as `DRUG name`, nor one of numbers."""
    kind, _, key = heading.rpartition(" ")
    if key in FIELDS and rows and kind in rows[0][2]:
        return False
    words = [(key_of(word), key_of(text)) for _, text, cells in rows for word in _words(cells[heading], text)]
    in_text = sum(word in text and word != text and not word.isdigit() for word, text in words)
    return in_text > LEAST_SHARE_IN_TEXT * len(words)


def _words(cell: str, text: str) -> Iterator[str]:
    """A separator that the text has at that place too is a part of the name."""
    for part in cell.split(SEPARATOR):
        words = [part] if key_of(part) in key_of(text) and "、" not in part else _SEPARATOR.split(part)
        yield from (word.strip() for word in words if word.strip() and word.strip().lower() not in NO_NAME)
