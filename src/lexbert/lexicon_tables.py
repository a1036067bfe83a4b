"""What the dictionary holds: tables of spellings and concepts, the corrections over them, and the changes to both."""

import sys
from collections import ChainMap, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

from .lexicon_entries import PATTERN_KEY, REJECT, REMOVE, RESET, Entry, Strength, TableEntry, parse, spelled_as, visible
from .text import key_of

LISTS = "lists"  # the table for entries that are given with no table's name


class Concept(NamedTuple):
    """One thing that spellings point to. With no id, it is known by its standard name."""

    type: str
    id: str
    name: str


@dataclass(eq=False)
class Table:
    """A named source of entries. Once it is built it never changes, so copies of a lexicon share it.

    A million entries must load quickly, so each stays a line of text until its word is met.
    """

    spellings: dict[str, str] = field(default_factory=dict)  # by key. A line leaves out a word that equals its key
    names: dict[str, dict[str, str]] = field(default_factory=dict)  # each concept's one name, by type and id
    types: set[str] = field(default_factory=set)
    patterns: list[str] = field(default_factory=list)  # their keys
    has_bare_names: bool = False  # some spelling points to a standard name that has no id

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> Self:
        table = cls()
        for entry in entries:
            table.add(entry)
        return table

    def add(self, entry: Entry) -> None:
        """For building it. An id's name is the first one that is stated, or else its first word."""
        key = entry.key
        if entry.id:
            names = self.names.setdefault(entry.type, {})
            if not names.get(entry.id):
                names[entry.id] = entry.name or ("" if entry.pattern else entry.word)
        self.has_bare_names |= bool(entry.name and not entry.id)
        self.types.add(entry.type)
        line = (entry._replace(name="") if entry.id else entry).line().removeprefix(key * (key == entry.word))
        if key not in self.spellings:
            self.spellings[key] = line if entry.id else sys.intern(line)
            self.patterns += [key] * entry.pattern
        elif line not in self.spellings[key].split("\n"):
            self.spellings[key] += "\n" + line

    def entries(self, key: str) -> list[Entry]:
        lines = self.spellings.get(key)
        entries = [parse(line, key, TableEntry)[0] for line in lines.split("\n")] if lines else []
        return [entry._replace(name=self.names[entry.type][entry.id]) if entry.id else entry for entry in entries]

    def __iter__(self) -> Iterator[Entry]:
        """Sorted by key."""
        return (entry for key in sorted(self.spellings) for entry in self.entries(key))

    def __len__(self) -> int:
        return len(self.spellings) + sum(lines.count("\n") for lines in self.spellings.values())

    def __getstate__(self) -> dict[str, object]:
        """Without what is cached, so that a lexicon's hash does not depend on how it was used."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__} | {"types": sorted(self.types)}

    def __setstate__(self, state: dict[str, Iterable[str]]) -> None:
        vars(self).update(state, types=set(state["types"]))

    @property
    def concepts(self) -> Iterator[Concept]:
        """Those with an id."""
        return (Concept(name, *pair) for name, names in self.names.items() for pair in names.items())

    def name_of(self, entity_type: str, concept_id: str) -> str | None:
        return self.names.get(entity_type, {}).get(concept_id)

    def ids_named(self, entity_type: str, name: str) -> Sequence[str]:
        return self._ids_by_name.get((entity_type, name), ())

    def successor(self, concept: Concept, newer: "Table") -> Concept | None:
        """What one of its concepts has become in a newer version of this table, which may rename or re-code it."""
        kind, name = concept.type, newer.name_of(concept.type, concept.id)
        if name == concept.name:
            return concept
        ids = set(newer.ids_named(kind, concept.name)).difference(self.ids_named(kind, concept.name))
        if not ids and name is not None and not self.ids_named(kind, name):  # its id has not gone to another concept
            ids = {concept.id}
        if not ids:
            keys = self._keys_by_id[kind, concept.id]
            moved = (e for key in keys for e in newer.entries(key) if e.type == kind)
            # An alias that moves to a concept that was there before does not merge the two. Its standard name does.
            ids = {e.id for e in moved if self.name_of(kind, e.id) is None or e.key == key_of(concept.name)}
            ids -= {"", *(e.id for key in keys for e in self.entries(key))}
        return Concept(kind, found := ids.pop(), newer.names[kind][found]) if len(ids) == 1 else None

    @cached_property
    def _ids_by_name(self) -> dict[tuple[str, str], list[str]]:
        ids = defaultdict(list)
        for concept in self.concepts:
            ids[concept.type, concept.name].append(concept.id)
        return ids

    @cached_property
    def _keys_by_id(self) -> dict[tuple[str, str], list[str]]:
        keys = defaultdict(list)
        for key in self.spellings:
            for entry in self.entries(key):
                keys[entry.type, entry.id].append(key)
        return keys


class Correction(NamedTuple):
    """One decision of a person: this word has this strength and any concept, is blocked or removed, or is no alias."""

    entry: Entry
    action: str  # a strength, REMOVE or REJECT

    def line(self) -> str:
        return self.entry.line(self.action)

    @property
    def adds(self) -> bool:
        return self.action not in (REMOVE, REJECT, Strength.BLOCK)


def with_correction(earlier: Sequence[Correction], new: Correction) -> list[Correction]:
    """A word's corrections after one more. What that overrules is dropped, so they do not pile up."""
    edit = new.entry
    own, others = [c for c in earlier if c.entry.is_same(edit)], [c for c in earlier if not c.entry.is_same(edit)]
    if new.action == RESET:
        return []
    if new.action == REMOVE:
        return [*others, new]
    if new.action == REJECT:
        return [*earlier, new]
    if edit.is_block:
        return [*others, *(c for c in own if not c.entry.is_block), new]
    if edit.strength == Strength.FORCE:  # a word is forced as one type
        others = [c for c in others if not (c.action == Strength.FORCE and c.entry.is_same_word(edit))]
    concepts = {c.entry.id: c.entry for c in own if c.adds and c.entry.id}
    if edit.id or edit.name:
        concepts[edit.id] = edit
    elif not concepts:
        concepts = {"": next((edit._replace(name=c.entry.name) for c in own if c.adds), edit)}
    added = (entry._replace(strength=edit.strength, match_case=edit.match_case) for entry in concepts.values())
    kept = (c for c in own if c.action == REMOVE or (c.action == REJECT and not (edit.id or edit.name)))
    return [*others, *kept, *(Correction(entry, new.action) for entry in added)]


