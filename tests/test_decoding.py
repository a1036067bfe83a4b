from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexbert.decoding import Rules, decode, label_probabilities, viterbi
from lexbert.spans import Span, spans_from_tags
from lexbert.tags import TagScheme, bio_labels

SCHEME = TagScheme(bio_labels(["LOC", "ORG"]))
STATES = ["O", *(f"{place}-{name}" for name in SCHEME.types for place in "BIES")]
seeds = st.integers(0, 2**32 - 1)


def scores_for(tags, margin=5.0):
    return margin * np.eye(SCHEME.size)[[STATES.index(tag) for tag in tags.split()]]


def entities(scores, bonus=0.0, **rules):
    return SCHEME.spans(decode([scores], [Rules(**rules)], SCHEME, bonus)[0][0])


def is_legal(path):
    """Legal paths are those that are the spelling of their own spans."""
    spelled = [0] * len(path)
    for start, end, name in spans_from_tags(STATES[state] for state in path):
        spelled[start:end] = SCHEME.states(name, end - start)
    return spelled == list(path)


LEGAL = {n: [path for path in product(range(SCHEME.size), repeat=n) if is_legal(path)] for n in range(5)}


@given(seeds, st.lists(st.integers(0, 4), min_size=1, max_size=3))
def test_viterbi_finds_the_best_of_all_legal_paths_in_a_ragged_batch(seed, lengths):
    rng = np.random.default_rng(seed)
    batch = [rng.normal(size=(length, SCHEME.size)) for length in lengths]
    for scores, path in zip(batch, viterbi(batch, np.where(SCHEME.legal, 0, -np.inf)), strict=True):
        assert tuple(path) == max(LEGAL[len(scores)], key=lambda path: sum(scores[i, s] for i, s in enumerate(path)))


def test_an_illegal_argmax_becomes_the_best_legal_path():
    scores = scores_for("O I-LOC") + scores_for("B-LOC E-LOC", 4)
    assert entities(scores) == [(0, 2, "LOC")]


@given(seeds, st.sampled_from([0.01, 1, 30]))
def test_the_argmax_of_the_probabilities_is_the_path_even_in_half_precision(seed, spread):
    [(path, scores)] = decode([np.random.default_rng(seed).normal(0, spread, (12, SCHEME.size))], [Rules()], SCHEME)
    probabilities = label_probabilities(path, scores, SCHEME)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    labels = probabilities.astype(np.float16).argmax(axis=1)
    assert spans_from_tags(SCHEME.labels[label] for label in labels) == SCHEME.spans(path)


def test_confidences_are_the_classifier_s_own():
    states = np.array([[0.2, 0.1, 0, 0, 0.7, 0, 0, 0, 0]]) + 1e-12
    [(path, scores)] = decode([np.log(states)], [Rules()], SCHEME)
    assert label_probabilities(path, scores, SCHEME)[0, :2] == pytest.approx([0.2, 0.8])


def test_a_forced_word_cuts_its_neighbours_legally():
    scores = scores_for("B-LOC I-LOC I-LOC I-LOC E-LOC") + scores_for("O E-LOC O O S-LOC", 1)
    assert entities(scores, forced=[Span(2, 4, "ORG")]) == [(0, 2, "LOC"), (2, 4, "ORG"), (4, 5, "LOC")]


def test_the_longest_forced_word_wins():
    forced = [Span(0, 2, "LOC"), Span(1, 4, "ORG"), Span(4, 5, "LOC")]
    assert entities(scores_for("O O O O O"), forced=forced) == [(1, 4, "ORG"), (4, 5, "LOC")]


def test_a_blocked_word_does_not_return_as_a_fragment():
    scores = scores_for("B-ORG E-ORG O") + scores_for("S-ORG I-ORG E-ORG", 4)
    assert entities(scores, blocked=frozenset([Span(0, 2, "ORG")])) == []


def test_a_block_spares_longer_names_and_other_types():
    blocked = frozenset([Span(0, 2, "ORG"), Span(2, 4, "ORG")])
    assert entities(scores_for("B-ORG I-ORG I-ORG E-ORG"), blocked=blocked) == [(0, 4, "ORG")]
    assert entities(scores_for("B-LOC E-LOC O O"), blocked=blocked) == [(0, 2, "LOC")]


some_spans = st.builds(
    lambda start, length, name: Span(start, start + length, name),
    st.integers(0, 5),
    st.integers(1, 3),
    st.sampled_from(SCHEME.types),
)


@given(seeds, st.frozensets(some_spans, max_size=25), some_spans, st.sets(st.integers(0, 7), max_size=2))
def test_rules_always_hold_and_leave_a_legal_path(seed, blocked, forced, continuations):
    rules = Rules(forced=[forced], blocked=blocked - {forced}, continuations=list(continuations))
    [(path, _)] = decode([np.random.default_rng(seed).normal(0, 3, (8, SCHEME.size))], [rules], SCHEME)
    found = set(SCHEME.spans(path))
    assert is_legal(path)
    assert forced in found
    assert not found & rules.blocked
    assert not continuations & {edge for span in found - {forced} for edge in span[:2]}


def test_context_can_overrule_a_curated_word():
    curated = [Span(0, 2, "ORG")]
    assert entities(scores_for("O O", 1), bonus=3, curated=curated) == curated
    assert entities(scores_for("O O", 2), bonus=3, curated=curated) == []


def test_no_entity_starts_or_ends_on_white_space():
    scores = scores_for("B-LOC I-LOC I-LOC I-LOC E-LOC") + scores_for("O B-LOC O E-LOC O", 1)
    assert entities(scores, blanks=[0, 2, 4]) == [(1, 4, "LOC")]
