"""Step 2 of tagging: from tokens to the encoder's padded windows, with their markers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .lexicon_entries import Strength
from .spans import (
    NOWHERE,
    Bools,
    Ints,
    TokenSpans,
    batch_by_length,
    bounds_of,
    earlier_equals,
    owners,
    places,
    ranges,
    side_by_side,
    spell_out,
    winners_and_ties,
)
from .tagging_read import Matches, Tokens

# The encoders whose positions and masks are known. Others could read them wrongly and not say so.
POSITIONS_FROM_ZERO = ("bert", "distilbert", "electra", "ernie", "modernbert")
POSITIONS_AFTER_PADDING = ("camembert", "roberta", "xlm-roberta")
POSITIONS_BY_ORDER = ("deberta", "deberta-v2")  # so no marker can share its word's position

# V1 and V2 give markers to at most this many matches with the same first token, which bounds a sequence's growth.
MAX_MARKERS_PER_TOKEN = 3

PADDING, TEXT, APPENDED = range(3)

# The most tokens in one pass of the encoder, and the most of them that are padding. A CPU pays for each token and is
# quickest while a pass fits its cache. For a GPU, and for gradients, it is passes that cost.
CPU_PASS = (1024, 48)
LARGE_PASS = (16384, 16384)
# Those limits are for this width. An encoder that is n times narrower takes n times as much, up to a point.
USUAL_WIDTH, MOST_TIMES = 768, 4


def first_position(encoder_config: Any) -> int:
    return int(encoder_config.pad_token_id) + 1 if encoder_config.model_type in POSITIONS_AFTER_PADDING else 0


class Sequences(NamedTuple):
    """Whole input sequences, laid end to end: `[CLS]`, the text, `[SEP]`, and then any of V2's markers and `[SEP]`.

    A slot is a place in them. It holds a text token, a marker or a special token.
    """

    bounds: Ints
    ids: Ints
    sources: Ints  # for each slot, the index of its text token, or NOWHERE
    appended: Matches  # those of V2's markers, in their order
    breaks: Ints  # the slots at which a later sentence or line of a text starts


@dataclass(frozen=True)
class Template:
    """Places the marker tokens, as in Figure 1 of Lex-BERT (Zhu and Cheung, 2021).

    `marker_ids` holds the opening and then the closing token of each `Matches.marker`. `unmarked` has the indices of
    the types that get no markers.
    """

    marking: str
    cls_id: int
    sep_id: int
    marker_ids: Sequence[int]
    unmarked: Sequence[int] = ()

    def marked(self, matches: Matches) -> Matches:
        """The encoder sees only bulk entries. Stronger ones act in decoding, where they cannot harm a longer name."""
        return matches[matches.are(Strength.BULK) & ~np.isin(matches.type, self.unmarked)]

    def apply(self, tokens: Tokens, max_length: int | None = None) -> Sequences:
        """With `max_length`, markers get only the room that the text leaves."""
        shown = self._shown(tokens, max_length)
        inline = shown if self.marking == "v1" else shown[:0]
        appended = shown[np.argsort(shown.key)] if self.marking == "v2" else shown[:0]
        marker_ids = np.array(self.marker_ids, dtype=np.int64).reshape(-1, 2)
        texts, index, closing = np.arange(len(tokens)), np.arange(len(tokens.ids)), inline[::-1]
        after = 3 * len(index)
        # Each kind of slot: its text, what orders it there, its id and its source.
        kinds: list[tuple[Ints, Ints | int, Ints | int, Ints | int]] = [
            (texts, -1, self.cls_id, NOWHERE),
            (tokens.text[inline.start], 3 * inline.start, marker_ids[inline.marker, 0], NOWHERE),
            (tokens.text, 3 * index + 1, tokens.ids, index),
            (tokens.text[closing.start], 3 * closing.end - 1, marker_ids[closing.marker, 1], NOWHERE),
            (texts, after, self.sep_id, NOWHERE),
            (tokens.text[appended.start], after, marker_ids[appended.marker, 0], NOWHERE),
            (np.unique(tokens.text[appended.start]), after, self.sep_id, NOWHERE),
        ]
        text, place, ids, sources = np.hstack([np.broadcast_arrays(*kind) for kind in kinds if len(kind[0])])
        order, broken = np.argsort(keys := (text << 32) + place, kind="stable"), np.flatnonzero(tokens.breaks)
        breaks = np.searchsorted(keys[order], (tokens.text[broken] << 32) + 3 * broken)
        return Sequences(bounds_of(np.bincount(text)), ids[order], sources[order], appended, breaks)

    def _shown(self, tokens: Tokens, max_length: int | None) -> Matches:
        """The matches that get marker tokens: longer ones first, then those further left."""
        if self.marking not in ("v1", "v2"):
            return tokens.matches[:0]
        shown = self.marked(tokens.matches)
        shown = shown[np.lexsort((shown.type, shown.start, -shown.length))]
        if self.marking == "v1":
            # Brackets cannot cross, so this is backward maximum matching, which suits Chinese better than forward.
            # A word of several types gets nested pairs.
            shown = shown[winners_and_ties(shown.start, shown.end, -shown.end)]
        shown = shown[earlier_equals(shown.start) < MAX_MARKERS_PER_TOKEN]
        if max_length is None:
            return shown
        room, text = max_length - 2 - tokens.lengths, tokens.text[shown.start]
        return shown[earlier_equals(text) < (room // 2 if self.marking == "v1" else room - 1)[text]]


class Batch(NamedTuple):
    """One pass of the encoder, and the inputs of an exported graph. Each array is [windows, length, ...]."""

    input_ids: Ints
    position_ids: Ints
    segments: Ints  # PADDING, TEXT or, for V2's markers and last separator, APPENDED
    anchors: Ints  # [..., 2]: for a V2 marker, the range of its word in this window
    features: NDArray[np.uint8]  # [..., 8 × types]: fused marking's flags, one for each marker and place in a word


class Windows(NamedTuple):
    """Flatten the batches' results to [windows × length, ...] and join them. `of_tokens` then picks each token's."""

    batches: list[Batch]
    of_tokens: Ints
    sequences: Sequences
    slots: list[Ints]  # for each batch, the slot in `sequences` of each of its tokens, or NOWHERE
    of_slots: Ints


class Cover(NamedTuple):
    """Overlapping ranges. Each item is in the core of exactly one, and takes its result from there."""

    owner: Ints  # the range that this one is a part of
    start: Ints
    stop: Ints
    core_start: Ints
    core_stop: Ints


def cover(starts: Ints, stops: Ints, size: int, margin: int) -> Cover:
    """Cover each range with parts of at most `size`, whose cores have at least `margin` on each side."""
    stride = size - 2 * margin
    counts = -(-(stops - starts - size).clip(0) // stride) + 1
    owner, number = owners(counts), places(counts)
    first, last = starts[owner], stops[owner]
    regular = first + number * stride
    start = np.minimum(regular, np.maximum(last - size, first))
    core_start = np.where(number == 0, first, regular + margin)
    core_stop = np.where(number == counts[owner] - 1, last, regular + size - margin)
    return Cover(owner, start, np.minimum(start + size, last), core_start, core_stop)


@dataclass(frozen=True)
class Cutter:
    """Cuts each sentence or line into windows of at most `size`, not counting special tokens and V2's markers."""

    template: Template
    pad_id: int
    types: int
    size: int
    first_position: int
    width: int = USUAL_WIDTH

    def cut(self, tokens: Tokens, limits: tuple[int, int]) -> Windows:
        tokens.matches.check_types(self.types)
        sequences = self.template.apply(tokens)
        bounds, slots, is_core, positions, segments, anchors = self._lay_out(tokens, sequences)
        ids, sources = np.append(sequences.ids[slots], self.pad_id), np.append(sequences.sources[slots], NOWHERE)
        # One more value at the end of each array is the padding, to which `NOWHERE` points.
        slots, is_core, anchors = np.append(slots, NOWHERE), np.append(is_core, False), np.vstack([anchors, [0, 0]])
        positions, segments = np.append(positions + self.first_position, 0), np.append(segments, PADDING)
        lengths, features = np.diff(bounds), self._features(tokens)
        groups = batch_by_length(lengths.tolist(), *self._scaled(limits))
        grids = [side_by_side(bounds[group], lengths[group]) for group in map(np.array, groups)]
        rows = [(anchors.take(grid, axis=0), features.take(sources[grid], axis=0)) for grid in grids]
        batches = [Batch(ids[g], positions[g], segments[g], *own) for g, own in zip(grids, rows, strict=True)]

        joined = np.concatenate([grid.ravel() for grid in grids])
        of_slots, results = np.zeros_like(sequences.ids), np.flatnonzero(is_core[joined])
        of_slots[slots[joined[results]]] = results
        return Windows(batches, of_slots[sequences.sources != NOWHERE], sequences, [slots[g] for g in grids], of_slots)

    def _scaled(self, limits: tuple[int, int]) -> list[int]:
        times = min(max(USUAL_WIDTH // self.width, 1), MOST_TIMES)
        return [max(min(times * limit, most), limit) for limit, most in zip(limits, LARGE_PASS, strict=True)]

    def _lay_out(self, tokens: Tokens, sequences: Sequences) -> tuple[Ints, Ints, Bools, Ints, Ints, Ints]:
        """The windows end to end: their bounds, and for each token its slot, whether it is in the core, and so on."""
        words = sequences.appended
        first_word = np.searchsorted(words.start, tokens.bounds)
        counts = np.diff(first_word)
        cls, sep = sequences.bounds[:-1], sequences.bounds[1:] - 1 - counts - (counts > 0)
        pieces = (np.sort(np.append(edges, sequences.breaks)) for edges in (cls + 1, sep))
        _, start, stop, core_start, core_stop = cover(next(pieces), next(pieces), self.size, self.size // 16)
        text = np.searchsorted(cls, start) - 1
        cls, sep, last = cls[text], sep[text], sequences.bounds[text + 1] - 1

        # V2 has no markers among its text, so this shift leads from its slots to its tokens.
        shift = tokens.bounds[text] - cls - 1
        first, final = (np.searchsorted(words.start, edge + shift) for edge in (start, stop))
        marker = sep + 1 + first - first_word[text]
        part_starts = np.column_stack([cls, start, sep, marker, last]).ravel()
        part_stops = np.column_stack([cls + 1, stop, sep + 1, marker + final - first, last + (final > first)]).ravel()
        slots = ranges(part_starts, part_stops)
        window, part = np.divmod(owners(part_stops - part_starts), 5)

        lengths, is_marker, word = np.bincount(window), part == 3, words[ranges(first, final)]
        origin = (start + shift - 1)[window[is_marker]]
        anchors = np.zeros((len(slots), 2), dtype=np.int64)
        anchors[is_marker, 0] = word.start - origin
        anchors[is_marker, 1] = np.minimum(word.end, (stop + shift)[window[is_marker]]) - origin
        # Equation 1: a marker has the position of its word's first token.
        positions = np.where(is_marker, anchors[:, 0], np.minimum(places(lengths), (stop - start + 2)[window]))
        # What is not in the text counts where its nearest token, or its word, does.
        home = np.where(is_marker, start[window] + anchors[:, 0] - 1, slots.clip(cls[window] + 1, sep[window] - 1))
        is_core = (core_start[window] <= home) & (home < core_stop[window]) | (start == stop)[window]
        return bounds_of(lengths), slots, is_core, positions, np.where(part < 3, TEXT, APPENDED), anchors

    def _features(self, tokens: Tokens) -> NDArray[np.uint8]:
        """A row for each token, and then an empty one."""
        is_fused = self.template.marking == "fused"
        flags = np.zeros((len(tokens.ids) + 1, 8 * self.types * is_fused), dtype=np.uint8)
        if is_fused:
            shown = self.template.marked(tokens.matches)
            flags[spell_out(TokenSpans(shown.start, shown.end, shown.marker))] = 1
        return flags
