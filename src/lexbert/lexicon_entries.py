"""The dictionary's entries: what one is, which are valid, and how patterns are compiled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, lru_cache
from itertools import product
from typing import Any, Literal, NamedTuple

import regex

from .text import SURROGATE, form_of, key_of, spelled

UNTYPED = "WORD"
MAX_WORD_LENGTH = 1000

# In place of a strength, a correction can remove an entry, or take back all earlier corrections of its word.
REMOVE, RESET = "remove", "reset"
PATTERN, MATCH_CASE = "pattern", "match-case"

Marking = Literal["none", "v1", "v2", "fused", "decoding"]
V2Repair = Literal["word", "paper"]

PATTERN_SECONDS, SECONDS_PER_CHARACTER = 1.0, 2e-5  # for one pattern on one text
TRIAL_SECONDS = 0.5
MAX_REPEATS = 100_000  # the product of a pattern's counts, which the engine unrolls when it compiles

# With this, `\d+(g|gb)` goes on to its second choice in 8gb, where the first would end inside a word.
_AT_AN_EDGE = r"(?!(?<=\p{Cased})\p{Cased}|(?<=\d)\d)"

MAX_ACRONYM = 4
NEW_TYPE, ANY_WORD = "new-type", "*"  # the line `*⇥FOOD⇥new-type` declares a type of rules


class LexiconError(ValueError):
    """An entry or a lexicon file that cannot be used. The message says how to fix it."""


class Strength(StrEnum):
    BULK = "bulk"  # weak evidence from a large list that may be noisy
    CURATED = "curated"  # strong evidence that context can overrule
    FORCE = "force"  # always this entity
    BLOCK = "block"  # never this entity

    @cached_property
    def code(self) -> int:
        """What stands for it in a table of matches."""
        return list(Strength).index(self)


class Entry(NamedTuple):
    """A spelling with several ids has an entry for each."""

    word: str
    type: str = UNTYPED
    strength: Strength = Strength.BULK
    id: str = ""
    name: str = ""  # the standard one, of which `word` may be an alias
    pattern: bool = False  # `word` is a regular expression
    match_case: bool | None = None  # `None` leaves it to the lexicon

    @property
    def is_block(self) -> bool:
        return self.strength == Strength.BLOCK

    def line(self, action: str = "") -> str:
        flags = f"{PATTERN * self.pattern} {MATCH_CASE * bool(self.match_case)}".strip()
        return "\t".join((self.word, self.type, action or self.strength, self.id, self.name, flags)).rstrip("\t")

    def is_same_word(self, other: "Entry") -> bool:
        """For entries with one key: whether an edit of one is an edit of the other, under any type."""
        if self.word == other.word or not (self.match_case or other.match_case):
            return True
        return self.match_case == other.match_case and key_of(self.word, True) == key_of(other.word, True)

    def is_same(self, other: "Entry") -> bool:
        return self.type == other.type and self.is_same_word(other)


def parse(line: str, key: str = "") -> tuple[Entry, str]:
    """The entry of a checked line, and its strength or action. A line with no word has `key` as that."""
    word, name, action, entry_id, standard, flags = (line + "\t\t\t").split("\t")[:6]
    strength = _STRENGTHS.get(action, Strength.BULK)
    return Entry(word or key, name, strength, entry_id, standard, PATTERN in flags, MATCH_CASE in flags), action


def resolve(key: str, listed: str | None, corrected: str | None) -> tuple[Entry, ...]:
    """A word's entries, from its lines in the lists and in the corrections. Later lines win.

    An entry stays beneath its block, so that the model reads what it read before, and the block only takes away.
    """
    if corrected is None and listed is not None and "\n" not in listed:
        return (parse(listed, key)[0],)
    first: dict[object, Entry] = {}
    for entry, _ in (parse(line, key) for line in (listed.split("\n") if listed else ())):
        first.pop((entry.word, entry.type, None), None)
        first[entry.word, entry.type, None if entry.is_block else entry.id] = entry
    entries = list(first.values())
    for entry, action in (parse(line, key) for line in (corrected.split("\n") if corrected else ())):
        entries = list(first.values()) if action == RESET else _corrected(entries, entry, action)
    # A block also ends a force, which would go on cutting the longer names around the word.
    blocks = [entry for entry in entries if entry.is_block]
    ended = (e.strength == Strength.FORCE and any(map(e.is_same, blocks)) for e in entries)
    entries = [e._replace(strength=Strength.CURATED) if end else e for e, end in zip(entries, ended, strict=True)]
    return tuple(sorted(entries, key=lambda entry: (entry.type, entry.is_block)))


def visible(entries: Sequence[Entry]) -> Sequence[Entry]:
    """Without what lies beneath blocks."""
    if len(entries) < 2:
        return entries
    return [entry for entry in entries if not any(b.is_block and entry.is_same(b) for b in entries) or entry.is_block]


def spelled_as(entries: Sequence[Entry], spelling: str) -> Sequence[Entry]:
    """Those that apply to this spelling of their key. One that matches its case outranks one that ignores case."""
    if not any(entry.match_case for entry in entries):
        return entries
    fitting = [entry for entry in entries if not entry.match_case or key_of(entry.word, True) == key_of(spelling, True)]
    exact = {entry.type for entry in fitting if entry.match_case and not entry.is_block}
    return [entry for entry in fitting if entry.match_case or entry.type not in exact]


def relisted(old: Sequence[Entry], new: Sequence[Entry]) -> list[Entry]:
    """A word's entries once a list has brought `new` ones. A list renews ids and names, and undoes nothing else."""
    known, given = ([entry for entry in side if not entry.is_block] for side in (old, new))
    forced = {entry.type for entry in known if entry.strength == Strength.FORCE}
    is_late = (entry.strength == Strength.FORCE and forced and entry.type not in forced for entry in given)
    given = [e._replace(strength=Strength.CURATED) if late else e for e, late in zip(given, is_late, strict=True)]
    renewed = [entry for entry in given if entry.id or entry.name or not any(map(entry.is_same, known))]
    merged = [
        entry._replace(strength=max((e.strength for e in known + given if e.is_same(entry)), key=lambda s: s.code))
        for entry in [*(entry for entry in known if not any(map(entry.is_same, renewed))), *renewed]
    ]
    return list(dict.fromkeys([*merged, *(entry for entry in (*old, *new) if entry.is_block)]))


