import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import spans

from lexbert import Entry, tag
from lexbert.pipeline_lexbert import LexBertPipeline

MASTER = [
    Entry("青岛", "LOC", id="0532", name="青岛市"),
    Entry("济南", "LOC", id="0531"),
    Entry("鲁", "LOC", id="37"),
    Entry("鲁", "LOC", id="SD"),
    Entry("QRX科技", "ORG", name="QRX集团"),
    Entry("QRX科技", "LOC", id="wrong type"),
]


def extras(entities):
    return [{key: e[key] for key in e.keys() - {"start", "end", "entity_group", "word", "score"}} for e in entities]


def test_an_entity_carries_the_id_and_name_of_its_entry(planted):
    assert extras(tag(*planted("fused", MASTER), ["青岛，济南，鲁，QRX科技，青岛港"])[0]) == [
        {"id": "0532", "name": "青岛市"},
        {"id": "0531", "name": "济南"},
        {"ids": ["37", "SD"]},
        {"name": "QRX集团"},
        {},
    ]


def test_a_near_miss_is_never_an_id(planted):
    model, tokenizer = planted("fused", MASTER)
    port, province, town = tag(model, tokenizer, ["青岛港，鲁，𠮷安镇"], near=2, link=True)[0]
    [near] = port["near"]
    assert near == {"word": "青岛", "id": "0532", "name": "青岛市", "similarity": near["similarity"]}
    assert ("id" in port, extras([town]), province["ids"]) == (False, [{}], ["37", "SD"])
    tokenizer.lexicon.add("青岛港区", "LOC", id="1")
    assert {guess["id"] for guess in tag(model, tokenizer, ["青岛港"], near=2)[0][0]["near"]} == {"1", "0532"}


def test_patterns_act_at_any_strength(planted):
    model, tokenizer = planted()
    tokenizer.lexicon.force(r"\d+公司", "ORG", pattern=True, id="N")
    tokenizer.lexicon.block("青.+?(?=，)|济.", "LOC", pattern=True)
    tokenizer.lexicon.add("青岛港", "LOC")
    [found] = tag(model, tokenizer, ["12公司，青岛，青岛港，济南，鲁"])
    assert [(entity["word"], entity.get("id")) for entity in found] == [("12公司", "N"), ("青岛港", None), ("鲁", None)]


def test_a_new_type_is_a_rule_that_leaves_the_other_answers(build):
    model, tokenizer = build("v1", [Entry("青岛", "LOC")], crf=True)
    text = "他去了青岛吃苹果100mg，天气很好"
    [before] = tag(model, tokenizer, [text])
    tokenizer.lexicon.force("苹果", "FOOD", new_type=True)
    tokenizer.lexicon.force(r"\d+mg", "DOSE", pattern=True, new_type=True)
    [after] = tag(model, tokenizer, [text])
    assert [e for e in after if e["entity_group"] in ("FOOD", "DOSE")] == [
        {"start": 6, "end": 8, "entity_group": "FOOD", "word": "苹果", "score": 1},
        {"start": 8, "end": 13, "entity_group": "DOSE", "word": "100mg", "score": 1},
    ]
    others = [entity for entity in before if entity["end"] <= 6 or entity["start"] >= 13]
    assert [entity for entity in after if entity["entity_group"] in ("LOC", "ORG")] == others != []


def test_a_rule_cuts_a_longer_name_only_if_it_is_forced(planted):
    model, tokenizer = planted()
    tokenizer.lexicon.add("青岛", "BEER", new_type=True)
    assert spans(tag(model, tokenizer, ["青岛，青岛港"])[0]) == [(0, 2, "BEER"), (3, 6, "LOC")]
    tokenizer.lexicon.force("青岛", "BEER")
    assert spans(tag(model, tokenizer, ["青岛，青岛港"])[0]) == [(0, 2, "BEER"), (3, 5, "BEER")]
    tokenizer.lexicon.block("青岛", "BEER")
    assert spans(tag(model, tokenizer, ["青岛，青岛港"])[0]) == [(0, 2, "LOC"), (3, 6, "LOC")]


def test_the_pipeline_s_tokens_and_o_groups_have_ids_and_new_types_too(planted):
    model, tokenizer = planted("v2", MASTER)
    tokenizer.lexicon.add("苹果", "FOOD", id="F1", new_type=True)
    ner = LexBertPipeline(model=model, tokenizer=tokenizer)
    tokens = [(token["entity"], token["id"]) for token in ner("济南吃苹果")]
    assert tokens == [("B-LOC", "0531"), ("I-LOC", "0531"), ("B-FOOD", "F1"), ("I-FOOD", "F1")]
    groups = ner("济南吃苹果", aggregation_strategy="simple", ignore_labels=[])
    assert [(group["entity_group"], group.get("id")) for group in groups] == [
        ("LOC", "0531"),
        ("O", None),
        ("FOOD", "F1"),
    ]


words = st.builds(lambda start, size: "他去了青岛港吃苹果"[start : start + size], st.integers(0, 8), st.integers(1, 4))
edits = st.tuples(words, st.sampled_from(["LOC", "ORG"]), st.sampled_from(["bulk", "curated", "block"]))


@pytest.fixture(scope="module", params=[{"marking": "v1"}, {"threshold": 0.05, "crf": True}], ids=str)
def sensitive(build, request):
    """Random weights, so that any change of the input changes the answer."""
    model, tokenizer = build(**request.param)
    model.classifier.weight.data *= 10
    model.lexbert.marker_embeddings.weight.data *= 10
    return model, tokenizer


@given(st.lists(edits, max_size=6), st.lists(edits, max_size=3), words, st.sampled_from(["LOC", "ORG"]))
def test_a_block_only_takes_away(sensitive, listed, corrections, word, name):
    model, tokenizer = sensitive
    tokenizer.lexicon = listed
    tokenizer.lexicon.update(corrections)
    [before] = tag(model, tokenizer, ["他去了青岛港吃苹果"])
    tokenizer.lexicon.block(word, name)
    [after] = tag(model, tokenizer, ["他去了青岛港吃苹果"])
    assert all(entity in before and (entity["word"], entity["entity_group"]) != (word, name) for entity in after)
    assert all(entity["word"] in word and entity["entity_group"] == name for entity in before if entity not in after)
