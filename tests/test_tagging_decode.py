from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexbert.lexicon_entries import CURATED_IN_A_TABLE, Strength
from lexbert.spans import Span, TagScheme, bio_labels, bounds_of
from lexbert.tagging_decode import Bonuses, Decoder, Posterior, legal_moves, viterbi
from lexbert.tagging_read import Matches, Tokens

SCHEME = TagScheme(bio_labels(["LOC", "ORG"]))
LEGAL = {
    n: np.array(
        [p for p in product(range(9), repeat=n) if all(SCHEME.legal[m] for m in pairwise([0, *p, 0]))], dtype=int
    )
    for n in range(5)
}
batches = given(st.integers(0, 2**32 - 1), st.lists(st.integers(0, 4), min_size=1, max_size=4), st.sampled_from([0, 1]))


def draw(seed, lengths, spread):
    """Scores, bounds and moves; and for each text its first token, its paths and their log-weights."""
    rng, bounds = np.random.default_rng(seed), bounds_of(lengths)
    scores = rng.normal(0, 2, (bounds[-1], 9))
    moves, texts = np.where(SCHEME.legal, rng.normal(0, spread, (9, 9)), -np.inf), []
    for first, stop in pairwise(bounds):
        if first < stop:
            paths = LEGAL[stop - first]
            edged = np.pad(paths, ((0, 0), (1, 1)))
            logs = scores[np.arange(first, stop), paths].sum(1) + moves[edged[:, :-1], edged[:, 1:]].sum(1)
            texts.append((first, paths, logs))
    return (scores, bounds, moves), texts


@batches
def test_viterbi_finds_the_best_legal_path(seed, lengths, spread):
    given, texts = draw(seed, lengths, spread)
    assert viterbi(*given, SCHEME).tolist() == [state for _, paths, logs in texts for state in paths[logs.argmax()]]


@batches
def test_the_posterior_sums_over_all_paths(seed, lengths, spread):
    given, texts = draw(seed, lengths, spread)
    states, moves, entities = np.zeros_like(given[0]), np.zeros((9, 9)), Counter()
    for first, paths, logs in texts:
        for path, chance in zip(paths, np.exp(logs) / np.exp(logs).sum(), strict=True):
            states[first + np.arange(len(path)), path] += chance
            np.add.at(moves, ([0, *path], [*path, 0]), chance)
            spans = SCHEME.spans(path)
            entities.update(dict.fromkeys(zip(first + spans.start, first + spans.end, spans.type, strict=True), chance))
    posterior = Posterior(*given)
    assert posterior.states == pytest.approx(states)
    assert posterior.expected_moves() == pytest.approx(moves)
    assert posterior.log_total == pytest.approx(sum(np.log(np.exp(logs).sum()) for *_, logs in texts))
    for least in (0.01, 0.4):
        found = posterior.entities(SCHEME, least)
        chances = dict(zip(zip(found.start, found.end, found.type, strict=True), found.score, strict=True))
        assert chances == pytest.approx({span: chance for span, chance in entities.items() if chance > least})


def test_extreme_scores_give_no_nan_and_no_illegal_entity():
    """All else is far less likely than an entity that has no place to end."""
    scores = np.full((300, 9), -np.inf)
    scores[:, [0, 1, 2]] = [0, 40, 40]
    posterior = Posterior(scores, np.array([0, 300]), np.where(SCHEME.legal, 0, -np.inf))
    assert np.isfinite(posterior.states).all()
    assert not len(posterior.entities(SCHEME, 0.01))


STATES = ["O", *(f"{place}-{name}" for name in SCHEME.types for place in "BIES")]
CODES = {strength: strength.code for strength in Strength} | {"table": CURATED_IN_A_TABLE}
seeds = st.integers(0, 2**32 - 1)
thresholds = st.sampled_from([None, 0.01, 0.35, 0.9])


def scores_for(tags, margin=5.0):
    return margin * np.eye(SCHEME.size)[[STATES.index(tag) for tag in tags.split()]]