class Patch(NamedTuple):
    """New values for some parts of the `Contents`."""

    corrections: Mapping[str, str]
    tables: dict[str, Table] | None = None
    new_types: list[str] | None = None


@dataclass
class Contents:
    """Other threads read it while it is edited, so each part is replaced in one step, and no key is ever deleted."""

    tables: dict[str, Table] = field(default_factory=dict)  # in the order in which they were first loaded
    corrections: dict[str, str] = field(default_factory=dict)  # the lines of each key, or "" once they are lifted
    new_types: list[str] = field(default_factory=list)

    def copy(self) -> "Contents":
        return Contents(self.tables, self.corrections.copy(), self.new_types)

    def apply(self, patch: Patch) -> None:
        self.new_types = self.new_types if patch.new_types is None else patch.new_types
        self.tables = self.tables if patch.tables is None else patch.tables
        self.corrections.update(patch.corrections)

    def corrections_of(self, key: str) -> list[Correction]:
        return parse_corrections(self.corrections.get(key, ""))

    def aliases(self) -> Iterator[Entry]:
        """The corrections that point to a concept."""
        identified = [lines for lines in list(self.corrections.values()) if lines.count("\t") > 2]
        corrections = (correction for lines in identified for correction in parse_corrections(lines))
        return (entry for entry, action in corrections if (entry.id or entry.name) and action != REJECT)

    def rejections(self) -> Iterator[Entry]:
        """Words, each with a concept that it does not mean. With no concept, it means none that the tables have."""
        rejecting = [lines for lines in list(self.corrections.values()) if REJECT in lines]
        return (entry for lines in rejecting for entry, action in parse_corrections(lines) if action == REJECT)

    @property
    def pattern_keys(self) -> list[str]:
        corrected = (key for key in list(self.corrections) if key.startswith(PATTERN_KEY))
        return list(dict.fromkeys([*(key for table in self.tables.values() for key in table.patterns), *corrected]))

    def entries(self, key: str) -> list[Entry]:
        """A word's entries, sorted by type. They include overridden ones, which `visible` leaves out."""
        entries = self._spellings(key)
        if len(entries) == 1 and not (entries[0].id or entries[0].name):  # as most are
            return entries
        entries = list(map(self.with_concept, entries))
        identified = [entry for entry in entries if entry.id or entry.name]
        distinct: dict[object, Entry] = {}
        for entry in entries:
            if not any(
                e.is_same(entry) and e.strength == entry.strength and _has_more_identity(e, entry) for e in identified
            ):
                distinct.setdefault(entry[:5], entry)
        return sorted(distinct.values(), key=lambda entry: (entry.type, entry.is_block))

    def with_concept(self, entry: Entry) -> Entry:
        """The entry with the name that its id has in the tables or, if it has only a name, with that name's id."""
        if entry.name and not entry.id and len(found := self.concepts_named(entry.type, entry.name)) == 1:
            entry = entry._replace(id=found[0].id, name=found[0].name)
        if entry.id and (name := self.name_of(entry.type, entry.id)) and name != entry.name:
            return entry._replace(name=name)
        return entry

    def name_of(self, entity_type: str, concept_id: str) -> str | None:
        """The name in the latest table that has this id."""
        names = (table.name_of(entity_type, concept_id) for table in reversed(self.tables.values()))
        return next((name for name in names if name is not None), None)

    def concepts_named(self, entity_type: str, name: str) -> list[Concept]:
        """The concepts with an id that have this spelling or, if there are none, this standard name."""
        spelled = spelled_as(self._spellings(key_of(name)), name)
        names = {e.id: e.name or e.word for e in spelled if e.id and e.type == entity_type}
        for table in () if names else self.tables.values():
            names |= dict.fromkeys(table.ids_named(entity_type, name), name)
        return [Concept(entity_type, *pair) for pair in names.items()]

    def listed(self, key: str) -> list[Entry]:
        """A word's entries in the tables. If two tables say what concept it is, the later one's counts."""
        entries: list[Entry] = []
        for table in self.tables.values():
            if own := table.entries(key):
                overruling = [e for e in own if e.id or e.name] if entries else ()
                is_overruled = (any(e.is_same(old) and (e.id or not old.id) for e in overruling) for old in entries)
                entries = [e.without_concept() if lost else e for e, lost in zip(entries, is_overruled, strict=True)]
                entries += own
        return entries

    def _spellings(self, key: str) -> list[Entry]:
        """The corrections laid over the tables.

        A blocked entry and a bulk one stay beneath what overrules them, so that the encoder reads what it read before.
        """
        listed, corrections = self.listed(key), self.corrections_of(key)
        if len(listed) < 2 and not corrections:
            return listed
        removed, added = [e for e, action in corrections if action == REMOVE], [c.entry for c in corrections if c.adds]
        listed = [e for e in listed if not any(map(e.is_same, [*removed, *added] if e.is_block else removed))]
        blocks = [entry for entry in (*listed, *(entry for entry, _ in corrections)) if entry.is_block]
        listed = [entry for entry in listed if not entry.is_block]

        entries = [_with_strength(entry, added, listed) for entry in listed]
        entries += (
            e
            for e in added
            if not any(e.is_same(old) and e.id == old.id and e.name in ("", old.name) for old in listed)
        )
        raised = [
            new for old, new in zip(listed, entries, strict=False) if old.strength == Strength.BULK != new.strength
        ]
        entries += (TableEntry(*entry.without_concept())._replace(strength=Strength.BULK) for entry in raised)
        kept = []
        for entry in entries:
            is_blocked, rivals = any(map(entry.is_same, blocks)), [e for e in added if e.type != entry.type]
            rivals = [e for e in rivals if e.is_same_word(entry) and not any(map(e.is_same, blocks))]
            if is_blocked and not rivals:  # a block ends a force, which would go on cutting the names around the word
                kept.append(entry._replace(strength=Strength.CURATED) if entry.strength == Strength.FORCE else entry)
            elif not (is_blocked or any(e.strength == entry.strength == Strength.FORCE for e in rivals)):
                kept.append(entry)
        return kept + blocks


