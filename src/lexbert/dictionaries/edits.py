"""Telling a person what an edit did."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Self, TypeVar

from ..errors import InputError
from ..lexicon import Lexicon
from ..lexicon_entries import Entry, Strength, identifying
from ..text import spelled
from .revisions import Revision

T = TypeVar("T")

MAX_LISTED = 5
_LIKE_DIGITS = str.maketrans("OIL", "011")


class Edit(NamedTuple):
    entries: list[Entry]
    replaced: list[Entry]  # as they were before


class Remark(str):
    """A sentence in the terms of the command line. As with an error, the page words its `code` and `values`."""

    code: str
    values: dict[str, object]

    def __new__(cls, sentence: str, *, code: str, **values: object) -> Self:
        remark = super().__new__(cls, sentence)
        remark.code, remark.values = code, values
        return remark


def compared(lexicon: Lexicon, entries: Sequence[Entry], change: Callable[[], list[Entry]]) -> Edit:
    """Make a `change` to these entries' words."""

    def current() -> list[Entry]:
        return [old for word in dict.fromkeys((e.word, e.pattern) for e in entries) for old in lexicon.lookup(*word)]

    before, changed = current(), change()
    after = {(entry.word, entry.type, entry.strength) for entry in current()}
    return Edit(changed, [old for old in before if (old.word, old.type, old.strength) not in after])


def remarks(lexicon: Lexicon, edit: Edit) -> Iterator[Remark]:
    """What the person may not have expected."""
    for entry in dict.fromkeys(old.without_concept() for old in edit.replaced):  # an edit keeps the ids
        yield Remark(f"This replaces {described(entry)}.", code="replaces", word=entry.word, type=entry.type)
    for entry in (entry for entry in edit.entries if entry.name and not entry.id and entry.name not in lexicon):
        yield Remark(
            f"The lexicon has no word {entry.name} to take an id from. Check its spelling, or give an id.",
            code="no_such_name",
            name=entry.name,
        )
    for entry in (entry for entry in edit.entries if entry.id):
        own = [other for other in lexicon.lookup(entry.word, entry.pattern) if other.type == entry.type]
        if len(ids := dict.fromkeys(other.id for other in identifying(own, entry.word) if other.id)) > 1:
            yield Remark(
                f"{entry.word} has the ids {', '.join(ids)}, so it gets none of them. For one id, remove and add it.",
                code="several_ids",
                word=entry.word,
                ids=list(ids),
            )


def lookalike_ids(concept_id: str) -> list[str]:
    """The ids that a person who typed this one may have meant."""
    return list(dict.fromkeys([concept_id.upper(), concept_id.lower(), concept_id.upper().translate(_LIKE_DIGITS)]))


def remarks_on_id(lexicon: Lexicon, entry: Entry) -> Iterator[str]:
    """Before an entry is added: whether its id is new, or has another name."""
    contents, kind = lexicon.contents, spelled(entry.type, [*(lexicon.types or ()), *lexicon.rule_types]) or entry.type
    if not entry.id:
        return
    if name := contents.name_of(kind, entry.id):
        if entry.name not in ("", name):
            if named := contents.concepts_named(kind, entry.name):
                if all(concept.id != entry.id for concept in named):
                    raise InputError(f"{entry.id} is {name}, and {entry.name} is {named[0].id}. Give --id or --name.")
            else:
                yield f"In a table, {entry.id} is {name}, and an id has one name. To rename it, change the table."
    elif others := [(other, name) for other in lexicon.types or () if (name := contents.name_of(other, entry.id))]:
        yield f"{entry.id} is the {others[0][0]} {others[0][1]}, so as {kind} it is a new concept. Check the type."
    elif all((alias.type, alias.id) != (kind, entry.id) for alias in contents.aliases()):
        likely = [other for other in lookalike_ids(entry.id) if contents.name_of(kind, other)]
        advice = f" If you meant {likely[0]}, run `lexbert lexicon undo`, and add it again." if likely else ""
        yield f"No entry had the id {entry.id}, so this is a new concept.{advice}"


def described(entry: Entry) -> str:
    if entry.is_cue:
        return f"{entry.word} as a cue ({', '.join(entry.type.split(':')[1:])})"
    facts = [entry.strength, entry.id and f"id {entry.id}", entry.name and f"name {entry.name}"]
    facts += ["a pattern" * entry.pattern, "matching its case" * bool(entry.match_case)]
    return f"{entry.word} as {entry.type} ({', '.join(filter(None, facts))})"