def decode(scores, bonus=0.0, threshold=None, blanks=(), continuations=(), **entries):
    """Planted scores, with no model. `entries` are spans under the names of their strengths."""
    index = np.arange(len(scores))
    rows = [(*s[:2], SCHEME.types.index(s.type), CODES[name]) for name, spans in entries.items() for s in spans]
    ids, continues = np.isin(index, blanks).astype(int), np.isin(index, continuations)
    tokens = Tokens(np.array([0, len(index)]), ids, index, index + 1, continues, 0 * index, Matches.of(rows))
    return Decoder(
        SCHEME, SCHEME.types, blank_id=1, bonuses=Bonuses(bonus, bonus, ["LOC"]), threshold=threshold
    ).decode(tokens, scores)[0]


@pytest.fixture(params=[None, 0.35], ids=["best path", "by probability"])
def entities(request):
    return lambda scores, **others: [span[:3] for span in decode(scores, threshold=request.param, **others)]


@pytest.mark.parametrize(
    ("threshold", "found"), [(None, []), (0.35, [(0, 1, "LOC")]), (0.2, [(0, 1, "LOC")]), (0.5, [])]
)
def test_the_threshold_decides_on_an_entity_that_is_less_likely_than_none(threshold, found):
    scores = np.log(np.array([[0.41, 0, 0, 0, 0.38, 0, 0, 0, 0.21]]) + 1e-12)
    assert [span[:3] for span in decode(scores, threshold=threshold)] == found


def test_a_score_is_the_probability_of_the_whole_entity():
    """The first token is surely in an entity, but where that ends is in doubt."""
    scores = np.log(np.array([[0, 0.5, 0, 0, 0.5, 0, 0, 0, 0], [0.3, 0, 0, 0.7, 0, 0, 0, 0, 0]]) + 1e-12)
    assert decode(scores, threshold=0.35) == [(0, 2, "LOC", pytest.approx(0.7))]


def test_a_low_probability_is_reported_as_it_is():
    scores = np.log(np.array([[0.96, 0, 0, 0, 0.04, 0, 0, 0, 0]]) + 1e-12)
    assert decode(scores, threshold=0.01) == [(0, 1, "LOC", pytest.approx(0.04))]


def test_an_illegal_argmax_becomes_the_best_legal_path(entities):
    scores = scores_for("O I-LOC") + scores_for("B-LOC E-LOC", 4)
    assert entities(scores) == [(0, 2, "LOC")]


def test_confidences_are_the_classifier_s_own():
    states = np.array([[0.2, 0.1, 0, 0, 0.7, 0, 0, 0, 0]]) + 1e-12
    assert decode(np.log(states)) == [(0, 1, "LOC", pytest.approx(0.8))]


def test_a_forced_word_cuts_its_neighbours_legally(entities):
    scores = scores_for("B-LOC I-LOC I-LOC I-LOC E-LOC") + scores_for("O E-LOC O O S-LOC", 1)
    assert entities(scores, force=[Span(2, 4, "ORG")]) == [(0, 2, "LOC"), (2, 4, "ORG"), (4, 5, "LOC")]


def test_the_longest_forced_word_wins(entities):
    forced = [Span(0, 2, "LOC"), Span(1, 4, "ORG"), Span(4, 5, "LOC")]
    assert entities(scores_for("O O O O O"), force=forced) == [(1, 4, "ORG"), (4, 5, "LOC")]


def test_a_blocked_word_does_not_return_as_a_fragment(entities):
    scores = scores_for("B-ORG E-ORG O") + scores_for("S-ORG I-ORG E-ORG", 4) + scores_for("O O O", 1)
    assert entities(scores, block=frozenset([Span(0, 2, "ORG")])) == []


def test_a_block_spares_longer_names_and_other_types(entities):
    blocked = frozenset([Span(0, 2, "ORG"), Span(2, 4, "ORG")])
    assert entities(scores_for("B-ORG I-ORG I-ORG E-ORG"), block=blocked) == [(0, 4, "ORG")]
    assert entities(scores_for("B-LOC E-LOC O O"), block=blocked) == [(0, 2, "LOC")]


some_spans = st.builds(
    lambda start, length, name: Span(start, start + length, name),
    st.integers(0, 5),
    st.integers(1, 3),
    st.sampled_from(SCHEME.types),
)


@given(seeds, st.frozensets(some_spans, max_size=25), some_spans, st.sets(st.integers(1, 7), max_size=2), thresholds)
def test_rules_always_hold(seed, blocked, forced, continuations, threshold):
    scores = np.random.default_rng(seed).normal(0, 3, (8, SCHEME.size))
    options = {"threshold": threshold, "force": [forced], "continuations": list(continuations)}
    found = decode(scores, block=blocked - {forced}, **options)
    spans = {span[:3] for span in found}
    assert all(left.end <= right.start for left, right in pairwise(found))
    assert forced in spans
    assert not spans & blocked - {forced}
    assert not continuations & {edge for span in spans - {forced} for edge in span[:2]}
    assert set(found) <= set(decode(scores, **options))  # a block only takes away


