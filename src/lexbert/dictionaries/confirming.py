"""The table in which a person confirms what uncoded names mean, and reading their answers back as corrections."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..files.cells import Sheet, as_text
from ..files.sources import open_source
from ..files.table_output import is_table, unguarded, write_table
from ..files.tables import read_table
from ..files.text import StrPath
from ..lexicon import Lexicon
from ..lexicon_entries import MAX_WORD_LENGTH, Entry, LexiconError, Strength
from ..tagging_entities import Entity, NearMiss, is_identified, link_names, rejected_concepts
from ..text import fold, key_of
from .curation import excerpt

CHOICES = 3
SPILL_OVER = 0.3  # the chance that confirming a name gets another one linked that has the same first candidate

HEADER = [
    *("word", "type", "count", "choice", "id"),
    *(f"{part}_{number}" for number in range(1, CHOICES + 1) for part in ("near_name", "near_id", "similarity")),
    "example",
]
NOT_IN_THE_TABLE = ("none", "无", "没有")


class Question(NamedTuple):
    word: str
    type: str
    mentions: int
    near: list[NearMiss]
    example: str


class Answers(NamedTuple):
    aliases: list[Entry]
    rejections: list[Entry]


def questions(lexicon: Lexicon, mentions: Iterable[tuple[Entity, str]]) -> list[Question]:
    """The spellings that have no id, from the one whose answer would code most mentions down.

    `mentions` are entities with their texts.
    """
    counts, examples = Counter[tuple[str, str]](), defaultdict[str, dict[str, tuple[str, str]]](dict)
    for entity, text in mentions:
        word, kind = " ".join(entity["word"].split()), entity["entity_group"]
        if (key := key_of(word)) and len(word) <= MAX_WORD_LENGTH and not is_identified(entity):
            counts[kind, key] += 1
            examples[kind].setdefault(key, (word, excerpt(text, entity["start"], entity["end"])))
    found = []
    for kind, by_key in examples.items():
        entities = link_names(lexicon, [word for word, _ in by_key.values()], kind, CHOICES, link=False)
        for (key, (word, example)), entity in zip(by_key.items(), entities, strict=True):
            if "" not in rejected_concepts(lexicon, word, kind):
                near = [guess for guess in entity.get("near", ()) if "name" in guess]
                found.append(Question(word, kind, counts[kind, key], near, example))
    return _by_gain(found)


def _by_gain(found: Sequence[Question]) -> list[Question]:
    """An answer codes its own mentions, and helps with those of names that probably mean the same concept."""
    groups = defaultdict(list)
    for question in found:
        first = next((guess.get("id") or guess["name"] for guess in question.near), question.word)
        groups[question.type, first].append(question)
    gains = []
    for group in groups.values():
        others = sum(question.mentions for question in group)
        for asked, question in enumerate(sorted(group, key=lambda question: -question.mentions)):
            others -= question.mentions
            gains.append((question.mentions + SPILL_OVER * others / (1 + asked), question))
    return [question for _, question in sorted(gains, key=lambda pair: -pair[0])]


def check_questions_file(path: Path) -> None:
    if not is_table(path):
        raise InputError("name a table, such as to-confirm.xlsx.", path)
    if path.is_file() and headings_of(path) & {"choice", "verdict"} and any(answered_rows(path)):
        raise InputError("this file has your answers in it. Choose another name, or delete it.", path)


def write_questions(
    path: Path, lexicon: Lexicon, mentions: Iterable[tuple[Entity, str]], limit: int | None = None
) -> str:
    """Return what to tell the person. No answer is filled in."""
    asked = questions(lexicon, mentions)[:limit]

    def rows() -> Iterator[list[object]]:
        for word, kind, count, near, example in asked:
            cells = [cell for guess in near for cell in (guess["name"], guess.get("id"), guess["similarity"])]
            yield [word, kind, count, None, None, *cells, *[None] * 3 * (CHOICES - len(near)), example]

    write_table(path, [Sheet("To confirm", HEADER, rows, typed_in=("choice", "id"))])
    return (
        f"Names to confirm in {path}: {len(asked):,}.\nUnder choice, put the number of the right candidate, or 0 if "
        "none is. Or under id, put an id, a standard name, or none if your table lacks it."
    )


def is_questions(file: StrPath) -> bool:
    return {"word", "type", "choice"} <= headings_of(file)


def headings_of(file: StrPath) -> set[str]:
    """Those of a table whose header has any of ours. What cannot be read as a table has none."""
    try:
        with open_source(file) as source:
            table = read_table(source, _count_headings)
            return set() if table.header is None or not table.top else set(map(fold, table.top[table.header][1]))
    except InputError:
        return set()


def _count_headings(cells: Sequence[str]) -> int:
    return sum(fold(cell) in HEADER for cell in cells)


def read_answers(file: StrPath, lexicon: Lexicon) -> Answers:
    """Rows with no answer are skipped."""
    if not is_questions(file):
        raise InputError("there is no table of names to confirm here. Make one with --suggest.", file)
    answers = Answers([], [])
    for line, cells in answered_rows(file):
        try:
            _add_answer(cells, lexicon, answers)
        except (InputError, LexiconError) as error:
            raise InputError(str(error), file, line) from None
    if not (answers.aliases or answers.rejections):
        raise InputError("no row has an answer. Fill in the column choice or id, and save the file.", file)
    return answers


def apply_answers(lexicon: Lexicon, answers: Answers) -> list[Entry]:
    """A word's answer replaces any that it had, so a corrected file can be read again. Return the aliases."""
    words = {(entry.key, entry.type) for entry in (*answers.aliases, *answers.rejections)}
    lexicon.lift_aliases([alias for alias in lexicon.contents.aliases() if (alias.key, alias.type) in words])
    lexicon.reject_all(e for e in answers.rejections if not any(own.name for own in lexicon.lookup(e.word)))
    return lexicon.update(answers.aliases)


