"""From the offsets that a source states to spans. Sources differ in what they count, and in where a span ends."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, get_args

import regex

from ..errors import InputError
from ..spans import Span

OffsetUnit = Literal["code-points", "utf-16", "graphemes"]
OFFSET_UNITS: tuple[OffsetUnit, ...] = get_args(OffsetUnit)
DOCCANO_VARIABLE = "LEXBERT_DOCCANO_OFFSETS"


class Label(NamedTuple):
    """An entity as its source states it, with its word if that is stated too."""

    start: int
    end: int
    type: str
    word: str = ""


@dataclass(frozen=True)
class Reading:
    """One way to understand offsets into a text."""

    text: str
    unit: OffsetUnit = "code-points"
    inclusive: bool = False
    origin: int = 0  # the offset of the first character

    @cached_property
    def positions(self) -> Sequence[int | None]:
        """The position in code points of each offset, or None for one that falls inside a character."""
        if self.unit == "code-points":
            return range(len(self.text) + 1)
        if self.unit == "graphemes":
            return [*(grapheme.start() for grapheme in regex.finditer(r"\X", self.text)), len(self.text)]
        units = ((index, None) if character > "\uffff" else (index,) for index, character in enumerate(self.text))
        return [*(position for pair in units for position in pair), len(self.text)]

    def find(self, label: Label) -> Span | None:
        """The label's span, if its offsets give one."""
        first, stop = label.start - self.origin, label.end - self.origin + self.inclusive
        if not 0 <= first < stop < len(self.positions):
            return None
        start, end = self.positions[first], self.positions[stop]
        return None if start is None or end is None else Span(start, end, label.type)

    def fits(self, label: Label) -> bool:
        span = self.find(label)
        return span is not None and (not label.word or _bare(label.word) == _bare(self.text[span.start : span.end]))

    def span(self, label: Label) -> Span:
        """The label's span, which must give its word."""
        if (span := self.find(label)) is None:
            raise InputError(
                f"[{label.start}, {label.end}) is not a span of this text of {len(self.text):,} characters. "
                "Count characters from 0, and put the end after the last one.",
                code="bad_span",
            )
        if not self.fits(label):
            raise InputError(
                f"the offsets of {label.word[:40]!r} give {self.text[span.start : span.end][:40]!r}, "
                f"characters [{span.start}, {span.end}) of the text. Correct the offsets or the word.",
                code="bad_span",
            )
        return span


def best_reading(readings: Sequence[Reading], labels: Sequence[Label]) -> Reading:
    """The first that fits all labels, or else the one that fits most, so that the error is about the odd one out."""
    fitting = (reading for reading in readings if all(map(reading.fits, labels)))
    return next(fitting, None) or max(readings, key=lambda reading: sum(map(reading.fits, labels)))


def doccano_unit(given: OffsetUnit | None) -> OffsetUnit | None:
    """What the user says that doccano counts, in an argument or, for every command, in the environment."""
    unit = given or os.environ.get(DOCCANO_VARIABLE) or None
    if unit not in (None, *OFFSET_UNITS):
        raise InputError(f"doccano cannot count {unit!r}. Set {DOCCANO_VARIABLE} to one of: {', '.join(OFFSET_UNITS)}.")
    return unit


def _bare(word: str) -> str:
    """Tools state a word as they show it: with other white space, or with a line break as a backslash and an n."""
    return "".join(word.replace(r"\n", "").split())
