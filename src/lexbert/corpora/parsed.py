"""Parsed files: each line has a word, its part of speech, its head and its entity tag."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ..errors import InputError
from ..files.text import StrPath, split_lines
from ..text import ROOT, UNSPACED
from .corpus import Corpus, CorpusBuilder
from .schemes import parse_tag

_CONLLU = re.compile(r"^\d+(?:\t[^\t\r\n]*){5}\t\d+\t[^\t\r\n]*\t[^\t\r\n]*\t", re.MULTILINE)
# Word, part of speech, tag, head and relation, as Boundary-Enhanced NER was released with.
_QUOTED_WHOLE = re.compile(r'"((?:[^"]|"")+)"\s*')
_FIVE_COLUMNS = re.compile(
    r"(?P<word>.+?)[ \t]+\[POS\](?P<pos>\S+)[ \t]+(?P<tag>\S+)[ \t]+(?P<head>\S+)[ \t]+\S+\s*", re.I
)
_TAG_IN_MISC = re.compile(r"(?:^|\|)(?:ne|ner|name)=([^|]+)", re.IGNORECASE)
_UNPARSED_CONLLU = re.compile(r"\t_\t[^\t\r\n]*\t[^\t\r\n]*\t(?:[^\t\r\n]*\|)?(?:ne|ner|name)=", re.IGNORECASE)
_TEXT = re.compile(r"# ?text ?= ?(.*)")
_SAMPLE_CHARACTERS = 10_000


class _Line(NamedTuple):
    number: int
    word: str
    pos: str
    tag: str
    head: int | None  # counted from 1, with 0 for the root
    space_after: bool


def is_parsed(text: str) -> bool:
    lines = split_lines(text[:_SAMPLE_CHARACTERS])
    has_heads = any(_CONLLU.match(line) or _FIVE_COLUMNS.fullmatch(line) for line in lines)
    return has_heads or _UNPARSED_CONLLU.search(text) is not None


def read_parsed(text: str, path: StrPath) -> Corpus:
    builder = CorpusBuilder(path, "line")
    for blank, group in groupby(enumerate(split_lines(text), 1), key=lambda item: not item[1].strip()):
        block = list(group)
        if blank or not (lines := list(_word_lines(block, builder))):
            continue
        numbers, words, _, tags, _, _ = zip(*lines, strict=True)
        stated = next((found[1] for _, line in block if (found := _TEXT.fullmatch(line))), None)
        builder.add_tagged(words, tags, numbers, stated or _spaced_text(lines), numbers[0], _syntax(lines, path))
    corpus = builder.build()
    if _CONLLU.search(text) and not any(example.entities for example in corpus.examples):
        raise InputError(
            "this CoNLL-U file has no entities. Put their tags in the last column, as NE=B-PER.",
            path,
            code="bad_labels",
        )
    return corpus


def _syntax(lines: Sequence[_Line], path: StrPath) -> list[tuple[str, int]] | None:
    """Each word's part of speech and head, unless the sentence has not been parsed."""
    if all(line.head is None for line in lines):
        return None
    for index, line in enumerate(lines, 1):
        if line.head is None or line.head > len(lines) or line.head == index:
            problem = f"{line.head} is not another of {len(lines)} words" if line.head else "'_' is not a number"
            raise InputError(
                f"the head {problem}. Count words from 1, and give the root 0.", path, line.number, code="bad_labels"
            )
    return [(line.pos, line.head - 1 if line.head else ROOT) for line in lines]


def _spaced_text(lines: Sequence[_Line]) -> str | None:
    """The text that `SpaceAfter=No` describes. Files in a script without spaces often leave that unsaid."""
    if all(line.space_after for line in lines) or any(UNSPACED.search(line.word) for line in lines):
        return None
    return "".join(line.word + " " * line.space_after for line in lines).rstrip()


def _word_lines(block: Sequence[tuple[int, str]], builder: CorpusBuilder) -> Iterator[_Line]:
    count = 0
    for number, line in block:
        if quoted := _QUOTED_WHOLE.fullmatch(line):  # as a spreadsheet saves a cell
            line = quoted[1].replace('""', '"')
        cells = line.rstrip().split("\t")
        with builder.at(number):
            if found := _FIVE_COLUMNS.fullmatch(line):
                word, pos, tag, head = found.groups()
            elif line.startswith("#") or re.fullmatch(r"\d+[-.]\d+", cells[0]):  # or a multiword token or empty node
                continue
            elif len(cells) == 10:
                count += 1
                if not cells[1] or (cells[0].isdecimal() and int(cells[0]) != count):
                    raise InputError(
                        f"expected word {count} of a sentence here. Check it, and the lines before it.",
                        code="bad_labels",
                    )
                in_misc = _TAG_IN_MISC.search(cells[9])
                word, pos, head = cells[1], cells[3] if cells[4] == "_" else cells[4], cells[6]
                tag = in_misc[1] if in_misc else "O"
            else:
                raise InputError(
                    f"cannot read {line[:40]!r}. Write CoNLL-U's ten columns, or: word [POS]NN B-PER head relation",
                    code="bad_labels",
                )
            if not head.isdecimal() and head != "_":
                raise InputError(
                    f"the head {head!r} is not a number. Count words from 1, and give the root 0.", code="bad_labels"
                )
            tag, head_number = parse_tag(tag), None if head == "_" else int(head)
        yield _Line(number, word.strip() or word, pos.upper(), tag, head_number, "SpaceAfter=No" not in line)
