"""Dictionaries, from any supported format to entries. What is certain is read, and a doubt is an error."""

import ast
import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

from ..errors import InputError
from ..files.sources import Source, open_source
from ..files.text import MAX_BYTES, StrPath, read_text, split_lines
from ..lexicon import Lexicon
from ..lexicon_entries import MAX_WORD_LENGTH, UNTYPED, Entry, Strength
from ..text import SURROGATE, fold, spelled, spellings
from .columns import is_number, parse_columns
from .layouts import Layout, read_layout
from .lists import POS_TYPES

__all__ = ["general_dictionary", "jieba_rows", "read_dictionary"]

logger = logging.getLogger(__name__)

SHOWN_ENTRIES = 3
USUAL_TYPES = frozenset(["per", "loc", "org", "gpe", "misc", "name", "word", "brand", "product", "drug", "disease"])

# Not a slash, which joins the parts of one name, nor the comma of `1,6-二磷酸果糖` or `Acme, Inc.`
_BETWEEN_ALIASES = re.compile(r"[|｜;；、，\r\n]|,(?!\d|\s*(?i:inc|ltd|llc)\b)")
_PLACEHOLDERS = frozenset(["", "-", "--", "—", "/", "无", "暂无", "N/A", "n/a", "#N/A", "NULL", "null", "None", "nan"])


def read_dictionary(
    spec: StrPath, strength: Strength = Strength.BULK, types: Sequence[str] | None = None, columns: str | None = None
) -> list[Entry]:
    """Read a table, a word list, an EntityRuler's phrases or a checkpoint's lexicon, and log what was understood.

    Args:
        spec: `[TYPE=]FILE[#SHEET][::COLUMNS]`. `TYPE=` gives every entry that type.
        strength: For the entries that state none.
        types: The types allowed, in any letter case. By default, any.
        columns: The column of each role that the headings leave in doubt, as in `word=通用名,alias=商品名,id=编码`.
    """
    given_type, file, own_columns = split_spec(os.fspath(spec))
    chosen = {**parse_columns(own_columns), **parse_columns(columns or "")}
    with open_source(file) as source:
        if (source.size or 0) > MAX_BYTES:
            raise InputError(f"this file is over the limit of {MAX_BYTES:,} bytes. Split it.", source.name)
        try:
            given_type = given_type and _known_type(given_type, types)
        except InputError as error:
            raise InputError(str(error), source.name) from None
        if source.start.startswith("# lexbert"):
            entries, description = list(Lexicon.load(file)), "a checkpoint's lexicon"
            entries = [entry._replace(type=given_type) for entry in entries] if given_type else entries
        else:
            likely_types = USUAL_TYPES.union(map(fold, [*(types or ()), given_type])) - {""}
            layout = read_layout(source, chosen, likely_types, needs_types=not given_type)
            entries, description = _distinct(_entries(source, layout, given_type, strength, types)), layout.description
    if not entries:
        raise InputError("there are no words in this file. Put one on each line.", source.name)
    shown = "; ".join(map(_shown, entries[:SHOWN_ENTRIES]))
    logger.info("%s: %s.\nEntries read: %s, such as %s.", source.name, description, f"{len(entries):,}", shown)
    return entries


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


