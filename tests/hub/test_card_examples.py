import pytest

from lexbert.hub.card_examples import card_example


@pytest.mark.parametrize(
    ("types", "is_chinese", "expected"),
    [
        (["DISEASE", "DRUG"], True, ("每晚口服可定", "可定", "DRUG")),
        (["dis", "sym"], True, ("孩子得了川崎病", "川崎病", "dis")),
        (["MISC", "PER", "ORG"], False, ("She works at Blue Fern", "Blue Fern", "ORG")),
        (["ENGINE"], False, ("This text mentions Some Name", "Some Name", "ENGINE")),
    ],
)
def test_the_word_is_of_the_type_that_it_is_added_as(types, is_chinese, expected):
    assert card_example(types, is_chinese) == expected