def _with_strength(entry: Entry, added: Sequence[Entry], listed: Sequence[Entry]) -> Entry:
    """A table's entry, at the strength that a person gave its word, or else at its greatest in any table."""
    if edit := next((e for e in added if e.is_same(entry)), None):
        return Entry(*entry)._replace(strength=edit.strength, match_case=edit.match_case)
    strength = max((e.strength for e in listed if e.is_same(entry)), key=lambda strength: strength.code)
    forced_as = next((e.type for e in listed if e.strength == Strength.FORCE and e.is_same_word(entry)), None)
    is_second_force = strength == Strength.FORCE and forced_as != entry.type
    return entry._replace(strength=Strength.CURATED if is_second_force else strength)


def _has_more_identity(entry: Entry, other: Entry) -> bool:
    return not other.id and bool(entry.id or not other.name)


def parse_corrections(lines: str) -> list[Correction]:
    return [Correction(*parse(line)) for line in lines.split("\n")] if lines else []


class Editing:
    """Changes to the corrections, which become a `Patch` only once all have succeeded."""

    def __init__(self, contents: Contents) -> None:
        self._changed: dict[str, str] = {}
        self.contents = Contents(contents.tables, ChainMap(self._changed, contents.corrections))  # type: ignore[arg-type]

    def patch(self, tables: dict[str, Table] | None = None) -> Patch:
        return Patch(self._changed, tables)

    def set(self, key: str, corrections: Iterable[Correction]) -> None:
        self._changed[key] = "\n".join(dict.fromkeys(map(Correction.line, corrections)))

    def record(self, entry: Entry, action: str = "") -> None:
        new = Correction(entry, action or entry.strength)
        self.set(entry.key, with_correction(self.contents.corrections_of(entry.key), new))

    def lift(self, entry: Entry, action: str) -> bool:
        """Take back the word's block or its removal, and say whether it had one."""
        before = self.contents.corrections_of(entry.key)
        after = [c for c in before if not (c.action == action and c.entry.is_same(entry))]
        if after != before:
            self.set(entry.key, after)
        return after != before

    def add(self, entry: Entry, restores: bool = True) -> None:
        """With `restores`, a word that was removed comes back as the tables have it, unless it gets another concept."""
        if entry.id or entry.name:
            entry = self._with_one_name(self.contents.with_concept(entry))
        is_corrected = any(c.adds and c.entry.is_same(entry) for c in self.contents.corrections_of(entry.key))
        ids = {other.id for other in self.contents.listed(entry.key) if other.is_same(entry) and other.id}
        if (
            restores
            and not (entry.is_block or is_corrected)
            and (not (ids and (entry.id or entry.name)) or ids == {entry.id})
        ):
            self.lift(entry, REMOVE)
        self.record(entry)

    def remove(self, entry: Entry) -> None:
        """Removing a block shows what was under it."""
        if not (entry.is_block and self.lift(entry, Strength.BLOCK)):
            self.record(entry.without_concept(), REMOVE)

    def repoint(self, alias: Entry, concept_id: str, name: str) -> None:
        corrections = self.contents.corrections_of(alias.key)
        self.set(
            alias.key,
            (
                c._replace(entry=alias._replace(id=concept_id, name=name)) if c.entry == alias else c
                for c in corrections
            ),
        )

    def _with_one_name(self, entry: Entry) -> Entry:
        """For an id that no table has, the name that was given last holds for all its aliases."""
        if not entry.id or self.contents.name_of(entry.type, entry.id):
            return entry
        others = self._aliases_by_id[entry.type, entry.id]
        spelled = (other.word for other in others if not (other.pattern or other.key == entry.key))
        name = entry.name or next((other.name for other in others if other.name), next(spelled, ""))
        for other in (other for other in others if other.name != name):
            for alias, _ in self.contents.corrections_of(other.key):
                if (alias.type, alias.id) == (entry.type, entry.id):
                    self.repoint(alias, entry.id, name)
        others[:] = [other._replace(name=name) for other in (*others, entry)]
        return entry._replace(name=name)

    @cached_property
    def _aliases_by_id(self) -> dict[tuple[str, str], list[Entry]]:
        aliases = defaultdict(list)
        for alias in self.contents.aliases():
            aliases[alias.type, alias.id].append(alias)
        return aliases


