"""Loading a file as a table, and saying how it differs from the version before it."""

import copy
import os
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import PurePath
from typing import NamedTuple

from ..errors import InputError
from ..files.sources import split_sheet
from ..lexicon import Lexicon
from ..lexicon_entries import Entry, Strength, identifying
from ..lexicon_tables import Concept, Table
from . import split_spec

SAME_TABLE_SHARE = 0.5  # two tables that share more than this of the larger one's words or ids may be versions of one


class AmbiguousTableError(InputError):
    """A file under a new name may be a new version of a table."""


class Revision(NamedTuple):
    """What loading or removing a table did."""

    table: str
    replaced: bool  # there was a table of that name
    added: list[Entry]  # as they now stand
    removed: list[Entry]
    renamed: list[tuple[Concept, Concept]]
    recoded: list[tuple[Concept, Concept]]  # under the word's own spelling, if only that word has another id
    followed: list[Entry]  # aliases added by hand, with their new id or name
    orphaned: list[Entry]  # those whose concept has gone, as they were
    overruled: list[Entry]  # the table's entries that count otherwise, because of a correction or another table
    still_removed: list[Entry]
    outranked: list[Entry]  # other tables' entries whose words now have this table's ids
    clashes: list[
        tuple[Concept, str]
    ]  # its concepts whose id has another name too, in its own rows or in another table


def table_name(spec: str | os.PathLike[str]) -> str:
    """A file's table is named after the file, and after any sheet."""
    path, sheet = split_sheet(split_spec(os.fspath(spec))[1])
    return PurePath(path).name + (f"#{sheet}" if sheet else "")


def known_table(lexicon: Lexicon, name: str) -> str:
    """The table's own name, if `name` is that in another letter case or without its extension."""
    fitting = [own for own in lexicon.tables if name.casefold() in (own.casefold(), PurePath(own).stem.casefold())]
    return fitting[0] if len(fitting) == 1 and name not in lexicon.tables else name


def usual_strength(lexicon: Lexicon, name: str) -> Strength:
    """For rows that state none: curated, unless the table is bulk now, as those that a model was trained with are."""
    lines = lexicon.tables[name].spellings.values() if name in lexicon.tables else ()
    return Strength.BULK if lines and all(f"\t{Strength.BULK}" in line for line in lines) else Strength.CURATED


def load_table(
    lexicon: Lexicon, name: str, entries: Sequence[Entry], new_type: bool, is_named: bool, restore: bool = False
) -> Revision:
    """Unless the user `is_named` it, a new table that is much like an old one is refused, and nothing changes."""
    before = copy.copy(lexicon)
    if not is_named and name not in lexicon.tables and (similar := _earlier_version(lexicon, entries)):
        raise AmbiguousTableError(
            f"this looks like a new version of the table {similar}. To replace that table, give {similar} as the "
            f"table's name (--table). To keep both, give {name}.",
            name,
            code="similar_table",
            table=similar,
        )
    lexicon.load_table(name, entries, new_type)
    revision = _revision(before, lexicon, name)
    if restore and revision.still_removed:
        lexicon.restore(revision.still_removed)
        revision = _revision(before, lexicon, name, revision.still_removed)
    return revision._replace(clashes=list(dict.fromkeys(_clashes(lexicon, name, entries))))


def _clashes(lexicon: Lexicon, name: str, entries: Sequence[Entry]) -> Iterator[tuple[Concept, str]]:
    table = lexicon.tables[name]
    stated = (Concept(entry.type, entry.id, entry.name) for entry in entries if entry.id and entry.name)
    elsewhere = (concept for other in lexicon.tables.values() if other is not table for concept in other.concepts)
    for kind, concept_id, other_name in chain(stated, elsewhere):
        if (own := table.name_of(kind, concept_id)) and own != other_name:
            yield Concept(kind, concept_id, own), other_name


def remove_table(lexicon: Lexicon, name: str) -> Revision:
    before = copy.copy(lexicon)
    lexicon.remove_table(name)
    return _revision(before, lexicon, name)