def answered_rows(file: StrPath) -> Iterator[tuple[int, Mapping[str, str]]]:
    with open_source(file) as source:
        table = read_table(source, _count_headings)
        header = list(map(fold, table.top[table.header or 0][1]))
        for line, cells in islice(table.rows, (table.header or 0) + 1, None):
            texts = ((unguarded if source.kind == "text" else as_text)(cell).strip() for cell in cells)
            row = defaultdict(str, zip_longest(header, texts, fillvalue=""))
            id_cells = [cell for heading, cell in zip(header, cells, strict=False) if heading == "id"]
            if source.kind == "text" or not all(isinstance(cell, str) for cell in id_cells):
                row["number"] = row["id"]  # Excel may have dropped its zeros
            if row["verdict"] if "verdict" in header else row["choice"] or row["id"]:
                yield line, row


def _add_answer(cells: Mapping[str, str], lexicon: Lexicon, answers: Answers) -> None:
    entry = Entry(cells["word"], lexicon.known_type(cells["type"]), Strength.CURATED)
    if not key_of(entry.word):
        raise InputError("this row has an answer and no word. Type the word again.")
    shown = {str(n): (cells[f"near_id_{n}"], cells[f"near_name_{n}"]) for n in range(1, CHOICES + 1)}
    shown = {number: concept for number, concept in shown.items() if any(concept)}
    choices = re.findall(r"[^\s,、;+|]+", fold(cells["choice"]))
    if choices != ["0"] and not set(choices) <= shown.keys():
        raise InputError(f"the choice {cells['choice']!r} is none of: {', '.join(['0', *shown])}. Put an id under id.")
    chosen = [_concept(lexicon, entry, *shown[number]) for number in choices if number != "0"]
    if fold(cells["id"]) in NOT_IN_THE_TABLE:
        if chosen:
            raise InputError("this row has a choice, and also says that the table lacks it. Clear one of the two.")
        answers.rejections.append(entry)
        return
    typed = [_concept(lexicon, entry, part.strip()) for part in cells["id"].split("|") if part.strip()]
    if typed and chosen and set(typed) != set(chosen):
        raise InputError("this row has a choice and another id. Clear one, or put both ids under id with | between.")
    if len(alike := _ids_with_value(lexicon, entry.type, cells["number"])) > 1:
        raise InputError(f"as a number, {cells['id']} could be {' or '.join(alike)}. Put its standard name instead.")
    answers.aliases.extend(typed or chosen)
    if not (typed or chosen):
        answers.rejections.extend(_concept(lexicon, entry, *concept) for concept in shown.values())


def _ids_with_value(lexicon: Lexicon, entity_type: str, cell: str) -> list[str]:
    """The ids that a spreadsheet would show as this number."""
    if not re.fullmatch(r"[1-9]\d*(\.\d*[1-9])?|0\.\d*[1-9]", cell):
        return []
    return lexicon.derived(_numeric_ids).get((entity_type, float(cell)), [])


def _numeric_ids(lexicon: Lexicon) -> dict[tuple[str, float], list[str]]:
    ids = defaultdict(list)
    concepts = dict.fromkeys(concept[:2] for table in lexicon.tables.values() for concept in table.concepts)
    for kind, own in (concept for concept in concepts if re.fullmatch(r"\d+(\.\d+)?", concept[1])):
        ids[kind, float(own)].append(own)
    return ids


def _concept(lexicon: Lexicon, entry: Entry, id_or_name: str, name: str = "") -> Entry:
    """The entry as an alias of that concept. Excel can change an id in a CSV file, so a `name` must agree with it."""
    contents, kind = lexicon.contents, entry.type
    own_name = contents.name_of(kind, id_or_name)
    if own_name is None:
        own_name = next((a.name for a in contents.aliases() if (a.type, a.id) == (kind, id_or_name) and a.id), None)
    if own_name is not None and name in ("", own_name):
        return entry._replace(id=id_or_name, name=own_name)
    name = name or id_or_name
    if len(named := contents.concepts_named(kind, name)) > 1:
        raise InputError(f"{name} has the ids {', '.join(concept.id for concept in named)}. Give one of those.")
    if concept := next(iter(named), None) or next((own for own in lexicon.lookup(name) if own.name), None):
        return entry._replace(id=concept.id, name=concept.name)
    raise InputError(f"no {kind} has the id or the name {name!r}. Correct it, or write none.")
