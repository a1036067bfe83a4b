import pytest

from lexbert.evaluation.comparison import gain_interval
from lexbert.spans import Span


@pytest.mark.parametrize(("sentences", "is_better"), [(1, False), (5, False), (6, True)])
def test_a_few_sentences_prove_no_gain(sentences, is_better):
    gold = [[Span(0, 2, "LOC")]] * sentences
    assert (gain_interval(gold, [[]] * sentences, gold)[0] > 0) == is_better
