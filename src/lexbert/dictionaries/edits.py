"""Telling a person what an edit did."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ..lexicon import Lexicon
from ..lexicon_entries import Entry, Strength


class Edit(NamedTuple):
    entries: list[Entry]
    replaced: list[Entry]  # as they were before


def compared(lexicon: Lexicon, entries: Sequence[Entry], change: Callable[[], list[Entry]]) -> Edit:
    """Make a `change` to these entries' words."""

    def current() -> list[Entry]:
        return [old for word in dict.fromkeys((e.word, e.pattern) for e in entries) for old in lexicon.lookup(*word)]

    before, changed = current(), change()
    after = {(entry.word, entry.type, entry.strength) for entry in current()}
    return Edit(changed, [old for old in before if (old.word, old.type, old.strength) not in after])


def remarks(lexicon: Lexicon, edit: Edit) -> Iterator[str]:
    """What the person may not have expected."""
    for entry in dict.fromkeys(old._replace(id="", name="") for old in edit.replaced):  # an edit keeps the ids
        yield f"This replaces {described(entry)}."
    for entry in (entry for entry in edit.entries if entry.name and not entry.id and entry.name not in lexicon):
        yield f"The lexicon has no word {entry.name} to take an id from. Check its spelling, or give an id."
    for entry in (entry for entry in edit.entries if entry.id):
        ids = [other.id for other in lexicon.lookup(entry.word, entry.pattern) if other.type == entry.type and other.id]
        if len(set(ids)) > 1:
            yield f"{entry.word} has the ids {', '.join(ids)}, so it claims none. For one id, remove and add it."


def described(entry: Entry) -> str:
    facts = [entry.strength, entry.id and f"id {entry.id}", entry.name and f"name {entry.name}"]
    facts += ["a pattern" * entry.pattern, "matching its case" * bool(entry.match_case)]
    return f"{entry.word} as {entry.type} ({', '.join(filter(None, facts))})"


def add_list(
    lexicon: Lexicon, entries: Sequence[Entry], new_type: bool, restore: bool
) -> tuple[list[Entry], list[str]]:
    """The entries that take effect, and remarks on the others."""
    overruled = lexicon.add_list(entries, new_type)
    removed = [e for e in overruled if all(old.type != e.type for old in lexicon.lookup(e.word, e.pattern))]
    notes = []
    if count := len(overruled) - len(removed):
        notes.append(f"Corrected or stronger entries kept as they were: {count:,}. Add a word by itself to change it.")
    if restore:
        lexicon.update(removed)
    elif removed:
        notes.append(f"Words that were removed, and stay so: {len(removed):,}. To bring them back, pass --restore.")
    unused = {entry[:2] for entry in set(overruled).difference(removed if restore else ())}
    return [entry for entry in entries if entry[:2] not in unused], notes


def limits(lexicon: Lexicon, marking: str, added: Sequence[Entry]) -> Iterator[str]:
    """Where the entries will count for less than the person may think."""
    senses = {(e.type, e.strength) for e in added if e.strength in (Strength.BULK, Strength.CURATED)}
    senses = {(lexicon.known_type(name), strength) for name, strength in senses}
    senses = {(name, strength) for name, strength in senses if name not in lexicon.rule_types}
    entity_types = lexicon.entity_types or ()
    if marking == "none" and senses:
        yield "This model takes no evidence from the lexicon. Only --force and --block change its output."
    elif any(strength == Strength.CURATED and name not in entity_types for name, strength in senses):
        yield f"Words count as strong evidence only under a type that the model tags: {', '.join(entity_types)}."