# The changes. Each is a function of the contents, so that it can be made again on what another program has saved.


def edited(contents: Contents, add: Sequence[Entry], remove: Sequence[Entry]) -> Patch:
    """Put entries in the place of others. Where that only changes a strength, the word keeps following its table."""
    editing, add = Editing(contents), list(add)
    for old in remove:
        own = [entry for entry in visible(editing.contents.entries(old.key)) if entry.is_same(old)]
        same_word = [new for new in add if new.key == old.key and new.is_same(old)]
        twin = next((new for new in same_word if (new.id, new.name) == (old.id, old.name)), None)
        if twin is not None and not any(entry.is_block for entry in own):
            add[add.index(twin)] = twin.without_concept()
            continue
        for new in (new for new in same_word if new.id and new.id != old.id and new.name == old.name):
            add[add.index(new)] = new._replace(name="")  # that name was the old id's
        for entry in own[:1]:
            editing.remove(entry)
        for entry in (entry for entry in own if old.id and entry.id not in ("", old.id)):
            editing.record(entry)  # the word's other ids stay
    for entry in add:
        editing.add(entry, restores=not remove)
    return editing.patch()


def restored(contents: Contents, entries: Sequence[Entry]) -> Patch:
    editing = Editing(contents)
    for entry in entries:
        editing.lift(entry, REMOVE)
    return editing.patch()


