"""The public sets for linking, as tables of concepts and as names with their right ids."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from public_data import fetch
from python_calamine import CalamineWorkbook

from lexbert import Entry
from lexbert.lexicon_entries import UNTYPED

SETS = ("procedures", "diagnoses", "ncbi-disease")
NCBI_FILES = {"train": "trainset", "dev": "developset", "test": "testset"}


class Mention(NamedTuple):
    """A name in its text. `ids` has a set for each answer, and any id of that set is right."""

    text: str
    start: int
    end: int
    ids: tuple[frozenset[str], ...]

    @property
    def word(self) -> str:
        return self.text[self.start : self.end]


def concepts(corpora: Path, name: str) -> list[Entry]:
    """The Chinese sets give their answers as standard names, so there a name is its own id."""
    fetch(corpora, name)
    if name == "ncbi-disease":
        return [
            Entry(word, UNTYPED, id="|".join(ids), name=words[0]) for ids, words in _medic(corpora) for word in words
        ]
    if name == "procedures":
        rows = [line.split("\t") for line in (corpora / name / "code.txt").read_text("utf-8").splitlines()]
    else:
        workbook = CalamineWorkbook.from_path(corpora / name / "icd10-beijing-v601.xlsx")
        rows = workbook.get_sheet_by_index(0).to_python()
    return [Entry(word, UNTYPED, id=word) for word in dict.fromkeys(_tidied(row[1]) for row in rows) if word]


def mentions(corpora: Path, name: str, split: str) -> list[Mention]:
    if name == "ncbi-disease":
        return list(_ncbi_mentions(corpora, split))
    if name == "procedures":
        rows = [line.split("\t") for line in (corpora / name / f"{split}.tsv").read_text("utf-8").splitlines()[1:]]
    else:
        records = json.loads((corpora / name / f"CHIP-CDN_{split}.json").read_text("utf-8"))
        rows = [[record["text"], record["normalized_result"]] for record in records]
    answers = ((word, dict.fromkeys(map(_tidied, standard.split("##")))) for word, standard in rows)
    return [Mention(word, 0, len(word), tuple(frozenset([own]) for own in names)) for word, names in answers]


def _tidied(name: str) -> str:
    return " ".join(str(name).split()).strip('"')


def _medic(corpora: Path) -> Iterator[tuple[list[str], list[str]]]:
    for line in (corpora / "ncbi-disease" / "medic_06Jul2012.txt").read_text("utf-8").splitlines():
        ids, words = line.split("||")
        yield ids.split("|"), words.split("|")


def _ncbi_mentions(corpora: Path, split: str) -> Iterator[Mention]:
    """A concept of MEDIC can have several ids. As in BioSyn's scoring, it is right if one of them is."""
    concepts_of: dict[str, set[str]] = {}
    for ids, _ in _medic(corpora):
        for own in ids:
            concepts_of.setdefault(own, set()).add("|".join(ids))
    path = corpora / "ncbi-disease" / f"NCBI{NCBI_FILES[split]}_corpus.txt"
    for document in path.read_text("utf-8").strip().split("\n\n"):
        title, abstract, *lines = document.strip().splitlines()
        text = f"{title.split('|', 2)[2]} {abstract.split('|', 2)[2]}"
        for _, start, end, _, _, codes in (line.split("\t") for line in lines):
            ids = (code.strip().rpartition(":")[2] for code in codes.replace("+", "|").split("|"))
            yield Mention(text, int(start), int(end), tuple(frozenset(concepts_of.get(own, [own])) for own in ids))
