"""Dictionaries, from any supported format to entries. What is certain is read, and a doubt is an error."""

import gc
import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from importlib.util import find_spec
from operator import attrgetter
from pathlib import Path

from ..errors import InputError
from ..files.sources import Source, open_source, split_sheet
from ..files.text import MAX_BYTES, StrPath, read_text, split_lines
from ..lexicon import Lexicon
from ..lexicon_entries import UNTYPED, Entry, Strength
from ..text import fold, spelled, spellings
from .aliases import alias_splitter
from .columns import is_number, parse_columns
from .layouts import Layout, read_layout
from .lists import POS_TYPES
from .words import id_of, word_of

__all__ = ["dictionary_file", "general_dictionary", "jieba_rows", "read_dictionary"]

logger = logging.getLogger(__name__)

SHOWN_ENTRIES = 3
USUAL_TYPES = frozenset(["per", "loc", "org", "gpe", "misc", "name", "word", "brand", "product", "drug", "disease"])


def read_dictionary(
    spec: StrPath,
    strength: Strength = Strength.BULK,
    types: Sequence[str] | None = None,
    columns: str | None = None,
    header_line: int | None = None,
) -> list[Entry]:
    """Read a table, a word list, an EntityRuler's phrases or a checkpoint's lexicon, and log what was understood.

    Args:
        spec: `[TYPE=]FILE[#SHEET][::COLUMNS]`. `TYPE=` gives every entry that type.
        strength: For the entries that state none.
        types: The types allowed, in any letter case. By default, any.
        columns: The column of each role that the headings leave in doubt, as in `word=通用名,alias=商品名,id=编码`.
            `separator=` says what is between the aliases in a cell, if that is in doubt.
        header_line: The line of the headings, or 0 if there are none. By default, it is found.
    """
    given_type, file, own_columns = split_spec(os.fspath(spec))
    chosen = {**parse_columns(own_columns), **parse_columns(columns or "")}
    with open_source(file) as source, _collector_paused():
        source.header_line = header_line
        if (source.size or 0) > MAX_BYTES:
            raise InputError(
                f"this file is over the limit of {MAX_BYTES:,} bytes. Split it.",
                source.name,
                code="file_too_large",
                limit=MAX_BYTES,
            )
        try:
            given_type = given_type and _known_type(given_type, types)
        except InputError as error:
            raise error.at(source.name) from None
        if source.start.startswith("# lexbert"):
            entries, description = list(Lexicon.load(file)), "a checkpoint's lexicon"
            entries = [entry._replace(type=given_type) for entry in entries] if given_type else entries
        else:
            likely_types = USUAL_TYPES.union(map(fold, [*(types or ()), given_type])) - {""}
            separator = next(iter(chosen.pop("separator", ())), None)
            layout = read_layout(source, chosen, likely_types, needs_types=not given_type)
            entries = _distinct(_entries(source, layout, given_type, strength, types, separator))
            description = layout.description
    if not entries:
        raise InputError("there are no words in this file. Put one on each line.", source.name, code="no_words")
    shown = "; ".join(map(_shown, entries[:SHOWN_ENTRIES]))
    logger.info("%s: %s.\nEntries read: %s, such as %s.", source.name, description, f"{len(entries):,}", shown)
    return entries


def dictionary_file(spec: StrPath) -> Path:
    """The file that `read_dictionary` reads for this `spec`."""
    return Path(split_sheet(split_spec(os.fspath(spec))[1])[0])


def general_dictionary() -> list[Entry]:
    """jieba's words of two or more characters. Its names have the types PER, LOC, ORG and NAME."""
    rows = jieba_rows()
    return list(dict.fromkeys(Entry(word, POS_TYPES.get(tag, UNTYPED)) for word, _, tag in rows if len(word) > 1))


def jieba_rows() -> Iterator[list[str]]:
    """Each word, with its frequency and its part of speech."""
    package = find_spec("jieba")  # importing it is slow, and warns
    if package is None or package.origin is None:
        raise InputError("the general dictionary comes with jieba. Install it with: pip install jieba")
    return map(str.split, split_lines(read_text(Path(package.origin).with_name("dict.txt"))))


