import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexbert.spans import Span, fold, join_words, longest_first, spans_from_tags, without_overlaps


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


@given(st.text())
def test_folding_keeps_offsets(text):
    assert len(fold(text)) == len(text)


def test_folding_ignores_case_width_and_kind_of_space():
    assert fold("ＣＴ\u3000Ab İß") == "ct ab İß"


@pytest.mark.parametrize(
    ("words", "text"),
    [
        (list("他做CT"), "他做CT"),
        (list("iphone"), "iphone"),
        (["他", "在", "Blue", "Fern", "上班"], "他在Blue Fern上班"),
        (["Ann", "lives", "."], "Ann lives ."),
    ],
)
def test_joining_words(words, text):
    assert join_words(words)[0] == text


@given(st.lists(st.text("青岛ab1 .", max_size=3)))
def test_each_joined_word_is_at_its_offset(words):
    text, starts = join_words(words)
    assert [text[start : start + len(word)] for start, word in zip(starts, words, strict=True)] == words


def test_the_longest_span_wins_an_overlap():
    candidates = [Span(0, 2, "a"), Span(1, 4, "b"), Span(4, 6, "c"), Span(5, 7, "d")]
    assert without_overlaps(sorted(candidates, key=longest_first)) == [(1, 4, "b"), (4, 6, "c")]
