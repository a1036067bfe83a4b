import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexbert.text import fold, join_words, key_of, spelled, spellings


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


def test_a_name_takes_the_known_spelling_or_else_the_commonest():
    assert spellings(["loc", "Org", "ORG", "ORG", "x"], ["LOC"]) == {"loc": "LOC", "Org": "ORG", "ORG": "ORG", "x": "x"}
    assert [spelled(name, ["LOC", "loc", "ORG"]) for name in ("loc", "ｏｒｇ", "PER")] == ["loc", "ORG", None]


@pytest.mark.parametrize(
    ("from_pdf", "typed"), [("\u2ec4药", "西药"), ("\u2ee9连", "黄连"), ("\u2ed1春", "长春"), ("\u31d0\u2f08", "一人")]
)
def test_a_radical_is_the_character_that_it_looks_like(from_pdf, typed):
    assert key_of(from_pdf) == key_of(typed) == typed


def test_every_radical_with_an_equivalent_has_an_ideograph_as_its_key():
    radicals = [chr(code) for code in [*range(0x2E81, 0x2EF4), *range(0x2F00, 0x2FD6)] if code != 0x2E9A]
    assert [radical for radical in radicals if key_of(radical) < "\u3400"] == []
