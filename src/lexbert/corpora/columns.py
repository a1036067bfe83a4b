"""Column files: a token and its tag on each line, and an empty line after each sentence."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import NamedTuple

from ..errors import InputError
from ..files import StrPath, split_lines
from ..spans import UNSPACED
from .corpus import Corpus, CorpusBuilder
from .schemes import parse_tag, standard_tag

Splitter = Callable[[str], list[str]]

_SAMPLE_LINES = 1000
_METADATA = re.compile(r"# ?(?P<key>\w[\w ]*?) = ?(?P<value>.*)")
_TAG_HEADING = re.compile(r"(ner|bio|bioes|bmes)?[ _-]?(tags?|labels?)?|标签|标注|標籤|標註", re.IGNORECASE)
_POSITIONED = re.compile(r"(?P<character>\ufffd+|.)(?P<position>[0-9]{1,3})")


class Layout(NamedTuple):
    split: Splitter
    token_column: int
    tag_column: int
    width: int


@dataclass
class Sentence:
    tokens: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    text: str | None = None


def read_columns(text: str, path: StrPath) -> Corpus:
    lines = split_lines(text)
    builder = CorpusBuilder(path, "line")
    sample = list(islice((line for line in lines if line.strip() and not _METADATA.match(line)), _SAMPLE_LINES))
    if sample:
        layout = _find_layout(sample, path)
        sentences = [sentence for sentence in _sentences(lines, layout, builder) if sentence.tokens]
        if _has_positions(sentences):
            _strip_positions(sentences, path)
        for sentence in sentences:
            builder.add_tagged(sentence.tokens, sentence.tags, sentence.lines, sentence.text)
    return builder.build()


def _split_at_blanks(line: str) -> list[str]:
    """Split at tabs or else at spaces. A token may itself be a space, or any other white space."""
    if "\t" in line.rstrip():
        first, *rest = line.split("\t")
        return [first, *filter(None, map(str.strip, rest))]
    cells = line.split()
    return [line[0], *cells] if line[:1].isspace() and len(cells) == 1 else cells


def _split_as_csv(delimiter: str, line: str) -> list[str]:
    if '"' not in line or len(line) > csv.field_size_limit():
        return line.split(delimiter)
    cells = next(csv.reader([line], delimiter=delimiter))
    return cells if len(cells) > 1 else line.split(delimiter)  # a bare quotation mark is a token


_SPLITTERS: list[Splitter] = [_split_at_blanks, *(partial(_split_as_csv, delimiter) for delimiter in "\t,;|")]


def _find_layout(sample: Sequence[str], path: StrPath) -> Layout:
    """Choose the separator and the column that give the most tags."""
    votes: Counter[tuple[Splitter, int]] = Counter()
    for split in _SPLITTERS:
        for cells in map(split, sample):
            # Of equals the first wins, so this prefers the last column: CoNLL-2003 has chunk tags before it.
            columns = reversed(range(len(cells))) if len(cells) > 1 else ()
            votes.update((split, column) for column in columns if standard_tag(cells[column]))
    if not votes:
        raise InputError(
            "found no tags. Put a token and a tag such as B-LOC or O on each line, or use JSON Lines or Parquet.", path
        )
    split, tag_column = votes.most_common(1)[0][0]
    rows = [cells for cells in map(split, sample) if cells[tag_column:] and standard_tag(cells[tag_column])]
    width = Counter(map(len, rows)).most_common(1)[0][0]
    others = [column for column in range(width) if column != tag_column]
    numbered = len(others) > 1 and all(cells[others[0]].isdecimal() for cells in rows)
    return Layout(split, others[1] if numbered else others[0], tag_column, width)


def _sentences(lines: Sequence[str], layout: Layout, builder: CorpusBuilder) -> Iterator[Sentence]:
    sentence = Sentence()
    started = False
    for number, line in enumerate(lines, 1):
        cells = layout.split(line)
        tag = standard_tag(cells[layout.tag_column]) if len(cells) == layout.width else None
        if not "".join(cells).strip() or line.startswith("-DOCSTART-"):
            yield sentence
            sentence = Sentence()
        elif metadata := _METADATA.match(line):
            if metadata["key"] == "text":
                sentence.text = metadata["value"]
        elif tag:
            token = cells[layout.token_column]
            sentence.tokens.append(token.strip() or token or " ")
            sentence.tags.append(tag)
            sentence.lines.append(number)
            started = True
        elif not started or (line.startswith("#") and not sentence.tokens):
            builder.note("Titles, headers and comments skipped", number)
        else:
            with builder.at(number):
                if len(cells) == layout.width:
                    parse_tag(cells[layout.tag_column])
                raise InputError(f"{line[:40]!r} does not have {layout.width} columns. Give each token one tag.")
    yield sentence


def _has_positions(sentences: Sequence[Sentence]) -> bool:
    """Whether characters carry their position in a word, as in Weibo's `李0 开1 复2`."""
    counting = total = 0
    for sentence in sentences:
        following = 0
        for token in sentence.tokens:
            match = _POSITIONED.fullmatch(token)
            counting += match is not None and int(match["position"]) in (0, following)
            following = int(match["position"]) + 1 if match else 0
        total += len(sentence.tokens)
    # A majority is enough, so that one edited line is reported and does not turn every position into text.
    return counting > total / 2 and any(UNSPACED.match(token) for sentence in sentences for token in sentence.tokens)


def _strip_positions(sentences: Sequence[Sentence], path: StrPath) -> None:
    for sentence in sentences:
        for index, token in enumerate(sentence.tokens):
            if not (match := _POSITIONED.fullmatch(token)):
                message = f"{token!r} is not a character and its position in a word, as the rest are. Write it like 李0."
                raise InputError(message, path, sentence.lines[index])
            sentence.tokens[index] = match["character"]
