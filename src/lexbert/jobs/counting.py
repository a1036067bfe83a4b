"""Counting the entities in anything that `tag` writes."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from operator import itemgetter
from typing import Any, NamedTuple, Self

from ..errors import InputError
from ..files import workbooks
from ..files.cells import as_text
from ..files.json_lines import parse_object
from ..files.sources import Source
from ..files.table_names import ENTITIES, NUMBER, SEPARATOR, heading
from ..files.table_output import unguarded
from ..files.tables import find_columns, listed, read_table
from ..files.text_stream import JsonTexts, is_json_lines
from ..text import SURROGATE, fold

_COLUMNS = (NUMBER, *map(heading, ["word", "entity_group", "id", "name", "ids", "names", "link_score", "context"]))
_RARE_KEYS = frozenset(["ids", "names", "context", "link_score"])
_NOT_TAGGED = "Give a file that `lexbert tag` wrote."


class Form(NamedTuple):
    """What an entity is, apart from where it is."""

    word: str
    type: str
    id: str
    name: str
    ids: str
    names: str = ""
    link_score: str = ""
    context: str = ""

    @classmethod
    def of(cls, entity: Mapping[str, Any]) -> Self:
        identity = as_text(entity.get("id")), as_text(entity.get("name"))
        if _RARE_KEYS.isdisjoint(entity):
            return cls(entity["word"], entity["entity_group"], *identity, "")
        ids, names, context = (SEPARATOR.join(entity.get(key) or ()) for key in ("ids", "names", "context"))
        link_score = as_text(entity.get("link_score"))
        return cls(entity["word"], entity["entity_group"], *identity, ids, names, link_score, context)

    @property
    def is_identified(self) -> bool:
        return bool(self.id or self.name or self.ids or self.names)

    def answers(self) -> list[Self]:
        """A name that was linked to several concepts means each of them."""
        if not (self.link_score and self.names):
            return [self]
        pairs = zip_longest(self.ids.split(SEPARATOR), self.names.split(SEPARATOR), fillvalue="")
        return [self._replace(id=own, name=name, ids="", names="") for own, name in pairs]

    @property
    def group(self) -> str:
        """The forms that are counted together share it."""
        concept = [_key(self.type), self.id, self.ids, "" if self.id else _key(self.name or self.word)]
        return "\t".join(concept + [self.context] * bool(self.context))


# What stands for a text, and the fields of a `Form`. From a file, the first is its number and any columns asked for.
Mention = tuple[Any, tuple[str, ...]]


class Count(NamedTuple):
    type: str
    id: str
    name: str  # the standard name, or else the commonest spelling
    mentions: int
    texts: int
    variants: str
    possible_ids: str  # of a spelling that has several
    context: str = ""
    linked: int = 0  # the mentions that were linked
    link_score: float | None = None  # the lowest of theirs

    @property
    def group(self) -> str:
        """That of its forms."""
        return Form(self.name, self.type, self.id, self.name, self.possible_ids, context=self.context).group


def used_fields(counts: Sequence[Count]) -> list[str]:
    """Those of context and of linking are left out unless some count has them."""
    unused = ["context"] * (not any(count.context for count in counts))
    unused += ["linked", "link_score"] * (not any(count.linked for count in counts))
    return [field for field in Count._fields if field not in unused]


def read_mentions(source: Source, columns: Sequence[str] = ()) -> Iterator[Mention]:
    return _from_json(source, columns) if is_json_lines(source) else _from_table(source, columns)


def count_mentions(mentions: Iterable[Mention], file: str | None = None) -> list[Count]:
    """Count for each id, or else each name, or else each spelling in any case or width. The commonest come first."""
    places = defaultdict(list)
    for text, fields in mentions:
        places[fields].append(text)
    return count_places(places, file)


def count_places(places: Mapping[Any, Sequence[Any]], file: str | None) -> list[Count]:
    """The same, from the text of each mention of each form."""
    groups: defaultdict[str, dict[Form, list[Any]]] = defaultdict(dict)
    for fields, texts in places.items():
        if SURROGATE.search("".join(fields)):
            raise InputError("this file has bytes that are not in its encoding. Save it again as UTF-8.", file)
        for form in Form(*map(str.strip, fields)).answers():
            groups[form.group].setdefault(form, []).extend(texts)
    try:
        return sorted(map(_count, groups.values()), key=lambda count: (-count.mentions, count[:-1]))
    except ValueError as error:
        raise InputError(f"a link score is not a number ({error}). Correct it.", file) from None


def _key(name: str) -> str:
    return fold(unicodedata.normalize("NFC", " ".join(name.split())))


def _count(group: Mapping[Form, list[Any]]) -> Count:
    spellings: Counter[str] = Counter()
    for form, texts in group.items():
        spellings[form.word] += len(texts)
    usual = min(group, key=lambda form: (-len(group[form]), form))
    variants = SEPARATOR.join(
        f"{word} ({spellings[word]})" for word in sorted(spellings, key=lambda w: (-spellings[w], w))
    )
    count = len(set().union(*group.values()))
    links = [float(form.link_score) for form, texts in group.items() if form.link_score for _ in texts]
    name, linking = usual.name or usual.word, (len(links), min(links, default=None))
    return Count(usual.type, usual.id, name, spellings.total(), count, variants, usual.ids, usual.context, *linking)


def _from_json(source: Source, columns: Sequence[str]) -> Iterator[Mention]:
    fields: dict[str, Any] = {}
    for number, content, error in JsonTexts(source).lines():
        try:
            record = parse_object(content)
            fields.update(record if columns else ())
            text = (number, *(as_text(record.get(name)).strip() for name in columns)) if columns else number
            # The record of a line that `tag` could not read has an error in the place of entities.
            for entity in record.get("entities", ()) if "error" in record else record["entities"]:
                form = Form.of(entity)
                if not (isinstance(form.word, str) and isinstance(form.type, str)):
                    raise TypeError
                yield text, form
        except InputError as problem:
            raise (error or problem).at(source.name, number) from None
        except (AttributeError, KeyError, TypeError):
            message = f'this record needs "entities", each with a "word" and an "entity_group". {_NOT_TAGGED}'
            raise InputError(message, source.name, number) from None
    if missing := [name for name in columns if fields and name not in fields]:
        raise _no_column(missing[0], [name for name in fields if name != "entities"], source)


def _no_column(name: str, headings: Sequence[str], source: Source) -> InputError:
    advice = "For a column of your master table, give that table as --table."
    return InputError(
        f"there is no column {name!r}, only: {listed(headings)}. {advice}",
        source.name,
        code="no_column",
        column=name,
        columns=headings,
    )


def _from_table(source: Source, columns: Sequence[str]) -> Iterator[Mention]:
    sheets: list[str | None] = [source.sheet]
    if source.kind == "workbook" and source.sheet is None:
        sheets = [name for name in workbooks.sheet_names(source) if name.rstrip("0123456789 ") == ENTITIES] or sheets
    for source.sheet in sheets:
        yield from _from_sheet(source, columns)


def _from_sheet(source: Source, own_columns: Sequence[str]) -> Iterator[Mention]:
    table = read_table(source, lambda cells: sum(fold(cell) in _COLUMNS for cell in cells))
    if not table.top:
        return
    line, header = table.top[table.header or 0]
    columns = [next(iter(find_columns(header, name)), -1) for name in _COLUMNS]  # -1 reads the padding
    if missing := [name for name, column in zip(_COLUMNS[:3], columns, strict=False) if column < 0]:
        raise InputError(f"this table lacks the columns {listed(missing)}. {_NOT_TAGGED}", source.name, line or None)
    for name in own_columns:
        if not (found := find_columns(header, name) or find_columns(header, f"input_{name}")):
            raise _no_column(name, [own for own in header if own not in _COLUMNS], source)
        columns.append(found[0])
    pick, padding = itemgetter(*columns), [""] * len(header)
    clean = unguarded if source.kind == "text" else as_text
    for line, cells in islice(table.rows, (table.header or 0) + 1, None):
        if "".join(cells[len(header) :]).strip():
            raise InputError("this row has more cells than the header. Check its quotation marks.", source.name, line)
        text, *fields = map(clean, pick([*cells, *padding]))
        if fields[0]:
            if not (text and fields[1]):
                raise InputError(f"this entity lacks its {NUMBER} or its type. Fill them in.", source.name, line)
            fields, cells = fields[: len(Form._fields)], fields[len(Form._fields) :]
            yield (text, *map(str.strip, cells)) if cells else text, tuple(fields)