def _entries(
    source: Source, layout: Layout, given_type: str, default: Strength, types: Sequence[str] | None
) -> Iterator[Entry]:
    """The first word of an id is its standard name, unless a column has that."""
    rows, width, columns, _ = layout
    # A role that has no column reads the empty cell that each row gets at its end.
    word_at, id_at, name_at, type_at, strength_at = (
        (columns.get(role) or [-1])[0] for role in ("word", "id", "name", "type", "strength")
    )
    aliases_at, padding = columns.get("alias", []), [""] * width
    type_of, strength_of = cache(partial(_type_of, types=types)), cache(partial(_strength_of, default=default))
    names: defaultdict[str, dict[str, str]] = defaultdict(dict)  # by type and id
    for line, row in rows:
        try:
            if len(row) > width and "".join(row[width:]).strip():
                raise InputError("this row has more cells than the header. Quote any word with a separator.")
            cells = [*row, *padding]
            word, name = _word(cells[word_at]), cells[name_at] and _word(cells[name_at])
            entry_id = "" if cells[id_at].strip() in _PLACEHOLDERS else _word(cells[id_at])
            aliases = [alias for at in aliases_at for alias in _aliases(cells[at])] if aliases_at else []
            if not (word or name or aliases):
                continue
            entry_type, strength = given_type or type_of(cells[type_at]), strength_of(cells[strength_at])
            if entry_id:
                first = names[entry_type].setdefault(entry_id, name or word)
                name = name or first
            elif not name and (aliases or (aliases_at and name_at < 0)):
                name = word
            if not (word or name):
                raise InputError(f"the alias {aliases[0]!r} has no word beside it. Fill that in on each row.")
        except InputError as error:
            raise InputError(str(error), source.name, line) from None
        yield Entry(word or name, entry_type, strength, entry_id, name)
        for alias in aliases:
            yield Entry(alias, entry_type, strength, entry_id, name)


def _distinct(entries: Iterator[Entry]) -> list[Entry]:
    """Without repeats, and with each type in its commonest spelling."""
    found: dict[tuple[str, str, str], Entry] = {}
    for entry in entries:
        key = word, _, _ = entry.word, entry.type, entry.id
        if (first := found.setdefault(key, entry)) is not entry:
            names = {first.name, entry.name}  # an alias of two names claims neither
            found[key] = entry if len(names) == 1 else entry._replace(name=word if word in names else "")
    usual = spellings(sorted(entry_type for _, entry_type, _ in found))
    if len(set(usual.values())) == len(usual):
        return list(found.values())
    return _distinct(entry._replace(type=usual[entry.type]) for entry in found.values())


def _word(cell: str) -> str:
    if not cell.isalnum():
        if SURROGATE.search(cell):
            raise InputError("this row has bytes that are not in the file's encoding. Save it again as UTF-8.")
        if "\n" in cell.strip():
            raise InputError(f"{cell[:40]!r} runs over several lines. Join them, or check the quotation marks.")
        cell = " ".join(cell.replace("\ufeff", "").replace("\0", "").split())
    if len(cell) > MAX_WORD_LENGTH:
        raise InputError(f"this word has over {MAX_WORD_LENGTH:,} characters. Put one word on each line.")
    return cell


def _aliases(cell: str) -> list[str]:
    pieces = _BETWEEN_ALIASES.split(cell)
    if cell.startswith("["):  # a list of Parquet, or one that pandas or JSON wrote into a cell
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError, TypeError):
            pieces = list(map(str, ast.literal_eval(cell)))
    return [alias for alias in map(_word, pieces) if alias not in _PLACEHOLDERS]


def _type_of(written: str, types: Sequence[str] | None) -> str:
    """The type that a cell or a part of speech stands for."""
    name = _word(written)
    if name in POS_TYPES and name not in map(fold, types or ()):
        name = POS_TYPES[name]
    return _known_type(UNTYPED if not name or is_number(name) else name, types)


def _known_type(name: str, types: Sequence[str] | None) -> str:
    if types is None:
        return name
    if known := spelled(name, types):
        return known
    if name == UNTYPED:
        raise InputError(f"this word has no type. Give the file as TYPE=FILE, with one of: {', '.join(types)}.")
    raise InputError(
        f"there is no type {name!r}. Give the file as TYPE=FILE, with one of: {', '.join(types)}. "
        "To make it a new type, use `lexbert lexicon add` with --new-type."
    )


def _strength_of(written: str, default: Strength) -> Strength:
    try:
        return Strength(written.strip().lower() or default)
    except ValueError:
        raise InputError(f"{written!r} is not a strength. Use one of: {', '.join(Strength)}.") from None


def _shown(entry: Entry) -> str:
    facts = [entry.type, entry.id and f"id {entry.id}", entry.name and f"name {entry.name}"]
    return f"{entry.word!r} ({', '.join(filter(None, facts))})"
