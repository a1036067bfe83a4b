"""Spans, the BIOES tags that spell them, and the flat arrays that hold a whole batch of them.

A batch's sequences lie end to end in one array, with no padding. Sequence i is `bounds[i]:bounds[i + 1]`.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]

NOWHERE = -1
_ZERO = np.zeros(1, dtype=np.int64)

IGNORED = -100  # the label of a position that the loss skips
# In gold paths: a token that partial labels say nothing about, and `ROUGH - state` for one in a dictionary's match,
# whose type is known better than its edges.
UNKNOWN, ROUGH = -1, -1000
OUTSIDE = 0
BEGIN, INSIDE, END, SINGLE = range(4)

# For each of the four places in an entity, the label prefixes that can stand for it, best first.
_PREFIXES = ("BI", "MIB", "EIB", "SBI")


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<u4")


def distinct(codes: NDArray[np.uint32]) -> tuple[NDArray[np.uint32], Ints]:
    """The code points that occur, and each item's index among them. This is quicker than `np.unique`'s own inverse."""
    ordered = np.sort(codes)
    alphabet = np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]], dtype="<u4")
    index = np.empty(int(alphabet.max(initial=0)) + 1, dtype=np.int64)
    index[alphabet] = np.arange(len(alphabet))
    return alphabet, index.take(codes)


def lengths_of(sequences: Sequence[Sized]) -> Ints:
    return np.fromiter(map(len, sequences), np.int64, len(sequences))


def bounds_of(lengths: ArrayLike) -> Ints:
    return np.concatenate([_ZERO, np.cumsum(lengths, dtype=np.int64)])


def owners(lengths: Ints) -> Ints:
    """For each item, the sequence that it is in."""
    return np.repeat(np.arange(len(lengths)), lengths)


def ranges(starts: Ints, stops: Ints) -> Ints:
    """All the ranges, one after another."""
    bounds = bounds_of(stops - starts)
    return np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], stops - starts)


def places(lengths: Ints) -> Ints:
    """For each item, its index in its sequence."""
    return ranges(np.zeros_like(lengths), lengths)


def side_by_side(starts: Ints, lengths: Ints) -> Ints:
    """The ranges as rows, padded with `NOWHERE`."""
    columns = np.arange(lengths.max(initial=1))
    return np.where(columns < lengths[:, None], starts[:, None] + columns, NOWHERE)


def earlier_equals(keys: Ints) -> Ints:
    """For each item, how many before it have its key."""
    order, counts = np.argsort(keys, kind="stable"), np.empty_like(keys)
    counts[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return counts


def batch_by_length(lengths: Sequence[int], max_size: int, max_padding: float = math.inf) -> Iterator[list[int]]:
    """Indices, longest first, in groups that hold at most `max_size` once padded, or a single item.

    A group also ends before its padding would add up to more than `max_padding`, which is what another group costs.
    """
    group: list[int] = []
    padding = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        if group:
            longest = lengths[group[0]]
            padding += longest - lengths[index]
            if (len(group) + 1) * longest > max_size or padding > max_padding:
                yield group
                group, padding = [], 0
        group.append(index)
    if group:
        yield group


def batch_by_total(lengths: Ints, max_size: int) -> Iterator[Ints]:
    """The same for work that pads nothing."""
    order = np.argsort(-lengths, kind="stable")
    bounds, first = bounds_of(lengths[order]), 0
    while first < len(order):
        stop = max(int(bounds.searchsorted(bounds[first] + max_size, "right")) - 1, first + 1)
        yield order[first:stop]
        first = stop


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


def bio_labels(types: Iterable[str]) -> list[str]:
    return ["O", *(f"{prefix}-{name}" for name in types for prefix in "BI")]


def states_of(gold: Ints) -> Ints:
    """The likeliest state of each token of a gold path."""
    return np.where(gold <= ROUGH, ROUGH - gold, gold.clip(OUTSIDE))


def is_unsure(gold: Ints) -> Bools:
    unsure: Bools = (gold < 0) & (gold != IGNORED)
    return unsure


def spell_out(spans: TokenSpans) -> tuple[Ints, Ints]:
    """Each token of each span, and its type and place in one number: 4 × type + place."""
    span, token = owners(spans.length), ranges(spans.start, spans.end)
    is_first, is_last = token == spans.start[span], token == spans.end[span] - 1
    place = np.where(is_first, np.where(is_last, SINGLE, BEGIN), np.where(is_last, END, INSIDE))
    return token, 4 * spans.type[span] + place


class TagScheme:
    """BIOES states behind a model's labels.

    The stock pipeline can group only BIO labels, while BIOES states also tell where an entity ends. So the classifier
    scores `OUTSIDE` and four states a type, and each state reports as one of the labels. Labels that are not tags,
    such as `LABEL_0`, are their own states, and every move between them is legal.
    """

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = list(labels)
        parts = [label.partition("-") for label in labels if label != "O"]
        are_tags = "O" in labels and all(prefix in tuple("BIMES") and name for prefix, _, name in parts)
        self.types = list(dict.fromkeys(name for _, _, name in parts)) if are_tags else []
        self.label_of_state = np.array(self._state_labels() if self.types else range(len(labels)))
        self.size = len(self.label_of_state)

        place = np.array([-1, *[BEGIN, INSIDE, END, SINGLE] * len(self.types)] if self.types else [-1] * self.size)
        self.type_of_state = np.where(place < 0, -1, (np.arange(self.size) - 1) // 4)
        self.starts: Bools = np.isin(place, (BEGIN, SINGLE))
        self.ends: Bools = np.isin(place, (END, SINGLE))
        self.stays_open, self.continues = np.isin(place, (BEGIN, INSIDE)), np.isin(place, (INSIDE, END))
        same_type = self.type_of_state[:, None] == self.type_of_state
        self.legal = np.where(self.stays_open[:, None], self.continues & same_type, ~self.continues)  # [from, to]

    def _state_labels(self) -> list[int]:
        index = {label: number for number, label in enumerate(self.labels)}
        return [index["O"]] + [
            next(index[label] for prefix in prefixes + "SEM" if (label := f"{prefix}-{name}") in index)
            for name in self.types
            for prefixes in _PREFIXES
        ]

    @staticmethod
    def state(types: Ints, place: Ints | int) -> Ints:
        return 1 + 4 * types + place

    def indices(self, names: Iterable[str]) -> Ints:
        """The index of each name among the types, or -1."""
        index = {name: number for number, name in enumerate(self.types)}
        return np.array([index.get(name, -1) for name in names], dtype=np.int64)

    def path(self, spans: TokenSpans, length: int) -> Ints:
        """The state of each token, for spans that do not overlap."""
        path, (tokens, states) = np.full(length, OUTSIDE), spell_out(spans)
        path[tokens] = 1 + states
        return path

    def spans(self, path: Ints) -> TokenSpans:
        """The entities of a legal path, or of a gold one."""
        path = states_of(path)
        firsts, lasts = np.flatnonzero(self.starts[path]), np.flatnonzero(self.ends[path])
        return TokenSpans(firsts, lasts + 1, self.type_of_state[path[firsts]])

    def gold_states(self, labels: Ints, continues: Bools, bounds: Ints) -> Ints:
        """The state of each token, from its label.

        The usual recipe labels only the first token of a word, and some recipes repeat that label. Either way the word
        is one unit here, so that its other tokens are trained as well.
        """
        if not self.types:
            return labels
        index = np.arange(len(labels))
        word_start = np.maximum.accumulate(np.where(continues, 0, index))
        counted = np.flatnonzero(np.maximum.accumulate(np.where(labels == IGNORED, -1, index)) >= word_start)
        units = np.append(np.unique(word_start[counted], return_index=True)[1], len(counted))
        heads = counted[units[:-1]]
        tags, edges = [self.labels[label] for label in labels[heads].tolist()], np.searchsorted(heads, bounds).tolist()
        found = [
            (first + start, first + end, self.types.index(name))
            for first, stop in pairwise(edges)
            for start, end, name in spans_from_tags(tags[first:stop])
        ]
        start, end, types = np.array(found, dtype=np.int64).reshape(-1, 3).T
        states = np.full(len(labels), IGNORED)
        states[counted] = self.path(TokenSpans(units[start], units[end], types), len(counted))
        return states


def followed_types(config: Mapping[str, Any], own: Sequence[str]) -> tuple[list[str], list[str]]:
    """The lexicon's types and the entity types, for a tokenizer with the types `own` beside a model with this config.

    Both are empty if there is nothing to follow: the labels are not tags, or the tokenizer is ahead of the model.
    """
    entity_types = scheme_of(labels_in_order(config.get("id2label", {}))).types
    types = list(dict.fromkeys([*config.get("lexicon_types", ()), *entity_types]))
    return (types, entity_types) if entity_types and types[: len(own)] == list(own) else ([], [])


def labels_in_order(id2label: Mapping[Any, str]) -> tuple[str, ...]:
    return tuple(id2label[key] for key in sorted(id2label, key=int))


@lru_cache(maxsize=16)
def scheme_of(labels: tuple[str, ...]) -> TagScheme:
    return TagScheme(labels)