def split_spec(spec: str) -> tuple[str, str, str]:
    """The type, the file and the columns."""
    rest, _, columns = (spec, "", "") if os.path.exists(spec) else spec.partition("::")
    given_type, equals, file = rest.partition("=")
    if not equals or os.path.exists(rest) or os.path.dirname(given_type):
        return "", rest, columns
    if not given_type.strip() or not file:
        raise InputError(f"cannot read {spec!r}. Write FILE or TYPE=FILE.")
    return given_type.strip(), os.path.expanduser(file), columns  # a shell leaves a ~ alone after the =


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Entries hold no cycles, and searching them for some again and again is a third of the time that reading takes."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _entries(
    source: Source,
    layout: Layout,
    given_type: str,
    default: Strength,
    types: Sequence[str] | None,
    separator: str | None,
) -> Iterator[Entry]:
    """The first word of an id is its standard name, unless a column has that."""
    rows, width, columns, _ = layout
    # A role that has no column reads the empty cell that each row gets at its end.
    word_at, id_at, name_at, type_at, strength_at = (
        (columns.get(role) or [-1])[0] for role in ("word", "id", "name", "type", "strength")
    )
    aliases_at, padding = columns.get("alias", []), [""] * width
    rows = list(rows) if aliases_at else rows  # any row may show what separates a column's aliases
    splitters = [(at, alias_splitter(rows, at, separator, source.name)) for at in aliases_at]
    type_of, strength_of = cache(partial(_type_of, types=types)), cache(partial(_strength_of, default=default))
    names: defaultdict[str, dict[str, str]] = defaultdict(dict)  # by type and id
    wrapped = []
    for line, row in rows:
        try:
            if len(row) > width and "".join(row[width:]).strip():
                raise InputError(
                    "this row has more cells than the header. Quote any word with a separator.", code="extra_cells"
                )
            cells = [*row, *padding]
            word, name = word_of(cells[word_at]), cells[name_at] and word_of(cells[name_at])
            entry_id = cells[id_at] and id_of(cells[id_at])
            aliases = [alias for at, split in splitters for alias in split(cells[at])] if splitters else []
            if "\n" in cells[word_at] and "\n" in cells[word_at].strip():
                wrapped.append((line, word))
            if not (word or name or aliases):
                continue
            entry_type, strength = given_type or type_of(cells[type_at]), strength_of(cells[strength_at])
            if entry_id:
                first = names[entry_type].setdefault(entry_id, name or word)
                name = name or (aliases_at and word) or first  # beside a column of aliases, each word is a name
            elif not name and (aliases or (aliases_at and name_at < 0)):
                name = word
            if not (word or name):
                raise InputError(
                    f"the alias {aliases[0]!r} has no word beside it. Fill that in on each row.",
                    code="alias_alone",
                    cell=aliases[0],
                )
        except InputError as error:
            raise error.at(source.name, line) from None
        yield Entry(word or name, entry_type, strength, entry_id, name)
        for alias in aliases:
            yield Entry(alias, entry_type, strength, entry_id, name)
    if wrapped:
        message = "%s:%d: a word of several lines is read as one, such as %r. Cells like it: %d."
        logger.warning(message, source.name, *wrapped[0], len(wrapped))


def _distinct(entries: Iterator[Entry]) -> list[Entry]:
    """Without repeats, and with each type in its commonest spelling.

    A word has an entry for each of its ids or, without ids, for each of its standard names.
    """
    found: dict[tuple[str, str, str, str], Entry] = {}
    named = set()  # the words that have a standard name and no id, as the keys that they would have without it
    for entry in entries:
        word, entry_type, _, entry_id, name, _, _ = entry
        if name and not entry_id:
            named.add((word, entry_type, "", ""))
        key = word, entry_type, entry_id, "" if entry_id else name
        if (first := found.setdefault(key, entry)) is not entry:
            names = {first.name, name}  # under one id, an alias of two names claims neither
            found[key] = entry if len(names) == 1 else entry._replace(name=word if word in names else "")
    for key in named:
        found.pop(key, None)  # a row with no name adds nothing to one that has it
    types = list(map(attrgetter("type"), found.values()))
    if len(set(map(fold, set(types)))) == len(set(types)):
        return list(found.values())
    usual = spellings(sorted(types))
    return _distinct(entry._replace(type=usual[entry.type]) for entry in found.values())


def _type_of(written: str, types: Sequence[str] | None) -> str:
    """The type that a cell or a part of speech stands for."""
    name = word_of(written)
    if name in POS_TYPES and name not in map(fold, types or ()):
        name = POS_TYPES[name]
    return _known_type(UNTYPED if not name or is_number(name) else name, types)


def _known_type(name: str, types: Sequence[str] | None) -> str:
    if types is None:
        return name
    if known := spelled(name, types):
        return known
    if name == UNTYPED:
        raise InputError(
            f"this word has no type. Give the file as TYPE=FILE, with one of: {', '.join(types)}.", code="choose_type"
        )
    raise InputError(
        f"there is no type {name!r}. Give the file as TYPE=FILE, with one of: {', '.join(types)}. "
        "To make it a new type, use `lexbert lexicon add` with --new-type.",
        code="unknown_type",
        type=name,
        types=types,
    )


def _strength_of(written: str, default: Strength) -> Strength:
    try:
        return Strength(written.strip().lower() or default)
    except ValueError:
        raise InputError(
            f"{written!r} is not a strength. Use one of: {', '.join(Strength)}.", code="bad_strength", cell=written
        ) from None


def _shown(entry: Entry) -> str:
    facts = [entry.type, entry.id and f"id {entry.id}", entry.name and f"name {entry.name}"]
    return f"{entry.word!r} ({', '.join(filter(None, facts))})"
