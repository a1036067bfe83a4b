import pickle

import pytest
from datasets.fingerprint import Hasher
from hypothesis import given
from hypothesis import strategies as st
from tiny import MARKINGS

from lexbert import Entry, LexBertTokenizer, Lexicon
from lexbert.lexicon_entries import LexiconError
from lexbert.text import MAX_TEXT_LENGTH

ENTRIES = [Entry("青岛", "LOC"), Entry("青岛港", "ORG"), Entry("岛港")]


@pytest.fixture(scope="module")
def make(encoder):
    return lambda marking, entries=ENTRIES, types=("LOC", "ORG"), model_type="bert", **options: (
        LexBertTokenizer.from_encoder(encoder(model_type), types, entries, marking, **options)
    )


@pytest.fixture(scope="module", params=MARKINGS)
def tokenizer(make, request):
    return make(request.param)


def test_v1_marks_the_longest_match_and_v2_all_of_them(make):
    assert make("v1").tokenize("青岛港") == ["[ORG]", "青", "岛", "港", "[/ORG]"]
    assert make("v2").tokenize("青岛港") == ["青", "岛", "港", "[LOC]", "[ORG]", "[WORD]"]


def test_v1_nests_the_types_of_one_word(make):
    tokenizer = make("v1")
    tokenizer.lexicon.add_list([("青岛", "ORG")])
    assert tokenizer.tokenize("青岛") == ["[LOC]", "[ORG]", "青", "岛", "[/ORG]", "[/LOC]"]


def test_a_block_neither_adds_a_marker_nor_takes_one(make):
    tokenizer = make("v2")
    tokenizer.lexicon.update([("青岛", "LOC", "block"), ("青岛", "ORG", "block")])
    assert tokenizer.tokenize("青岛") == ["青", "岛", "[LOC]"]


@given(text=st.text("青岛港𠮷Q 。\u200b[]", max_size=12))
def test_text_tokens_keep_their_offsets_and_markers_have_none(tokenizer, text):
    encoded = tokenizer(text, return_offsets_mapping=True, return_special_tokens_mask=True)
    rows = list(zip(encoded["special_tokens_mask"], encoded["offset_mapping"], strict=True))
    visible = [(index, index + 1) for index, character in enumerate(text) if character != "\u200b"]
    assert [offsets for special, offsets in rows if not special] == visible
    assert {offsets for special, offsets in rows if special} == {(0, 0)}


def test_raw_text_and_characters_give_the_same_input(tokenizer):
    text = "2024年青岛口服100mg CT"
    assert tokenizer(text).data == tokenizer(list(text), is_split_into_words=True).data
    assert tokenizer.unk_token_id not in tokenizer.encode(text + "ＣＴ“”")


def test_brackets_in_text_stay_text(tokenizer):
    assert tokenizer.tokenize("[SEP][/LOC]") == list("[SEP][/LOC]")


def test_a_type_never_takes_the_encoder_s_token(make):
    tokenizer = make("v1", [Entry("青岛", "SEP"), Entry("港", "UNK")], ["SEP", "SEP_", "UNK"])
    assert len({*tokenizer.marker_token_ids, tokenizer.sep_token_id, tokenizer.unk_token_id}) == 3 * 4 + 2


def test_a_marker_inside_a_word_has_the_word_s_id(make):
    encoded = make("v1", [Entry("青岛", "LOC")])(["去", "青岛市", "好"], is_split_into_words=True)
    assert encoded.tokens()[2:7] == ["[LOC]", "青", "岛", "[/LOC]", "[UNK]"]
    assert encoded.word_ids() == [None, 0, None, 1, 1, 1, 1, 2, None]
    assert encoded["continuation_mask"] == [0, 0, 0, 0, 1, 0, 1, 0, 0]


def test_dense_matches_give_a_bounded_sequence(tokenizer):
    lexicon = Lexicon(Entry("哈" * length) for length in range(2, 7))
    encoded = tokenizer("哈" * 500, lexicon=lexicon, truncation=True)
    assert len(encoded["matches"]) == 2485
    assert encoded.tokens().count("哈") == 500
    assert len(encoded["input_ids"]) <= 4 * 500 + 3


