"""Dictionaries with no header: a word on each line, and perhaps numbers, a type and a strength after it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..errors import InputError
from ..files.cells import Row
from ..files.quoting import name_or_number
from ..files.sources import Source
from ..lexicon_entries import MAX_WORD_LENGTH, UNTYPED, Strength
from ..text import fold
from .columns import doubt, is_code, is_number

_POS_TAGS = {
    "PER": "nr nr1 nr2 nrf nrfg nrj nrt",
    "LOC": "ns nsf",
    "ORG": "nt ntc ntcb ntcf ntch nth nto nts ntu",
    "NAME": "nz",
    UNTYPED: "a ad ag an b c d df dg e eng f g gb gc gg gi gm gp h i j k l m mg mq n nb nba nbp nf ng nh nhd nhm ni "
    "nis nit nm nmc nn nnd nnt nw nx o p q r rg rr rz s t tg u ud ug uj ul uv uz v vd vg vi vn vq w x xc y z zg",
}
POS_TYPES = {tag: name for name, tags in _POS_TAGS.items() for tag in tags.split()}  # of jieba and HanLP

_STRENGTHS = frozenset(Strength)
_OWN_TYPE = re.compile(r"\d?[A-Z][A-Z_.-]*")
_TYPED_WORD = re.compile(r"(?:[,;|，；/] ?|[^\x00-\x7f] )([A-Z]{2,})$")
_MAY_BE_ANNOTATED = re.compile(r"\s(\d+(\s+[a-z]+)?|\S*[^\s\x00-\x7f]\S*)$|[^\x00-\x7f]\s+[A-Z][A-Z\d.]*$")
_SLASHED = re.compile(r"\s*(.+?)/([A-Za-z][\w.-]*)(?:\s+|$)", re.ASCII)  # LAC's `word/TAG`
_ADVICE = "If each line is one word, add the header line 'word'. If not, say which column is which"


class ListReader(NamedTuple):
    source: Source
    types: Collection[str]  # that the file may well have, folded
    needs_types: bool  # `TYPE=` drops the file's own types, so then the end of `头颅 CT` must not pass for one

    def rows(self, top: Sequence[Row], rows: Iterable[Row]) -> Iterator[Row]:
        """Each row as its word, type and strength."""
        first, *others = sorted({index for _, cells in top for index, cell in enumerate(cells) if cell})
        number, cells = top[0]
        if _starts_with_title(top):
            message = f"cannot tell whether {cells[first]!r} is a title. Delete it, or add a header row such as 'word'."
            raise InputError(message, self.source.name, number, code="choose_header", cell=cells[first])
        if others:
            # Types of the user's own repeat, unlike a heading, and unlike the names beside a column of codes.
            counts = Counter(tag for _, row in top for tag in _tags(row[first + 1 :]))
            strange = {tag for tag, count in counts.items() if count == 1 and not self._is_type(tag)}
            if 2 * len(strange) > counts.total() or strange.intersection(cells):
                raise self._doubt("what the columns hold", top[0])
        elif self._is_slashed([(number, cells[first]) for number, cells in top]):
            return self._slashed_rows(rows)
        elif self._is_annotated([(number, cells[first]) for number, cells in top]):
            return ((number, (*self._split(" ".join(cells)), "")) for number, cells in rows)
        elif self.source.is_spreadsheet:  # which mostly has a heading, unlike a list
            is_named = name_or_number(cells, first) == cells[first]
            fix = f'give --columns "word={cells[first]}"' if is_named else "change it to 'word'"
            advice = f"If so, {fix}. If it is a word, give the column's number"
            message = doubt(f"whether {cells[first]!r} is a heading", cells, f"word={first + 1}", advice)
            raise InputError(message, self.source.name, number, code="choose_header", cell=cells[first])
        return self._table_rows(rows, first)

    def _table_rows(self, rows: Iterable[Row], first: int) -> Iterator[Row]:
        for number, cells in rows:
            word, rest, tag, strength = "".join(cells[: first + 1]), cells[first + 1 :], "", ""
            if rest and not "".join(rest).isdecimal():
                tag, *more = _tags(rest) or [""]
                strength = next((cell for cell in rest if cell.strip().lower() in _STRENGTHS), "")
                if more or (tag and not self.needs_types and not self._is_type(tag)):
                    raise self._doubt("what the columns hold", (number, cells))
            if not tag and word[-1:].isupper() and (typed := _TYPED_WORD.search(word)) and fold(typed[1]) in self.types:
                raise InputError(
                    f"{word[-40:]!r} ends in a type. Put a tab before it.",
                    self.source.name,
                    number,
                    code="type_in_word",
                    cell=word[-40:],
                )
            yield number, (word, tag, strength)

    def _is_slashed(self, lines: Sequence[tuple[int, str]]) -> bool:
        """Whether the lines are LAC's. Only a known tag proves it, since `HIV/AIDS` and `次/d` can be names."""
        matches = ((number, _SLASHED.fullmatch(line[:MAX_WORD_LENGTH])) for number, line in lines)
        slashed = [(number, found[1], found[2]) for number, found in matches if found]
        if any(tag.isupper() and fold(tag) in self.types for _, _, tag in slashed):
            return True
        in_chinese = [(number, word, tag) for number, word, tag in slashed if not word.isascii()]
        if 2 * len(in_chinese) <= len(lines):
            return False
        if any(tag in POS_TYPES and (len(tag) > 1 or tag in "nv") for _, _, tag in in_chinese):
            return True
        raise self._slash_doubt(*in_chinese[0])

    def _slashed_rows(self, rows: Iterable[Row]) -> Iterator[Row]:
        """A line may have several words, as `花/n 开/v` does, or no tag."""
        for number, cells in rows:
            line = " ".join(cells).strip()
            pairs = _SLASHED.findall(line) if len(line) <= MAX_WORD_LENGTH and _SLASHED.fullmatch(line) else []
            for word, tag in pairs or [(line, "")]:
                if not tag or fold(tag) in self.types or (not word.isascii() and self._is_type(tag)):
                    yield number, (word, tag, "")
                else:
                    raise self._slash_doubt(number, word, tag)

    def _slash_doubt(self, number: int, word: str, tag: str) -> InputError:
        return InputError(
            f"cannot tell whether {tag!r} is the type of {word[:40]!r}. Put a tab before each type, in the place of "
            "its slash. If each line is one word, add the header line 'word'.",
            self.source.name,
            number,
            code="type_in_word",
            cell=word[:40],
        )

    def _is_annotated(self, lines: Sequence[tuple[int, str]]) -> bool:
        """Whether the lines are jieba's or HanLP's. Only a tag proves it, since `小米 14` can be a name."""
        spaced = [(number, line) for number, line in lines if len(line.split()) > 1]
        tagged = [line for _, line in spaced if self._is_tagged(line)]
        doubtful = [(number, line) for number, line in spaced if line in tagged or _MAY_BE_ANNOTATED.search(line)]
        # A line may leave out its frequency and tag, so beside one such as `蓝蕨 5 nz` the bare words say nothing.
        if 2 * len(doubtful) <= len(spaced if any(re.search(r"\s\d", line) for line in tagged) else lines):
            return False
        if not tagged:
            word, last = doubtful[0][1].rsplit(maxsplit=1)
            raise self._doubt(f"whether {last!r} belongs with {word!r}", (doubtful[0][0], [word, last]))
        return True

    def _is_tagged(self, line: str) -> bool:
        word, tag = self._split(line)
        if len(tag) == 1:  # more often a unit or a grade, as in `牛奶 250 g` and `维生素 c`
            return tag in "nv" and not word.isascii()
        return self._is_type(tag) and (not word.isascii() or (tag.isupper() and fold(tag) in self.types))

    def _split(self, line: str) -> tuple[str, str]:
        """jieba's `word [frequency] [tag]`, or HanLP's `word [tag frequency]…`, whose first tag counts."""
        pieces, tag = line.split(), ""
        while len(pieces) > 2 and pieces[-1].isdecimal() and self._may_be_tag(*pieces[-3:-1]):
            *pieces, tag, _ = pieces
        if not tag and len(pieces) > 1 and self._may_be_tag(*pieces[-2:]):
            tag = pieces.pop()
        if len(pieces) > 1 and pieces[-1].isdecimal():
            pieces.pop()
        return " ".join(pieces), tag

    def _may_be_tag(self, before: str, piece: str) -> bool:
        return not piece.isdecimal() and (
            self._is_type(piece) or before.isdecimal() or (piece.islower() and piece.isascii() and not before.isascii())
        )

    def _is_type(self, tag: str) -> bool:
        return tag in POS_TYPES or fold(tag) in self.types or (self.needs_types and bool(_OWN_TYPE.fullmatch(tag)))

    def _doubt(self, question: str, row: Row) -> InputError:
        number, cells = row
        second = "frequency" if is_number(cells[-1]) else "id" if is_code(cells[-1]) else "type"
        example = "id=1,word=2" if is_code(cells[0]) else f"word=1,{second}=2"
        return InputError(doubt(question, cells, example, _ADVICE), self.source.name, number, code="choose_columns")


def _starts_with_title(top: Sequence[Row]) -> bool:
    """Whether the first row alone has one cell, or alone has an empty line under it."""
    lone = [sum(map(bool, cells)) == 1 for _, cells in top]
    apart = [below - number > 1 for (number, _), (below, _) in pairwise(top)]
    return len(top) > 2 and lone[0] and (not any(lone[1:]) or (apart[0] and not any(apart[1:])))


def _tags(cells: Iterable[str]) -> list[str]:
    return [cell for cell in map(str.strip, cells) if cell and not is_number(cell) and cell.lower() not in _STRENGTHS]
