import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexbert import Entry
from lexbert.tagging_windows import CPU_PASS, cover

SENTENCE = "一般都是通过口服他汀类降血脂的药物"
FIGURE_1 = [Entry("口服", "v"), Entry("他汀", "d"), Entry("降", "v"), Entry("血脂", "i"), Entry("药物", "c")]


def encoder_input(model, tokenizer, text):
    """The tokens and positions with which the encoder is called."""
    inputs, seen = tokenizer(text, return_tensors="pt"), {}
    model.lexbert.encoder.register_forward_pre_hook(lambda _, args, kwargs: seen.update(kwargs), with_kwargs=True)
    model(**inputs)
    [batch] = model.config.cutter.cut(tokenizer.read([text]), CPU_PASS).batches
    assert batch.input_ids.tolist() == inputs["input_ids"].tolist()
    return " ".join(inputs.tokens()), seen["position_ids"][0].tolist()


def test_v1_matches_from_the_right(build):
    entries = [Entry(word, "LOC") for word in ("青岛", "青岛港", "港口")]
    assert encoder_input(*build("v1", entries), "青岛港口")[0] == "[CLS] [LOC] 青 岛 [/LOC] [LOC] 港 口 [/LOC] [SEP]"


def test_figure_1a(build):
    tokens, positions = encoder_input(*build("v1", FIGURE_1), SENTENCE)
    assert tokens == (
        "[CLS] 一 般 都 是 通 过 [v] 口 服 [/v] [d] 他 汀 [/d] 类 [v] 降 [/v] [i] 血 脂 [/i] 的 [c] 药 物 [/c] [SEP]"
    )
    assert positions == list(range(29))


def test_figure_1b(build):
    tokens, positions = encoder_input(*build("v2", FIGURE_1), SENTENCE)
    assert tokens == "[CLS] 一 般 都 是 通 过 口 服 他 汀 类 降 血 脂 的 药 物 [SEP] [v] [d] [v] [i] [c] [SEP]"
    assert positions == [*range(19), 7, 9, 12, 13, 16, 19]


@given(st.lists(st.integers(0, 300), min_size=1, max_size=3), st.integers(1, 64))
def test_each_item_is_in_one_core_with_context(lengths, size):
    bounds = np.cumsum([0, *lengths])
    parts = list(zip(*cover(bounds[:-1], bounds[1:], size, size // 16), strict=True))
    assert [item for *_, first, stop in parts for item in range(first, stop)] == list(range(bounds[-1]))
    for owner, start, stop, core_start, core_stop in parts:
        assert stop - start == min(size, lengths[owner])
        assert bounds[owner] <= start <= max(core_start - size // 16, bounds[owner])
        assert bounds[owner + 1] >= stop >= min(core_stop + size // 16, bounds[owner + 1])


@pytest.mark.parametrize("marking", ["v1", "v2", "fused"])
def test_each_token_takes_its_own_result(build, marking):
    model, tokenizer = build(marking, FIGURE_1, window=16)
    texts = [SENTENCE * 5, "", SENTENCE[:8], "好"]
    tokens = tokenizer.read(texts)
    windows = model.config.cutter.cut(tokens, (64, 8))
    read = np.concatenate([batch.input_ids.ravel() for batch in windows.batches])
    assert len(windows.batches) > 1
    assert read[windows.of_tokens].tolist() == tokens.ids.tolist()
    assert read[windows.of_slots].tolist() == [token for row in tokenizer(texts)["input_ids"] for token in row]
    if marking == "v2":
        rows = [row for batch in windows.batches for row in zip(batch.input_ids, batch.anchors, strict=True)]
        anchored = [ids[start] for ids, anchors in rows for start, end in anchors if end]
        assert set(tokenizer.convert_ids_to_tokens(anchored)) == set("口他降血药")