def _corrected(entries: Sequence[Entry], edit: Entry, action: str) -> list[Entry]:
    own, others = [e for e in entries if e.is_same(edit)], [e for e in entries if not e.is_same(edit)]
    own = [entry for entry in own if not entry.is_block]
    if action == REMOVE:
        return others
    if edit.is_block:
        return [*others, *own, edit]
    # What lies beneath the word's other blocks would compete with this entry, and so would another force.
    rivals = [e for e in others if e.strength == edit.strength == Strength.FORCE and e.is_same_word(edit)]
    others = [entry for entry in visible(others) if entry not in rivals]
    names = {entry.id: entry.name for entry in own if entry.id or not edit.id}
    for entry_id in [edit.id] if edit.id else names or [""]:
        names[entry_id] = edit.name or names.get(entry_id, "")
    return [*others, *(edit._replace(id=entry_id, name=name) for entry_id, name in names.items())]


_STRENGTHS = {strength.value: strength for strength in Strength}


def check_pattern(pattern: str, match_case: bool) -> None:
    """Refuse what is not a pattern, matches nothing at all, or takes too long on texts made of its own characters."""
    if regex.search(r"[\t\r\n]", pattern) or not 0 < len(pattern.strip()) <= MAX_WORD_LENGTH:
        raise LexiconError(f"a pattern needs 1 to {MAX_WORD_LENGTH:,} characters on one line. Write a tab as \\t.")
    compiled = compile_pattern(pattern, match_case)
    characters = [*dict.fromkeys(regex.findall(r"[^][(){}|*+?^$\\]", pattern))][:12] + list("a1好 ")
    literal = "".join(regex.findall(r"(?<!\\)\w", pattern))[:20]
    try:
        if compiled.fullmatch("", timeout=TRIAL_SECONDS):
            raise LexiconError(f"the pattern {pattern!r} also matches no text at all. Make a part of it required.")
        for unit, end in product([*characters, literal, "a1", "a "], ("\0", "\0" + literal)):
            compiled.search(unit * (60 // max(len(unit), 1) + 20) + end, timeout=TRIAL_SECONDS)
    except TimeoutError:
        raise _too_slow(pattern) from None


@lru_cache(maxsize=4096)
def compile_pattern(pattern: str, match_case: bool) -> Any:
    """It is for normalized text, so its own characters are normalized too."""
    normal = regex.sub(r"\\?([^\0-\x7f])|\\.", lambda m: regex.escape(form_of(m[1], True)) if m[1] else m[0], pattern)
    repeats = 1
    for count in [*regex.findall(r"\)\{(\d+)", pattern), max(regex.findall(r"\{(\d+)", pattern), key=int, default=1)]:
        repeats *= max(int(count), 1)
    try:
        if repeats > MAX_REPEATS:
            raise _too_slow(pattern)
        regex.compile(normal)  # by itself, or a stray bracket could pair with those below
        return regex.compile(f"(?:{normal}){_AT_AN_EDGE}", 0 if match_case else regex.IGNORECASE)
    except (regex.error, RecursionError, OverflowError) as error:
        raise LexiconError(f"{pattern!r} is not a regular expression: {error}. Correct it.") from None


def search_pattern(pattern: str, match_case: bool, text: str) -> Iterator[tuple[int, int]]:
    """The matches in the normalized text, of at most `MAX_WORD_LENGTH` and without white space at their edges."""
    limit = PATTERN_SECONDS + SECONDS_PER_CHARACTER * len(text)
    try:
        for found in list(compile_pattern(pattern, match_case).finditer(text, timeout=limit)):
            start = found.end() - len(found[0].lstrip())
            end = start + len(word := found[0].strip())
            if 0 < len(word) <= MAX_WORD_LENGTH and "\n" not in word:
                yield start, end
    except TimeoutError:
        raise _too_slow(pattern) from None


def _too_slow(pattern: str) -> LexiconError:
    return LexiconError(
        f"the pattern {pattern!r} takes too long. Remove it, or write it without a repeat inside a repeat, "
        "and with a bound such as {1,20} in place of + and *."
    )


@dataclass
class EntryChecks:
    """The attributes are those of `Lexicon`."""

    types: Sequence[str] | None = None
    entity_types: Sequence[str] | None = None
    cased_acronyms: bool = False
    declared: list[str] = field(default_factory=list)

    @property
    def rule_types(self) -> list[str]:
        """The declared types, but for any that the model has learned since."""
        return [name for name in self.declared if not spelled(name, self.entity_types or ())]

    def known_type(self, name: str) -> str:
        """The type's own spelling, whatever the case of `name`."""
        name = _tidied(name, "type")
        if self.types is None:
            return name or UNTYPED
        types = list(dict.fromkeys([*self.types, *self.rule_types]))
        if known := spelled(name, types):
            return known
        if name == UNTYPED:
            raise LexiconError(f"this model takes no untyped entries. Use one of: {', '.join(types)}.")
        raise LexiconError(
            f"this model has no type {name!r}. Use one of: {', '.join(types)}. "
            "To make it a new type, pass --new-type, or new_type=True."
        )

    def declare(self, name: str) -> str | None:
        """The line that declares a new type, unless it is tagged already."""
        if (name := _tidied(name, "type")) in ("", UNTYPED):
            raise LexiconError("a new type needs a name.")
        if spelled(name, [*(self.entity_types or ()), *self.declared]):
            return None
        self.declared = [*self.declared, spelled(name, self.types or ()) or name]
        return f"{ANY_WORD}\t{self.declared[-1]}\t{NEW_TYPE}"

    def entries(self, given: Any) -> list[Entry]:
        """Entries, or tuples of their first fields. They have few different types and strengths, each checked once."""
        senses: dict[tuple[str, str], tuple[str, Strength]] = {}
        checked = []
        for word, name, strength, entry_id, standard, pattern, match_case in (Entry(*entry) for entry in given):
            sense = senses.get((name, strength)) or senses.setdefault((name, strength), self._sense(name, strength))
            if pattern:
                check_pattern(_whole(word, "pattern"), bool(match_case))
            else:
                word = _checked_word(word)
            if match_case is None:
                is_short = self.cased_acronyms and not pattern and sum(map(str.isalpha, word)) <= MAX_ACRONYM
                match_case = is_short and word.isupper()
            identity = entry_id and _tidied(entry_id, "id"), standard and _tidied(standard, "name")
            checked.append(Entry(word, *sense, identity[0] or "", identity[1] or "", bool(pattern), bool(match_case)))
        return checked

    def line(self, line: str, is_correction: bool, known: dict[Any, Any]) -> str | None:
        """A line of a file as it is stored, or `None` for one that declares a type. `known` is a cache for one file."""
        word, _, rest = line.partition("\t")
        name, _, rest = rest.partition("\t")
        action, _, rest = rest.partition("\t")
        if (
            known.get((name, action)) is True
            and word.isalnum()
            and len(word) <= MAX_WORD_LENGTH
            and rest.count("\t") < 2
        ):
            return line  # as most are
        if not name.strip():
            raise LexiconError("this line has no type. Write the word, a tab and its type.")
        if (stated := action.strip().lower()) == NEW_TYPE:
            self.declare(name)
            return None
        if (name, action) not in known:
            # A correction outlives the types of a retrained model, and a rule those of its labels. They then just wait.
            is_action = is_correction and stated in (REMOVE, RESET)
            waits = is_correction and not spelled(name.strip(), [*(self.types or ()), *self.declared])
            sense = (
                name.strip() if waits else self.known_type(name),
                stated if is_action else _strength(stated or "curated"),
            )
            known[name, action] = sense == (name, action) or sense
        name, action = (name, action) if known[name, action] is True else known[name, action]
        entry_id, standard, flags, extra = (cell.strip() for cell in (rest + "\t\t\t").split("\t", 3))
        if extra or not set(flags.split()) <= {PATTERN, MATCH_CASE}:
            raise LexiconError(f"after the id and the name, a line can have only the flags {PATTERN} and {MATCH_CASE}.")
        if PATTERN in flags:
            compile_pattern(word, MATCH_CASE in flags)
        word = word if PATTERN in flags else _checked_word(word)
        return "\t".join((word, name, action, entry_id, standard, flags)).rstrip("\t")

    def _sense(self, name: str, stated: str) -> tuple[str, Strength]:
        name, strength = self.known_type(name), _strength(stated)
        tagged = None if self.entity_types is None else [*self.entity_types, *self.rule_types]
        if strength in (Strength.FORCE, Strength.BLOCK) and tagged is not None and name not in tagged:
            raise LexiconError(
                f"cannot {strength} a word as {name}, which the model does not tag. Use one of: {', '.join(tagged)}."
            )
        return name, strength


def _strength(stated: str) -> Strength:
    try:
        return Strength(stated.strip().lower())
    except ValueError:
        raise LexiconError(f"{stated!r} is not a strength. Use one of: {', '.join(Strength)}.") from None


def _checked_word(word: str) -> str:
    word = _tidied(word, "word")
    if not (word.isalnum() or key_of(word)):
        raise LexiconError(f"a word needs 1 to {MAX_WORD_LENGTH:,} visible characters, unlike {word[:20]!r}.")
    return word


def _tidied(text: str, what: str) -> str:
    if not isinstance(text, str):
        raise LexiconError(f"the {what} {text!r} is not text. Give it as a string.")
    if not text.isalnum():
        text = " ".join(_whole(text, what).split())
    if len(text) > MAX_WORD_LENGTH:
        raise LexiconError(f"a {what} needs 1 to {MAX_WORD_LENGTH:,} visible characters, unlike {text[:20]!r}.")
    return text


def _whole(text: str, what: str) -> str:
    if half := SURROGATE.search(text):  # the file could not hold it
        raise LexiconError(f"this {what} has half of a character, {half[0]!r}. Type it again, as UTF-8.")
    return text