def test_a_block_takes_the_parts_of_its_word_unless_they_are_entries(entities):
    scores, block = scores_for("O B-ORG E-ORG"), [Span(0, 3, "ORG")]
    assert entities(scores, block=block) == []
    assert entities(scores, block=block, bulk=[Span(1, 3, "ORG")]) == [(1, 3, "ORG")]


def test_a_longer_curated_word_wins_over_a_forced_one_inside_it(entities):
    scores, force = scores_for("O O O O"), [Span(0, 2, "LOC")]
    assert entities(scores, force=force, curated=[Span(0, 3, "ORG")]) == [(0, 3, "ORG")]
    assert entities(scores, force=force, curated=[Span(0, 2, "ORG"), Span(1, 4, "ORG")]) == force
    assert entities(scores, force=force, bulk=[Span(0, 3, "ORG")]) == force


def test_context_can_overrule_a_curated_word(entities):
    curated = [Span(0, 2, "ORG")]
    assert entities(scores_for("O O", 2), bonus=2.5, curated=curated) == curated
    assert entities(scores_for("O O", 4), bonus=2.5, curated=curated) == []


def test_an_edit_counts_for_more_than_a_table_and_a_long_word_for_more_than_a_short_one(entities):
    short, long = [Span(0, 2, "ORG")], [Span(0, 4, "ORG")]
    unsure = scores_for("O O", 4) + scores_for("B-ORG E-ORG", 3)
    assert [entities(unsure, **{name: short}) for name in ("curated", "table")] == [short, []]
    assert entities(scores_for("O O O O", 4) + scores_for("B-ORG I-ORG I-ORG E-ORG", 3.5), table=long) == long


def test_a_bulk_entry_counts_in_decoding_only_if_its_type_has_no_markers(entities):
    for name, expected in (("LOC", 1), ("ORG", 0)):
        scores = scores_for("O O", 4) + scores_for(f"B-{name} E-{name}", 3)
        assert len(entities(scores, bonus=3, bulk=[Span(0, 2, name)])) == expected


@given(seeds, thresholds, st.sampled_from(["table", "bulk"]), st.data())
def test_a_table_s_word_never_cuts_a_longer_name(seed, threshold, name, data):
    scores = np.random.default_rng(seed).normal(size=(12, SCHEME.size)) * 4
    before = [Span(*span[:3]) for span in decode(scores, threshold=threshold)]
    longer = [span for span in before if span.end - span.start > 1]
    inside = []
    for start, end, _ in longer:
        edges = st.lists(st.integers(start, end), min_size=2, max_size=2, unique=True).map(sorted)
        inside += [Span(*own, "LOC") for own in [data.draw(edges)] if own != [start, end]]
    assert [Span(*span[:3]) for span in decode(scores, 20.0, threshold, **{name: inside})] == before


def test_an_edit_shortens_only_a_name_whose_edge_the_model_doubts(entities):
    edit, whole = [Span(0, 2, "ORG")], scores_for("B-ORG I-ORG E-ORG", 8)
    assert entities(whole, bonus=2.5, curated=edit) == [Span(0, 3, "ORG")]
    assert entities(whole + scores_for("B-ORG E-ORG O", 7.8), bonus=2.5, curated=edit) == edit


@given(seeds)
def test_the_probability_of_a_given_span_is_the_one_that_the_search_finds(seed):
    scores = np.random.default_rng(seed).normal(size=(7, SCHEME.size))
    posterior = Posterior(scores, np.array([0, 3, 7]), legal_moves(SCHEME, None))
    found = posterior.entities(SCHEME, 1e-6)
    np.testing.assert_allclose(posterior.probabilities(found, SCHEME), found.score)


def test_no_entity_starts_or_ends_on_white_space(entities):
    scores = scores_for("B-LOC I-LOC I-LOC I-LOC E-LOC") + scores_for("O B-LOC O E-LOC O", 1)
    assert entities(scores, blanks=[0, 2, 4]) == [(1, 4, "LOC")]
