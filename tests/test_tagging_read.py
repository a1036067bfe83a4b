import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import MARKINGS, plant, spans

from lexbert import Entry, tag
from lexbert.tagging_read import LINE, SENTENCE, tokenize, tokenize_words

texts = st.lists(st.text("青岛𠮷QaP ris1\n\u200b\x00[]", max_size=8), max_size=4)


@pytest.fixture(scope="module", params=[("bert", True), ("bert", False), ("roberta", False), ("xlm-roberta", False)])
def backend(build, request):
    model_type, by_character = request.param
    return build(model_type=model_type, by_character=by_character)[1].backend_tokenizer, by_character


@given(texts)
def test_tokens_are_the_backend_s(backend, texts):
    tokens = tokenize(backend[0], texts, backend[1])
    for index, expected in enumerate(backend[0].encode_batch(texts, add_special_tokens=False)):
        text = tokens.select([index])
        assert (text.ids.tolist(), text.columns["word_ids"].tolist()) == (expected.ids, expected.word_ids)
        assert list(zip(text.starts, text.ends, strict=True)) == expected.offsets


@given(st.lists(texts.map(lambda words: " ".join(words).split()), min_size=1, max_size=2))
def test_so_are_the_tokens_of_words(backend, sentences):
    _, tokens = tokenize_words(backend[0], sentences, backend[1])
    for index, words in enumerate(sentences):
        text, expected = (
            tokens.select([index]),
            backend[0].encode(words, is_pretokenized=True, add_special_tokens=False),
        )
        assert (text.ids.tolist(), text.columns["word_ids"].tolist()) == (expected.ids, expected.word_ids)
        assert (text.starts - text.columns["word_starts"]).tolist() == [start for start, _ in expected.offsets]


BREAKS = ["\n", "\r\n", "\r", "\u2028", " \n "]
PROSE = "天气很好，我们去了北京。他在公司上班，一般都是通过检查的，我们住在上海。他从北京回上海，天气很好。"


def words(pair, text):
    return [entity["word"] for entity in tag(*pair, [text])[0]]


def breaks(tokenizer, text):
    tokens = tokenizer.read([text])
    return {start: kind for start, kind in zip(tokens.starts.tolist(), tokens.breaks.tolist(), strict=True) if kind}


def wrapped(text, width):
    return "\n".join(text[start : start + width] for start in range(0, len(text), width))


@pytest.fixture
def joiner(build):
    """A model that makes the longest entities that it may."""
    model, tokenizer = plant(*build(), names={})
    scheme = model.config.scheme
    model.classifier.weight.data.zero_()
    model.classifier.bias.data[scheme.starts] = 1
    model.classifier.bias.data[scheme.continues] = 5
    return model, tokenizer


@pytest.mark.parametrize("line_break", BREAKS)
def test_the_items_of_a_list_are_separate_entities(joiner, line_break):
    assert words(joiner, "MRI PET EEG") == ["MRI PET EEG"]
    assert words(joiner, line_break.join(["MRI", "PET", "EEG"])) == ["MRI", "PET", "EEG"]


@pytest.mark.parametrize("gap", ["\n\n", "\r\n\r\n", "\n \u3000\n", "\n\n\n"])
def test_no_entity_runs_over_an_empty_line_even_if_it_is_forced(joiner, gap):
    joiner[1].lexicon.force("青岛济南", "LOC")
    assert words(joiner, f"青岛{gap}济南") == ["青岛", "济南"]


@pytest.mark.parametrize("marking", MARKINGS)
@pytest.mark.parametrize("line_break", BREAKS)
def test_a_forced_word_is_found_over_a_line_break(planted, marking, line_break):
    model, tokenizer = planted(marking)
    tokenizer.lexicon.force("咖啡", "ORG")
    assert spans(tag(model, tokenizer, [f"去买咖{line_break}啡"])[0]) == [(2, 4 + len(line_break), "ORG")]


def test_the_model_finds_a_name_over_the_break_of_a_wrapped_sentence(planted):
    text = wrapped(PROSE[:19] + "青岛" + PROSE, 20)
    assert words(planted(), text) == ["青\n岛"]


def test_a_wrap_is_no_break_and_a_full_stop_is_one(build):
    text = wrapped(PROSE, 20)
    assert breaks(build()[1], text) == {text.index("他在"): SENTENCE, text.index("他从"): SENTENCE}


def test_titles_that_fill_one_width_are_still_lines(build):
    assert breaks(build()[1], "\n".join(["苹果咖啡" * 5] * 3)) == {21: LINE, 42: LINE}


def test_one_full_stop_does_not_make_a_long_list_prose(build):
    text = "\n".join(["天气很好。", *["苹果咖啡" * 5] * 30])
    assert list(breaks(build()[1], text).values()) == [LINE] * 30


def test_wrapped_english_keeps_the_space_between_its_words(build):
    tokenizer = build()[1]
    text = "ann lives in paris. she lives in\nparis in 2024."
    assert tokenizer.read([text]).ids.tolist() == tokenizer.read([text.replace("\n", " ")]).ids.tolist()


@pytest.mark.parametrize("marking", MARKINGS)
def test_a_line_scores_as_it_does_alone(build, marking):
    model, tokenizer = build(marking, [Entry("青岛", "LOC")])
    lines = ["他去了青岛", "天气很好", "船到青岛港"]
    together, alone = (model.score_tokens(tokenizer.read(texts)) for texts in (["\n".join(lines)], lines))
    assert together == pytest.approx(alone, abs=1e-4)


def test_any_layout_gives_entities_at_the_offsets_of_the_text(planted):
    pair = planted()

    @given(st.lists(st.sampled_from(["鲁", "天气" * 8, "。", "a", " ", *BREAKS]), max_size=12).map("".join))
    def check(text):
        assert [entity["start"] for entity in tag(*pair, [text])[0]] == [n for n, c in enumerate(text) if c == "鲁"]

    check()
