"""Column files: a token and its tag on each line, and an empty line after each sentence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from ..errors import InputError
from ..files.text import StrPath, split_lines
from ..text import UNSPACED
from .corpus import Corpus, CorpusBuilder
from .layout import Layout, find_layout
from .schemes import parse_tag, standard_tag

_SAMPLE_LINES = 1000
_TITLE_LINES = 10
_METADATA = re.compile(r"# ?(?P<key>\w[\w ]{0,40}?) = ?(?P<value>.*)")
_POSITIONED = re.compile(r"(?P<character>\ufffd+|.)(?P<position>[0-9]{1,3})")
_QUOTED_BY_EXCEL = {'""""': '"', '","': ",", '";"': ";"}


@dataclass
class _Sentence:
    tokens: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    text: str | None = None


def read_columns(text: str, path: StrPath) -> Corpus:
    lines = split_lines(text)
    builder = CorpusBuilder(path, "line")
    sample = list(islice((line for line in lines if line.strip() and not _METADATA.match(line)), _SAMPLE_LINES))
    if sample:
        layout = find_layout(sample, path)
        sentences = [sentence for sentence in _sentences(lines, layout, builder) if sentence.tokens]
        if len(sentences) > 10 and all(len(sentence.tokens) == 1 and not sentence.text for sentence in sentences):
            raise InputError(
                "an empty line follows every token. Keep them only between sentences.", path, code="bad_labels"
            )
        if _has_positions(sentences):
            _strip_positions(sentences, path)
        for sentence in sentences:
            builder.add_tagged(sentence.tokens, sentence.tags, sentence.lines, sentence.text, sentence.lines[0])
        if layout.has_other_tags:
            builder.remark(f"Several columns hold tags. The last of them, column {layout.tag_column + 1}, was read.")
    return builder.build()


def _sentences(lines: Sequence[str], layout: Layout, builder: CorpusBuilder) -> Iterator[_Sentence]:
    sentence = _Sentence()
    in_titles = True
    for number, line in enumerate(lines, 1):
        cells = layout.split(line)
        if not "".join(cells).strip() or line.startswith("-DOCSTART-"):
            yield sentence
            sentence = _Sentence()
        elif metadata := _METADATA.match(line):
            if metadata["key"] == "text":
                sentence.text = metadata["value"]
        elif len(cells) == layout.width and (tag := standard_tag(cells[layout.tag_column])):
            token = cells[layout.token_column]
            # An editor that trims cells leaves nothing of a space.
            sentence.tokens.append(_QUOTED_BY_EXCEL.get(token) or token.strip() or token[:1] or " ")
            sentence.tags.append(tag)
            sentence.lines.append(number)
            in_titles = False
        elif line.startswith("#") and "\t" not in line and not sentence.tokens:
            builder.note("Comments skipped", number)
        elif in_titles and number <= _TITLE_LINES and _is_title(cells):
            builder.note("Title and header lines skipped", number)
        else:
            with builder.at(number):
                if len(cells) == layout.width:
                    parse_tag(cells[layout.tag_column])
                raise InputError(
                    f"{line[:40]!r} does not have {layout.width} columns. Give each token one tag.", code="bad_labels"
                )
    yield sentence


def _is_title(cells: Sequence[str]) -> bool:
    """A line with a tag, or a lone character with a bad one, is a mistake and not a title."""
    return not any(map(standard_tag, cells)) and (len(cells[0].strip()) != 1 or cells[0] in "字词")


def _has_positions(sentences: Sequence[_Sentence]) -> bool:
    """Whether characters carry their position in a word, as in Weibo's `李0 开1 复2`."""
    counting = total = 0
    for sentence in sentences:
        following = 0
        for token in sentence.tokens:
            match = _POSITIONED.fullmatch(token)
            counting += match is not None and int(match["position"]) in (0, following)
            following = int(match["position"]) + 1 if match else 0
        total += len(sentence.tokens)
    tokens = (token for sentence in sentences for token in sentence.tokens)
    # A majority is enough, so that one edited line is reported and does not turn every position into text.
    return counting > total / 2 and any(UNSPACED.match(token) and _POSITIONED.fullmatch(token) for token in tokens)


def _strip_positions(sentences: Sequence[_Sentence], path: StrPath) -> None:
    for sentence in sentences:
        for index, token in enumerate(sentence.tokens):
            if not (match := _POSITIONED.fullmatch(token)):
                message = f"{token!r} is not a character and its position in a word, as the rest are. Write it as 李0."
                raise InputError(message, path, sentence.lines[index], code="bad_labels")
            sentence.tokens[index] = match["character"]