def without_aliases(contents: Contents, aliases: Sequence[Entry]) -> Patch:
    editing = Editing(contents)
    for alias in aliases:
        editing.set(alias.key, (c for c in editing.contents.corrections_of(alias.key) if c.entry != alias))
    return editing.patch()


def with_rejections(contents: Contents, entries: Sequence[Entry]) -> Patch:
    editing = Editing(contents)
    for entry in entries:
        editing.record(contents.with_concept(entry), REJECT)
    return editing.patch()


def with_types(contents: Contents, names: Sequence[str]) -> Patch:
    return Patch({}, new_types=list(dict.fromkeys([*contents.new_types, *names])))


def with_table(contents: Contents, name: str, table: Table | None) -> Patch:
    """Load, replace or take out a table. Aliases follow their concept, and lose their id if it has gone."""
    tables = {n: own for n, own in (contents.tables | {name: table}).items() if own is not None}
    old, new, after, editing = contents.tables.get(name), table or Table(), Contents(tables), Editing(contents)
    for alias in (alias for alias in (*contents.aliases(), *contents.rejections()) if alias.id):
        concept_id, known_as = alias.id, alias.name
        if old is not None and (old_name := old.name_of(alias.type, alias.id)) is not None:
            if successor := old.successor(Concept(alias.type, alias.id, old_name), new):
                concept_id = successor.id
            elif not any(own.name_of(alias.type, alias.id) is not None for own in tables.values() if own is not new):
                concept_id, known_as = "", old_name
        known_as = after.name_of(alias.type, concept_id) or known_as
        if (concept_id, known_as) != (alias.id, alias.name):
            editing.repoint(alias, concept_id, known_as)
    return editing.patch(tables)


def with_list(contents: Contents, added: Table) -> Patch:
    """Add to the table `LISTS`, which then outranks the others. A list renews ids and names, and weakens nothing."""
    merged = added
    if (old := contents.tables.get(LISTS)) is not None:
        both = Contents({"old": old, "added": added})
        merged = Table(names={kind: names.copy() for kind, names in added.names.items()})
        for key in old.spellings | added.spellings:
            for entry in both.listed(key):
                merged.add(entry)
    others = {name: table for name, table in contents.tables.items() if name != LISTS}
    return Patch({}, others | {LISTS: merged})


def cleared(contents: Contents) -> Patch:
    return Patch(dict.fromkeys(contents.corrections, ""), {})


def without_removed(contents: Contents) -> Contents:
    """For publishing: the same entries, with no trace of a removed word, not even as the name of its aliases."""
    removed = {
        key: found
        for key in contents.corrections
        if (found := [e for e, action in contents.corrections_of(key) if action == REMOVE])
    }
    if not removed:
        return contents
    secrets = {key for key in removed if not contents.entries(key)}
    stand_ins: dict[tuple[str, str], str] = {}

    def scrubbed(entry: Entry) -> Entry:
        if not entry.name or key_of(entry.name) not in secrets:
            return entry
        return entry._replace(name=stand_ins.setdefault((entry.type, entry.id or entry.name), entry.word))

    tables = {
        name: Table.of(scrubbed(e) for e in table if not any(map(e.is_same, removed.get(e.key, ()))))
        for name, table in contents.tables.items()
    }
    kept = {
        key: [c._replace(entry=scrubbed(c.entry)) for c in contents.corrections_of(key) if c.action != REMOVE]
        for key in contents.corrections
    }
    return Contents(
        tables, {key: "\n".join(map(Correction.line, own)) for key, own in kept.items()}, contents.new_types
    )
