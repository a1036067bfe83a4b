import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexbert.spans import (
    IGNORED,
    TagScheme,
    batch_by_length,
    batch_by_total,
    bio_labels,
    earlier_equals,
    ranges,
    spans_from_tags,
    winners,
    winners_and_ties,
)


@given(st.lists(st.integers(1, 60)), st.integers(1, 200), st.integers(0, 50))
def test_each_item_is_in_one_group_within_the_limits(lengths, size, padding):
    groups = [[lengths[index] for index in group] for group in batch_by_length(lengths, size, padding)]
    assert sorted(index for group in batch_by_length(lengths, size, padding) for index in group) == [
        *range(len(lengths))
    ]
    for group in groups:
        assert len(group) == 1 or len(group) * max(group) <= min(size, sum(group) + padding)


def test_groups_are_as_full_as_the_limits_allow():
    assert list(batch_by_length([9, 10, 2, 10, 10, 3], max_size=30, max_padding=5)) == [[1, 3, 4], [0], [5, 2]]


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 4))))
def test_ranges_and_earlier_equals_are_their_loops(pairs):
    starts, lengths = np.array(pairs, dtype=int).reshape(-1, 2).T
    assert ranges(starts, starts + lengths).tolist() == [n for start, size in pairs for n in range(start, start + size)]
    assert earlier_equals(starts).tolist() == [list(starts[:n]).count(key) for n, key in enumerate(starts)]


@given(st.lists(st.integers(0, 20), max_size=12), st.integers(1, 40))
def test_batches_by_total_hold_each_item_once(lengths, size):
    lengths = np.array(lengths, dtype=np.int64)
    groups = list(batch_by_total(lengths, size))
    assert sorted(index for group in groups for index in group) == list(range(len(lengths)))
    assert all(len(group) == 1 or lengths[group].sum() <= size for group in groups)


@pytest.mark.parametrize(
    "tags",
    [
        "B-LOC I-LOC I-LOC B-LOC O",
        "B-LOC I-LOC E-LOC S-LOC O",
        "B-LOC M-LOC E-LOC S-LOC O",
        "I-LOC I-LOC E-LOC I-LOC O",
    ],
)
def test_one_sentence_in_every_scheme(tags):
    assert spans_from_tags(tags.split()) == [(0, 3, "LOC"), (3, 4, "LOC")]


def test_a_type_can_hold_hyphens_and_a_new_type_starts_an_entity():
    assert spans_from_tags(["B-a-b", "I-a-b", "I-c"]) == [(0, 2, "a-b"), (2, 3, "c")]


def test_the_longest_span_wins_an_overlap_unless_another_ranks_first():
    starts, ends = np.array([(0, 2), (1, 4), (4, 6), (5, 7), (1, 4)]).T
    assert winners(starts, ends).tolist() == [0, 1, 1, 0, 0]
    assert winners_and_ties(starts, ends).tolist() == [0, 1, 1, 0, 1]
    assert winners(starts, ends, [0, 1, 1, 0, 1]).tolist() == [1, 0, 0, 1, 0]


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(1, 4), st.integers(0, 2)), max_size=8))
def test_winners_are_taken_greedily_by_rank_length_and_place(rows):
    starts, lengths, ranks = np.array(rows, dtype=np.int64).reshape(-1, 3).T
    taken, expected = set(), [False] * len(rows)
    for n in sorted(range(len(rows)), key=lambda n: (ranks[n], -lengths[n], starts[n])):
        if taken.isdisjoint(own := range(starts[n], starts[n] + lengths[n])):
            taken.update(own)
            expected[n] = True
    assert winners(starts, starts + lengths, ranks).tolist() == expected


BIO = TagScheme(bio_labels(["LOC"]))
OUT, B, IN, E, S = range(5)


def gold_states(scheme, labels, continues, cuts=()):
    bounds = np.array([0, *cuts, len(labels)])
    return scheme.gold_states(np.array(labels), np.array(continues, dtype=bool), bounds).tolist()


def test_no_entity_runs_from_one_text_into_the_next():
    assert gold_states(BIO, [1, 2, 2, 2], [0] * 4, cuts=[2, 2]) == [B, E, B, E]


@pytest.mark.parametrize(
    ("labels", "continues", "states"),
    [
        ([1, 2, 2, 1, 0], [0, 0, 0, 0, 0], [B, IN, E, S, OUT]),
        ([1, IGNORED, 2, 0, IGNORED], [0, 1, 0, 0, 1], [B, IN, E, OUT, OUT]),  # the first token of each word
        ([1, 1, 1, 1], [0, 1, 0, 1], [B, E, B, E]),  # the word's label repeated
        ([IGNORED, 1, IGNORED, 2, IGNORED], [0, 0, 0, 0, 1], [IGNORED, B, IGNORED, IN, E]),
        ([IGNORED, IGNORED], [0, 1], [IGNORED, IGNORED]),
    ],
)
def test_gold_states(labels, continues, states):
    assert gold_states(BIO, labels, continues) == states


@pytest.mark.parametrize(
    ("labels", "reported"),
    [
        ("B-X I-X O", "O B-X I-X I-X B-X"),
        ("O B-X I-X E-X S-X", "O B-X I-X E-X S-X"),
        ("O B-X M-X E-X S-X", "O B-X M-X E-X S-X"),
    ],
)
def test_each_state_reports_as_a_label(labels, reported):
    scheme = TagScheme(labels.split())
    assert [scheme.labels[index] for index in scheme.label_of_state] == reported.split()


def test_labels_that_are_not_tags_are_unconstrained():
    scheme = TagScheme(["LABEL_0", "LABEL_1", "LABEL_2"])
    assert scheme.legal.shape == (3, 3)
    assert scheme.legal.all()
    assert gold_states(scheme, [2, IGNORED, 1], [0, 1, 0]) == [2, IGNORED, 1]