def _earlier_version(lexicon: Lexicon, entries: Sequence[Entry]) -> str | None:
    keys, ids = {entry.key for entry in entries} if lexicon.tables else set(), {e.id for e in entries if e.id}
    shares = {}
    for name, table in lexicon.tables.items():
        if {entry.type.casefold() for entry in entries} & set(map(str.casefold, table.types)):
            pairs = (keys, table.spellings.keys()), (ids, {concept.id for concept in table.concepts})
            shares[name] = max(len(new & old) / max(len(new), len(old), 1) for new, old in pairs)
    return max((name for name in shares if shares[name] > SAME_TABLE_SHARE), key=shares.__getitem__, default=None)


def _revision(before: Lexicon, after: Lexicon, name: str, restored: Sequence[Entry] = ()) -> Revision:
    old, new = before.tables.get(name) or Table(), after.tables.get(name) or Table()
    revision = Revision(name, name in before.tables, list(restored), *([] for _ in range(9)))
    successors = {concept: old.successor(concept, new) for concept in old.concepts}
    for concept, successor in successors.items():
        if successor is not None and successor.id != concept.id:
            revision.recoded.append((concept, successor))
        if successor is not None and successor.name != concept.name:
            revision.renamed.append((concept, successor))

    others = [after.contents.corrections, *(own.spellings for own in after.tables.values() if own is not new)]
    for key in old.spellings | new.spellings:
        is_contested = any(key in other for other in others)
        if is_contested or old.spellings.get(key) != new.spellings.get(key) or revision.recoded:
            own = new.entries(key)
            standing = {e: _standing(e, before, after, revision) if is_contested else e for e in own}
            _compare_word(old.entries(key), standing, successors, revision)

    earlier = set(before.contents.aliases())
    updated = {(alias.key, alias.type): alias for alias in after.contents.aliases() if alias not in earlier}
    for alias in sorted(alias for alias in earlier.difference(after.contents.aliases()) if alias.id):
        now = after.contents.with_concept(updated.get((alias.key, alias.type), alias))
        (revision.followed if now.id else revision.orphaned).append(now if now.id else alias)
    return revision


def _standing(entry: Entry, before: Lexicon, after: Lexicon, revision: Revision) -> Entry | None:
    """A table's entry as it counts, beside corrections and other tables. Any difference is noted in `revision`."""
    now = [other for other in after.lookup(entry.word, entry.pattern) if other.is_same(entry)]
    same = next((other for other in now if entry.id in ("", other.id) and other.strength == entry.strength), None)
    if same is None:
        (revision.overruled if now else revision.still_removed).append(entry)
    elif entry.id:
        own_before = before.tables[revision.table].entries(entry.key) if revision.replaced else ()
        earlier = identifying([e for e in before.contents.listed(entry.key) if e.is_same(entry)], entry.word)
        revision.outranked.extend(e for e in earlier if e.id and e not in own_before and all(e.id != o.id for o in now))
    return same and Entry(entry.word, *same[1:])


def _compare_word(
    old: Sequence[Entry], new: dict[Entry, Entry | None], successors: dict[Concept, Concept | None], revision: Revision
) -> None:
    """`new` has each entry of the word in the new version, with how it counts."""
    revision.removed.extend(entry for entry in old if not any(map(entry.is_same, new)))
    for entry, standing in new.items():
        earlier = [other for other in old if other.is_same(entry)]
        if standing is not None and not any(other.strength == entry.strength for other in earlier):
            revision.added.append(standing)
        elif not earlier or entry.id in (later_ids := set(_later_ids(earlier, successors))):
            continue
        elif standing is not None and later_ids <= {other.id for other in new}:  # a further id
            revision.added.append(standing)
        else:
            moved = Concept(entry.type, earlier[0].id, entry.word), Concept(entry.type, entry.id, entry.word)
            revision.recoded.append(moved)


def _later_ids(entries: Sequence[Entry], successors: dict[Concept, Concept | None]) -> Iterator[str]:
    for entry in entries:
        successor = successors.get(Concept(entry.type, entry.id, entry.name))
        yield entry.id if successor is None else successor.id
