import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lexbert import Entry, Lexicon, tag
from lexbert.tagging import find_spans

ENTRIES = [Entry("青岛", "LOC"), Entry("岛港", "ORG", "curated"), Entry("天气"), Entry("北京", "LOC", "force")]
PIECES = ["青岛港", "天气", "北京", "好", "好好", "鲁", "。", "\n"]


@pytest.fixture(scope="module")
def pair(planted):
    """It finds `tiny.NAMES` by itself, and a bulk entry of LOC makes its word an ORG."""
    model, tokenizer = planted("fused", [*ENTRIES, Entry("好好", "LOC")])
    with torch.no_grad():
        model.lexbert.marker_embeddings.weight[[0, 2], [5, 7]] = 3
    return model, tokenizer


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), max_size=3))
def test_it_is_as_if_the_whole_text_were_tagged_without_the_entity_s_entries(pair, texts):
    model, tokenizer = pair
    for text, entities in zip(texts, tag(model, tokenizer, texts, explain=True), strict=True):
        rows = tokenizer.lexicon.scan([text], tokenizer.lexicon_types)
        for entity in entities:
            start, end = entity["start"], entity["end"]
            overlaps = (rows[:, 1] < end) & (start < rows[:, 2])
            assert [[entry["start"], entry["end"]] for entry in entity["entries"]] == rows[overlaps, 1:3].tolist()
            [found] = find_spans(model, tokenizer.read([text], lambda *_, kept=rows[~overlaps]: kept))
            assert entity["found_without_entries"] == ((start, end, entity["entity_group"]) in [s[:3] for s in found])


def test_only_an_entity_s_own_sentence_is_read_again(pair, monkeypatch):
    model, tokenizer = pair
    read, score = [], model.score_tokens
    monkeypatch.setattr(model, "score_tokens", lambda tokens: read.append(tokens.lengths) or score(tokens))
    [found] = tag(model, tokenizer, ["他去了。" * 9 + "他很好好。鲁\n他去了"], explain=True)
    assert [(entity["word"], entity["found_without_entries"]) for entity in found] == [("好好", False), ("鲁", True)]
    assert np.concatenate(read[1:]).tolist() == [len("他很好好。")]


def test_a_sentence_is_read_once_for_all_its_entities_and_again_for_each_that_is_lost(pair, monkeypatch):
    model, tokenizer = pair
    read, score = [], model.score_tokens
    monkeypatch.setattr(model, "score_tokens", lambda tokens: read.append(len(tokens)) or score(tokens))
    lexicon = Lexicon([Entry("鲁", "ORG"), Entry("好好", "LOC")])
    [found] = tag(model, tokenizer, ["鲁去鲁去鲁去好好"], lexicon, explain=True)
    assert [entity["found_without_entries"] for entity in found] == [True, True, True, False]
    assert read == [1, 1, 1]