def described_guess(entry: Entry) -> str:
    return f"{entry.word} as {' '.join(filter(None, [entry.name, entry.id])) or f'any {entry.type} of the tables'}"


def revision_lines(revision: Revision) -> Iterator[str]:
    """What was added, removed, renamed and re-coded."""
    yield from listing("Added", revision.added, described)
    yield from listing("Removed", revision.removed, described)
    yield from listing("Renamed", revision.renamed, lambda c: f"{c[1].id} from {c[0].name} to {c[1].name}", "concepts")
    yield from listing(
        "Re-coded",
        revision.recoded,
        lambda c: f"{c[0].name} from {c[0].id or 'no id'} to {c[1].id or 'no id'}",
        "names",
    )
    yield from listing("Updated", revision.followed, lambda entry: f"your alias {described(entry)}", "aliases")


def revision_remarks(revision: Revision) -> Iterator[Remark]:
    """What the person may have to act on."""
    for alias in revision.orphaned:
        yield Remark(
            f"Your alias {alias.word} has no id now, since {alias.id} ({alias.name}) has gone. Give it a new one.",
            code="orphaned_alias",
            word=alias.word,
            id=alias.id,
            name=alias.name,
        )
    unlike = {new.id: old for old, new in revision.renamed if set(old.name).isdisjoint(new.name)}
    for alias in (alias for alias in revision.followed if alias.id in unlike):
        yield Remark(
            f"Check your alias {alias.word}: {alias.id} was {unlike[alias.id].name}, and is now {alias.name}.",
            code="check_alias",
            word=alias.word,
            id=alias.id,
            old=unlike[alias.id].name,
            new=alias.name,
        )
    if revision.overruled:
        yield Remark(
            f"A correction or another table overrules {_words(revision.overruled)}. To change one, add it by hand.",
            code="overruled",
            words=_first_words(revision.overruled),
        )
    if revision.still_removed:
        yield Remark(
            f"You removed {_words(revision.still_removed)} before. To load removed words too, pass --restore.",
            code="still_removed",
            words=_first_words(revision.still_removed),
        )
    if revision.outranked:
        shown = _words([entry._replace(word=f"{entry.word} ({entry.id})") for entry in revision.outranked])
        yield Remark(
            f"Another table has other ids for {shown}. This table's ids now win.",
            code="outranked",
            words=_first_words(revision.outranked),
        )
    if revision.clashes:
        (_, concept_id, name), other = revision.clashes[0]
        yield Remark(
            f"Ids with two names: {len(revision.clashes):,}, such as {concept_id} ({name} and {other}). "
            "Each counts as one concept, so if those are different things, give them different ids.",
            code="id_with_two_names",
            id=concept_id,
            name=name,
            other=other,
        )


def _first_words(entries: Sequence[Entry]) -> list[str]:
    return list(dict.fromkeys(entry.word for entry in entries))[:MAX_LISTED]


def _words(entries: Sequence[Entry]) -> str:
    words = list(dict.fromkeys(entry.word for entry in entries))
    return ", ".join(words[:3]) + (f" and {len(words) - 3:,} more" if len(words) > 3 else "")


def listing(verb: str, items: Sequence[T], describe: Callable[[T], str], unit: str = "entries") -> Iterator[str]:
    """A line for each of a few items. For many, their number and, unless they are only additions, the first ones."""
    if len(items) <= MAX_LISTED:
        yield from (f"{verb} {describe(item)}" for item in items)
        return
    yield f"{verb} {len(items):,} {unit}" + ("" if verb == "Added" else ", such as:")
    yield from (f"  {describe(item)}" for item in items[: MAX_LISTED * (verb != "Added")])


def limits(lexicon: Lexicon, marking: str, added: Sequence[Entry]) -> Iterator[str]:
    """Where the entries will count for less than the person may think."""
    kinds = {(e.type, e.strength) for e in added if e.strength in (Strength.BULK, Strength.CURATED)}
    kinds = {(lexicon.known_type(name), strength) for name, strength in kinds}
    kinds = {(name, strength) for name, strength in kinds if name not in lexicon.rule_types}
    entity_types = lexicon.entity_types or ()
    if marking == "none" and kinds:
        yield "This model takes no evidence from the lexicon. Only --force and --block change its output."
    elif any(strength == Strength.CURATED and name not in entity_types for name, strength in kinds):
        yield f"Words count as strong evidence only under a type that the model tags: {', '.join(entity_types)}."
