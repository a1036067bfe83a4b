import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import spans

from lexbert import Entry, tag, tagging


@pytest.fixture(scope="module", params=[None, 0.4], ids=["best path", "by probability"])
def pair(planted, request):
    return planted("v2", [Entry("青岛", "LOC"), Entry("哈" * 9, "ORG", "force")], crf=True, threshold=request.param)


@given(
    st.lists(
        st.lists(st.sampled_from(["好", "青岛港", "济南", "鲁", "哈" * 9 + "好"]), max_size=30).map("".join), max_size=3
    )
)
def test_passages_give_the_entities_of_the_whole_text(pair, texts):
    whole = tag(*pair, texts)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"PASSAGE": 16, "MARGIN": 4, "TOKENS_PER_CALL": 64}.items():
            patch.setattr(tagging, name, value)
        assert list(map(spans, tag(*pair, texts))) == list(map(spans, whole))


def test_a_repeated_text_is_read_once_and_each_copy_gets_its_own_entities(pair, monkeypatch):
    read, find_spans = [], tagging.find_spans
    monkeypatch.setattr(tagging, "find_spans", lambda *args: [read.append(len(args[1])), find_spans(*args)][1])
    first, other, again = tag(*pair, ["去青岛", "济南", "去青岛"])
    assert (read, first, spans(other)) == ([2], again, [(0, 2, "LOC")])
    assert first[0] is not again[0]


def test_decoding_s_memory_does_not_grow_with_the_text(build, monkeypatch):
    monkeypatch.setattr(tagging, "TOKENS_PER_CALL", 2100)
    model, tokenizer = build(types=[f"T{n}" for n in range(30)], crf=True, threshold=0.5)
    peaks = []
    for length in (3_000, 12_000):
        tracemalloc.start()
        tag(model, tokenizer, ["好" * length])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


@pytest.mark.parametrize(
    ("texts", "message"),
    [(["好", None], r"Row 1 \(counting from 0\) is None"), ("好", "in a list"), (["\ud800"], "half")],
)
def test_what_is_not_a_list_of_texts_is_refused(pair, texts, message):
    with pytest.raises(ValueError, match=message):
        tag(*pair, texts)
