"""The dictionary's entries: what one is, which are valid, and how patterns are compiled."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, lru_cache
from itertools import product
from typing import Any, Literal, NamedTuple, Self

import regex

from .text import SURROGATE, UNSPACED, UserError, fold, form_of, key_of, spelled, spellings

UNTYPED = "WORD"
CUE = "cue:"  # the types that start with this are those of cues, which any model takes
MAX_WORD_LENGTH = 1000

# In place of a strength, a correction can remove an entry. Format 2 could also take back a word's earlier corrections.
REMOVE, RESET = "remove", "reset"
REJECT = "reject"  # or it can say that the word does not mean a concept, or any concept in the tables
PATTERN, MATCH_CASE = "pattern", "match-case"
PATTERN_KEY = "\0"  # with this before it, a pattern is a key that no text has

Marking = Literal["none", "v1", "v2", "fused", "decoding"]
V2Repair = Literal["word", "paper"]

PATTERN_SECONDS, SECONDS_PER_CHARACTER = 1.0, 2e-5  # for one pattern on one text
TRIAL_SECONDS = 0.5
MAX_REPEATS = 100_000  # the product of a pattern's counts, which the engine unrolls when it compiles

# With this, `\d+(g|gb)` goes on to its second choice in 8gb, where the first would end inside a word.
_AT_AN_EDGE = r"(?!(?<=\p{Cased})\p{Cased}|(?<=\d)\d)"
# To the engine, Chinese characters are letters, and there is no `\b` in 证件号A1. Here a script with no spaces has one.
_BOUNDARY = rf"(?:\b|(?<={UNSPACED.pattern})|(?={UNSPACED.pattern}))"
_BOUNDARIES = {r"\b": _BOUNDARY, r"\B": f"(?!{_BOUNDARY})"}

MAX_ACRONYM = 4
MAX_NEW_TYPES = 1000


class LexiconError(UserError):
    """An entry or a lexicon file that cannot be used. The message says how to fix it."""


class Strength(StrEnum):
    BULK = "bulk"  # weak evidence from a large list that may be noisy
    CURATED = "curated"  # strong evidence that context can overrule
    FORCE = "force"  # always this entity
    BLOCK = "block"  # never this entity

    @cached_property
    def code(self) -> int:
        """The number that stands for it in an array of matches."""
        return list(Strength).index(self)


CURATED_IN_A_TABLE = len(Strength)  # a further `Strength.code`, since a table's row counts for less than an edit


class Entry(NamedTuple):
    """A word or a pattern under one type, and the concept that it names. A word with two ids has two entries."""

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

    @property
    def is_cue(self) -> bool:
        return self.type.startswith(CUE)

    @property
    def code(self) -> int:
        return self.strength.code

    @property
    def key(self) -> str:
        """What it is looked up by. Spellings that match the same text have the same key."""
        return PATTERN_KEY + self.word if self.pattern else key_of(self.word)

    def without_concept(self) -> Self:
        return self._replace(id="", name="")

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


class TableEntry(Entry):
    """An entry whose strength comes from a table, and not from an edit."""

    __slots__ = ()

    @property
    def code(self) -> int:
        return CURATED_IN_A_TABLE if self.strength == Strength.CURATED else self.strength.code


def parse(line: str, key: str = "", kind: type[Entry] = Entry) -> tuple[Entry, str]:
    """The entry of a checked line, and its strength or action. If the line has no word, `key` is the word."""
    word, name, action, entry_id, standard, flags = (line + "\t\t\t").split("\t")[:6]
    strength = _STRENGTHS.get(action, Strength.BULK)
    return kind(word or key, name, strength, entry_id, standard, PATTERN in flags, MATCH_CASE in flags), action


def visible(entries: Sequence[Entry]) -> Sequence[Entry]:
    """A word's entries as a person sees them: without those beneath a block or a stronger entry."""
    if len(entries) < 2:
        return entries
    return [e for e in entries if not any(e.is_same(o) and o.strength.code > e.strength.code for o in entries)]


def identifying(entries: Sequence[Entry], spelling: str) -> Sequence[Entry]:
    """Of the entries that match a spelling, those that give it its id: words before patterns, and `CO` before `Co`."""
    named = [entry for entry in entries if (entry.id or entry.name) and not entry.is_block]
    if len(named) < 2:
        return named
    words = [entry for entry in named if not entry.pattern]
    same_case = [entry for entry in words if key_of(entry.word, True) == key_of(spelling, True)]
    return [entry for entry in same_case if entry.word == spelling] or same_case or words or named


