import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexbert import Entry
from lexbert.windows import cut_windows, read_rows, window_ranges

SENTENCE = "一般都是通过口服他汀类降血脂的药物"
FIGURE_1 = [Entry("口服", "v"), Entry("他汀", "d"), Entry("降", "v"), Entry("血脂", "i"), Entry("药物", "c")]


def encoder_input(model, tokenizer, text):
    """The tokens and positions with which the encoder is called."""
    inputs, seen = tokenizer(text, return_tensors="pt"), {}
    model.lexbert.encoder.register_forward_pre_hook(lambda _, args, kwargs: seen.update(kwargs), with_kwargs=True)
    model(**inputs)
    [window] = cut_windows(model.config, read_rows(model.config, **inputs)[0], 0)
    assert window.input_ids.tolist() == inputs["input_ids"][0].tolist()
    return " ".join(inputs.tokens()), seen["position_ids"][0].tolist()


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


@given(st.integers(0, 300), st.integers(1, 64))
def test_each_token_is_in_one_core_with_context(length, size):
    ranges = list(window_ranges(length, size))
    assert [token for _, core in ranges for token in core] == list(range(length))
    for window, core in ranges:
        assert len(window) == min(size, length)
        assert window.start <= max(core.start - size // 16, 0)
        assert window.stop >= min(core.stop + size // 16, length)


@pytest.mark.parametrize("marking", ["v1", "v2", "fused"])
def test_each_input_token_takes_one_result(build, marking):
    model, tokenizer = build(marking, FIGURE_1, window=16)
    inputs = tokenizer(SENTENCE * 5, return_tensors="pt")
    windows = list(cut_windows(model.config, read_rows(model.config, **inputs)[0], 0))
    pairs = sorted((t, i) for w in windows for t, i in zip(w.targets, w.input_ids, strict=True) if t >= 0)
    assert pairs == list(enumerate(inputs["input_ids"][0].tolist()))
    if marking == "v2":
        anchored = (w.input_ids[start] for w in windows for start, end in w.anchors if end)
        assert set(tokenizer.convert_ids_to_tokens(list(anchored))) == set("口他降血药")
