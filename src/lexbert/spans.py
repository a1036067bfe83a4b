"""Typed, half-open ranges: one by one in characters, or as columns of tokens for a whole batch."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from .arrays import Bools, Ints, owners, ranges


class Span(NamedTuple):
    """It counts code points, unless the name that holds it says tokens."""

    start: int
    end: int
    type: str


class ScoredSpan(NamedTuple):
    start: int
    end: int
    type: str
    score: float


@dataclass(frozen=True, eq=False)
class TokenSpans:
    """Spans in texts that are laid end to end. Each type is an index."""

    start: Ints
    end: Ints
    type: Ints

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, chosen: Any) -> Self:
        return self.__class__(*(column[chosen] for column in vars(self).values()))

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def length(self) -> Ints:
        return self.end - self.start

    @property
    def key(self) -> Ints:
        """A number that only equal spans share, for up to 2**27 tokens, 2**20 in a span, and 2**16 types."""
        return self.start << 36 | self.length << 16 | self.type

    def within(self, starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
        """Each pair of a range and a span inside it, as two columns of indices. The spans must be sorted by start."""
        first, last = np.searchsorted(self.start, starts), np.searchsorted(self.start, stops)
        outer, inner = owners(last - first), ranges(first, last)
        inside = self.end[inner] <= stops[outer]
        return outer[inside], inner[inside]


SpansT = TypeVar("SpansT", bound=TokenSpans)


def winners(starts: Ints, ends: Ints, *ranks: Any) -> Bools:
    """Which ranges are kept, if each in turn is kept unless it overlaps a kept one.

    The lowest by `ranks` goes first, then the longest, then the one further left, then the one listed first.
    """
    kept = _stand_alone(starts, ends)
    if kept.all():
        return kept
    order = np.flatnonzero(~kept)
    order = order[np.lexsort([np.asarray(key)[order] for key in (starts, starts - ends, *reversed(ranks))])]
    taken = bytearray(int(ends.max()))
    for index, start, end in zip(order.tolist(), starts[order].tolist(), ends[order].tolist(), strict=True):
        if taken.find(1, start, end) < 0:
            taken[start:end], kept[index] = b"\1" * (end - start), True
    return kept


def _stand_alone(starts: Ints, ends: Ints) -> Bools:
    """Ranges that overlap no other, as most do."""
    order, is_alone = np.argsort(starts, kind="stable"), np.ones(len(starts), dtype=bool)
    overlaps = np.maximum.accumulate(ends[order])[:-1] > starts[order[1:]]
    is_alone[order[:-1][overlaps]] = is_alone[order[1:][overlaps]] = False
    return is_alone


def winners_and_ties(starts: Ints, ends: Ints, *ranks: Any) -> Bools:
    """The `winners`, and all others with the range of one, such as the same word under another type."""
    if (kept := winners(starts, ends, *ranks)).all():
        return kept
    return np.isin(starts << 32 | ends, starts[kept] << 32 | ends[kept])


def outermost(spans: Iterable[ScoredSpan]) -> list[ScoredSpan]:
    """Of spans in order, with the outer one first."""
    kept: list[ScoredSpan] = []
    for span in spans:
        if not kept or kept[-1].end <= span.start:
            kept.append(span)
    return kept


def in_nests(spans: Iterable[Span]) -> Iterator[tuple[Span, list[Span], list[Span]]]:
    """Each span in order, the outer one first, with the earlier ones that hold it, and those that clash with it."""
    earlier: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end, span.type)):
        earlier = [other for other in earlier if span.start < other.end]
        around = [other for other in earlier if span.end <= other.end and span[:2] != other[:2]]
        yield span, around, [other for other in earlier if other.end < span.end or span[:2] == other[:2]]
        earlier.append(span)


def trimmed(span: Span, text: str) -> Span:
    """The span without the white space at its edges."""
    word = text[span.start : span.end]
    start = span.end - len(word.lstrip())
    return Span(start, start + len(word.strip()), span.type)


def spans_from_tags(tags: Iterable[str]) -> list[Span]:
    """Read token spans from BIO, BIOES or BMES tags. A tag that continues nothing starts an entity."""
    spans: list[Span] = []
    open_type = None
    for index, tag in enumerate(tags):
        prefix, _, entity_type = tag.partition("-")
        if prefix in ("I", "M", "E") and entity_type == open_type:
            spans[-1] = spans[-1]._replace(end=index + 1)
        elif prefix != "O":
            spans.append(Span(index, index + 1, entity_type))
        open_type = entity_type if prefix in ("B", "I", "M") else None
    return spans