def spelled_as(entries: Sequence[Entry], spelling: str) -> Sequence[Entry]:
    """Those that apply to this spelling of their key. One that matches its case outranks one that ignores case."""
    if not any(entry.match_case for entry in entries):
        return entries
    fitting = [entry for entry in entries if not entry.match_case or key_of(entry.word, True) == key_of(spelling, True)]
    exact = {entry.type for entry in fitting if entry.match_case and not entry.is_block}
    return [entry for entry in fitting if entry.match_case or entry.type not in exact]


_STRENGTHS = {strength.value: strength for strength in Strength}


def check_pattern(pattern: str, match_case: bool) -> None:
    """Refuse what is not a pattern, matches nothing at all, or takes too long on texts made of its own characters."""
    if regex.search(r"[\t\r\n]", pattern) or not 0 < len(pattern.strip()) <= MAX_WORD_LENGTH:
        raise LexiconError(
            f"a pattern needs 1 to {MAX_WORD_LENGTH:,} characters on one line. Write a tab as \\t.",
            code="bad_pattern",
            pattern=pattern[:40],
        )
    compiled = compile_pattern(pattern, match_case)
    characters = [*dict.fromkeys(regex.findall(r"[^][(){}|*+?^$\\]", pattern))][:12] + list("a1好 ")
    literal = "".join(regex.findall(r"(?<!\\)\w", pattern))[:20]
    try:
        if compiled.fullmatch("", timeout=TRIAL_SECONDS):
            raise LexiconError(
                f"the pattern {pattern!r} also matches no text at all. Make a part of it required.",
                code="empty_pattern",
                pattern=pattern,
            )
        for unit, end in product([*characters, literal, "a1", "a "], ("\0", "\0" + literal)):
            compiled.search(unit * (60 // max(len(unit), 1) + 20) + end, timeout=TRIAL_SECONDS)
    except TimeoutError:
        raise _too_slow(pattern) from None


@lru_cache(maxsize=4096)
def compile_pattern(pattern: str, match_case: bool) -> Any:
    """It is for normalized text, so its own characters are normalized too."""
    normal = regex.sub(r"\\?([^\0-\x7f])|\\.", lambda m: regex.escape(form_of(m[1], True)) if m[1] else m[0], pattern)
    normal = regex.sub(r"\[(?:\\.|[^]\\])*\]|\\.", lambda m: _BOUNDARIES.get(m[0], m[0]), normal)  # outside any [set]
    repeats = 1
    for count in [*regex.findall(r"\)\{(\d+)", pattern), max(regex.findall(r"\{(\d+)", pattern), key=int, default=1)]:
        repeats *= max(int(count), 1)
    try:
        if repeats > MAX_REPEATS:
            raise _too_slow(pattern)
        regex.compile(normal)  # by itself, or a stray bracket could pair with those below
        return regex.compile(f"(?:{normal}){_AT_AN_EDGE}", 0 if match_case else regex.IGNORECASE)
    except (regex.error, RecursionError, OverflowError) as error:
        raise LexiconError(
            f"{pattern!r} is not a regular expression: {error}. Correct it.", code="bad_pattern", pattern=pattern[:40]
        ) from None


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
        "and with a bound such as {1,20} in place of + and *.",
        code="slow_pattern",
        pattern=pattern,
    )


@dataclass
class EntryChecks:
    """Checks entries against a model's types. The attributes are the arguments of `Lexicon`."""

    types: Sequence[str] | None = None
    entity_types: Sequence[str] | None = None
    cased_acronyms: bool = False
    declared: list[str] = field(default_factory=list)

    @property
    def rule_types(self) -> list[str]:
        """The declared types, but for any that the model has learned since."""
        learned = set(map(fold, self.entity_types or ()))
        return [name for name in self.declared if fold(name) not in learned]

    def known_type(self, name: str) -> str:
        """The type's own spelling, whatever the case of `name`."""
        name = _tidied(name, "type")
        if self.types is None or name.startswith(CUE):
            return name or UNTYPED
        types = list(dict.fromkeys([*self.types, *self.rule_types]))
        if name in types:
            return name
        if known := spelled(name, types):
            return known
        if name == UNTYPED:
            raise LexiconError(
                f"this model takes no untyped entries. Use one of: {', '.join(types)}.", code="choose_type"
            )
        raise LexiconError(
            f"this model has no type {name!r}. Use one of: {', '.join(types)}. "
            "To make it a new type, pass --new-type, or new_type=True.",
            code="unknown_type",
            type=name,
            types=types,
        )

    def declare(self, names: Iterable[str]) -> None:
        """Allow these types, as types of rules, unless the model tags them already."""
        known = set(map(fold, [*(self.entity_types or ()), *self.declared]))
        new = {fold(name): name for name in reversed([_tidied(name, "type") for name in dict.fromkeys(names)])}
        if {"", UNTYPED} & set(new.values()):
            raise LexiconError("a new type needs a name.", code="choose_type")
        added = [name for folded, name in reversed(new.items()) if not (folded in known or name.startswith(CUE))]
        if len(self.declared) + len(added) > MAX_NEW_TYPES:
            raise LexiconError(
                f"these are {len(added):,} new types, and the limit is {MAX_NEW_TYPES:,}. "
                "If the file's column is not a type, give the file as TYPE=FILE.",
                code="too_many_types",
                limit=MAX_NEW_TYPES,
            )
        self.declared = [*self.declared, *spellings(added, self.types or ()).values()]

    def entries(self, given: Any) -> list[Entry]:
        """Entries, or tuples of their first fields. They have few different types and strengths, each checked once."""
        checked_pairs: dict[tuple[str, str], tuple[str, Strength]] = {}
        checked = []
        for word, name, strength, entry_id, standard, pattern, match_case in (Entry(*entry) for entry in given):
            pair = checked_pairs.get((name, strength)) or checked_pairs.setdefault(
                (name, strength), self._type_and_strength(name, strength)
            )
            if pattern:
                check_pattern(_whole(word, "pattern"), bool(match_case))
            else:
                word = _checked_word(word)
            if match_case is None:
                is_short = self.cased_acronyms and not pattern and sum(map(str.isalpha, word)) <= MAX_ACRONYM
                match_case = is_short and word.isupper()
            identity = entry_id and _tidied(entry_id, "id"), standard and _tidied(standard, "name")
            checked.append(Entry(word, *pair, identity[0] or "", identity[1] or "", bool(pattern), bool(match_case)))
        return checked

    def line(self, line: str, is_correction: bool, known: dict[Any, Any]) -> str:
        """Check a line of a file, and return it as it is stored. `known` is a cache for one file."""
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
        if (name, action) not in known:
            # After retraining, a correction can have a type that the model lacks. It is kept, and has no effect.
            stated = action.strip().lower()
            is_action = is_correction and stated in (REMOVE, RESET, REJECT)
            waits = is_correction and not spelled(name.strip(), [*(self.types or ()), *self.declared])
            pair = (
                name.strip() if waits else self.known_type(name),
                stated if is_action else _strength(stated or "curated"),
            )
            known[name, action] = pair == (name, action) or pair
        name, action = (name, action) if known[name, action] is True else known[name, action]
        entry_id, standard, flags, extra = (cell.strip() for cell in (rest + "\t\t\t").split("\t", 3))
        if extra or not set(flags.split()) <= {PATTERN, MATCH_CASE}:
            raise LexiconError(f"after the id and the name, a line can have only the flags {PATTERN} and {MATCH_CASE}.")
        if PATTERN in flags:
            compile_pattern(word, MATCH_CASE in flags)
        word = word if PATTERN in flags else _checked_word(word)
        return "\t".join((word, name, action, entry_id, standard, flags)).rstrip("\t")

    def _type_and_strength(self, name: str, stated: str) -> tuple[str, Strength]:
        name, strength = self.known_type(name), _strength(stated)
        tagged = None if self.entity_types is None else [*self.entity_types, *self.rule_types]
        if strength in (Strength.FORCE, Strength.BLOCK) and tagged is not None and name not in tagged:
            raise LexiconError(
                f"cannot {strength} a word as {name}, which the model does not tag. Use one of: {', '.join(tagged)}.",
                code="unknown_type",
                type=name,
                types=tagged,
            )
        return name, strength


def _strength(stated: str) -> Strength:
    try:
        return Strength(stated.strip().lower())
    except ValueError:
        raise LexiconError(
            f"{stated!r} is not a strength. Use one of: {', '.join(Strength)}.", code="bad_strength", cell=stated
        ) from None


def _checked_word(word: str) -> str:
    word = _tidied(word, "word")
    if not (word.isalnum() or key_of(word)):
        raise LexiconError(
            f"a word needs 1 to {MAX_WORD_LENGTH:,} visible characters, unlike {word[:20]!r}.",
            code="bad_word",
            limit=MAX_WORD_LENGTH,
        )
    return word


def _tidied(text: str, what: str) -> str:
    if not isinstance(text, str):
        raise LexiconError(f"the {what} {text!r} is not text. Give it as a string.")
    if not text.isalnum():
        text = " ".join(_whole(text, what).split())
    if len(text) > MAX_WORD_LENGTH:
        raise LexiconError(
            f"a {what} needs 1 to {MAX_WORD_LENGTH:,} visible characters, unlike {text[:20]!r}.",
            code="bad_word",
            limit=MAX_WORD_LENGTH,
        )
    return text


def _whole(text: str, what: str) -> str:
    if half := SURROGATE.search(text):  # the file could not hold it
        raise LexiconError(
            f"this {what} has half of a character, {half[0]!r}. Type it again, as UTF-8.", code="bad_encoding"
        )
    return text