@pytest.mark.parametrize("max_length", range(3, 16))
def test_under_truncation_markers_never_push_text_out(tokenizer, max_length):
    encoded = tokenizer("青岛港青岛港", truncation=True, max_length=max_length, return_special_tokens_mask=True)
    assert len(encoded["input_ids"]) <= max_length
    assert encoded["special_tokens_mask"].count(0) == min(6, max_length - 2)


def test_overflow_keeps_all_text(make):
    encoded = make("fused")("去青岛回青岛", truncation=True, max_length=6, stride=1, return_overflowing_tokens=True)
    assert [encoded.tokens(row)[1:-1] for row in range(2)] == [list("去青岛回"), list("回青岛")]
    assert encoded["matches"] == [[[1, 3, 0, 0]], [[1, 3, 0, 0]]]


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize(
    "padding", [{"padding": True}, {"padding": "max_length", "max_length": 20}, {"padding": "max_length"}]
)
def test_padding_later_equals_padding_at_once(tokenizer, side, padding):
    texts, options = (
        ["好", "青岛港好"],
        {**padding, "padding_side": side, "pad_to_multiple_of": 4, "return_tensors": "pt"},
    )
    at_once = tokenizer(texts, **options)
    later = tokenizer.pad([tokenizer(text) for text in texts], **options)
    assert {k: v.tolist() for k, v in later.items()} == {k: v.tolist() for k, v in at_once.items()}
    assert len(at_once.word_ids(0)) == at_once["input_ids"].shape[1] <= 20


def test_saving_keeps_the_vocabulary_and_later_entries(make, tmp_path):
    tokenizer = make("v2")
    tokenizer.lexicon.add("QRX科技", "ORG")
    tokenizer.save_pretrained(tmp_path)
    text = "去青岛港 qrx科技2024"
    for copy in (LexBertTokenizer.from_pretrained(tmp_path), pickle.loads(pickle.dumps(tokenizer))):
        assert list(copy.lexicon) == list(tokenizer.lexicon)
        assert copy(text).data == tokenizer(text).data


def test_a_missing_lexicon_is_not_taken_for_an_empty_one(checkpoint):
    (checkpoint / "lexicon.txt").unlink()
    with pytest.raises(ValueError, match=r"lexicon\.txt is missing"):
        LexBertTokenizer.from_pretrained(checkpoint)


def test_the_cache_of_datasets_sees_edits_and_only_edits(make):
    tokenizer = make("fused")
    before = Hasher.hash(tokenizer)
    tokenizer("青岛", truncation=True, max_length=3)
    assert Hasher.hash(tokenizer) == before
    tokenizer.lexicon.add("济南", "LOC")
    assert Hasher.hash(tokenizer) != before


def test_an_unknown_type_lists_the_known_ones(tokenizer):
    with pytest.raises(LexiconError, match="LOC, ORG, WORD"):
        tokenizer.lexicon.add("青岛", "CITY")
    with pytest.raises(LexiconError, match="LOC, ORG, WORD"):
        tokenizer("青岛", lexicon=Lexicon([Entry("青岛", "CITY")]))


def test_a_spaced_language_keeps_its_pieces_and_case(make):
    tokenizer = make("v1", [Entry("paris", "LOC")], by_character=False)
    encoded = tokenizer("Anna in Paris, Parisian")
    assert encoded.tokens()[1:-1] == ["Ann", "##a", "in", "[LOC]", "Paris", "[/LOC]", ",", "Paris", "##ian"]
    assert encoded["continuation_mask"] == [0, 0, 1, 0, 0, 0, 0, 0, 0, 1, 0]


def test_refusals(tokenizer):
    with pytest.raises(ValueError, match="the limit is"):
        tokenizer("好" * (MAX_TEXT_LENGTH + 1), truncation=True)
    with pytest.raises(ValueError, match="single texts"):
        tokenizer("青岛", "济南")
    with pytest.raises(ValueError, match="is_split_into_words"):
        tokenizer([["青", "岛"]])
