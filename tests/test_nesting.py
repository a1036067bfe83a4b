import csv
import re
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import records, spans, write_records
from transformers import pipeline

from lexbert import load, tag, tagging
from lexbert.corpora.examples import Example
from lexbert.evaluation.scoring import score
from lexbert.lexicon_entries import Strength
from lexbert.onnx.export import export
from lexbert.spans import Span, TagScheme, bio_labels
from lexbert.tagging_decode import Decoder
from lexbert.tagging_read import Matches, Tokens
from lexbert.train import train
from lexbert.training.labelling import nests_of

SCHEME = TagScheme(bio_labels(["LOC", "ORG"]))
NESTS = {"ORG": ["LOC"]}
SENTENCES = [
    ("他在青岛科技上班", [(2, 6, "ORG"), (2, 4, "LOC")]),
    ("济南咖啡公司很好", [(0, 6, "ORG"), (0, 2, "LOC")]),
    ("他去了青岛", [(3, 5, "LOC")]),
    ("从济南回北京", [(1, 3, "LOC"), (4, 6, "LOC")]),
    ("苹果公司在北京", [(0, 4, "ORG"), (5, 7, "LOC")]),
    ("天气很好。", []),
]
TEXTS, GOLD = map(list, zip(*SENTENCES, strict=True))


def decode(scores, threshold=0.35, rules=()):
    index = np.arange(len(scores))
    tokens = Tokens(np.array([0, len(index)]), index, index, index + 1, index < 0, 0 * index, Matches.of(rules))
    return Decoder(SCHEME, SCHEME.types, threshold=threshold, nests=NESTS).decode(tokens, scores)[0]


def test_the_chances_of_an_entity_add_up_over_the_chains():
    chain = np.log(np.array([[0.7, 0, 0, 0, 0.3, 0, 0, 0, 0]]) + 1e-12)
    assert decode(np.hstack([chain, chain])) == [(0, 1, "LOC", pytest.approx(0.6))]


rules = st.tuples(st.integers(0, 5), st.integers(1, 3), st.integers(0, 1)).map(lambda r: (r[0], r[0] + r[1], r[2]))


@given(st.integers(0, 2**31), st.sampled_from([None, 0.05, 0.35]), rules, rules)
def test_entities_nest_only_as_their_types_may_and_rules_hold(seed, threshold, forced, blocked):
    scores = np.random.default_rng(seed).normal(0, 3, (8, 2 * SCHEME.size))
    force = [(*forced, Strength.FORCE.code)]
    found = decode(scores, threshold, force)
    assert (*forced[:2], SCHEME.types[forced[2]], 1) in found
    for left, right in combinations(found, 2):
        assert left.end <= right.start or ((left.type, right.type) == ("ORG", "LOC") and right.end <= left.end)
        assert left.start <= right.start
        assert left[:2] != right[:2]
    if blocked != forced:
        after = decode(scores, threshold, [*force, (*blocked, Strength.BLOCK.code)])
        assert set(after) <= set(found)
        assert (*blocked[:2], SCHEME.types[blocked[2]]) not in [span[:3] for span in after]


def test_training_data_decides_what_nests_and_a_rare_slip_does_not():
    flat, nested = (Example(text, tuple(Span(*span) for span in gold)) for text, gold in (SENTENCES[3], SENTENCES[0]))
    assert nests_of([flat, nested]) == (2, NESTS)
    assert nests_of([flat] * 200 + [nested]) == nests_of([flat]) == (1, {})


def test_scores_have_the_recall_on_inner_entities_and_on_whole_nests():
    gold = [[Span(*span) for span in row] for row in GOLD]
    assert score(gold, [gold[0][1:], *gold[1:]])["nested"] == {
        "inner": {"recall": 1, "support": 2},
        "nests": {"recall": 0.5, "support": 2},
    }
    assert "nested" not in score(gold[2:], gold[2:])


@pytest.fixture(scope="module")
def folder(encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nested")
    train(records(SENTENCES), output=folder, encoder=encoder(), epochs=120, lr=3e-3, head_lr=1e-2)
    return folder


def test_a_model_learns_nests_and_an_export_keeps_them(folder, tmp_path):
    export(folder, tmp_path / "export")
    for model in (folder, tmp_path / "export"):
        assert list(map(spans, tag(*load(model), TEXTS))) == GOLD


def test_edits_ids_and_new_types_reach_inner_entities(folder):
    model, tokenizer = load(folder)
    tokenizer.lexicon.add("青岛", "LOC", "bulk", id="0532")
    tokenizer.lexicon.add("上班", "WORK", new_type=True)
    tokenizer.lexicon.force("咖啡", "LOC")
    tokenizer.lexicon.block("济南", "LOC")
    first, second = tag(model, tokenizer, TEXTS[:2])
    assert [(entity["word"], entity.get("id")) for entity in first] == [
        ("青岛科技", None),
        ("青岛", "0532"),
        ("上班", None),
    ]
    assert [entity["word"] for entity in second] == ["济南咖啡公司", "咖啡"]


def test_the_terminal_tables_and_scores_show_a_nest(folder, lexbert, tmp_path):
    shown = lexbert("tag", folder, "--color", stdin=TEXTS[0].encode()).out
    assert re.sub(r"\x1b\[[\d;]*m| [\d.]{5}", "", shown) == "他在[[青岛 LOC]科技 ORG]上班\n"
    lexbert("tag", folder, "--output", tmp_path / "out.csv", stdin=TEXTS[0].encode())
    rows = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert [row["entity_word"] for row in rows] == ["青岛科技", "青岛"]
    scores = lexbert("evaluate", folder, write_records(tmp_path / "gold.jsonl", SENTENCES)).out
    assert "Recall on the 2 nests, found whole: 1.0000" in scores


def test_the_pipeline_has_all_entities_and_its_labels_spell_the_outer_ones(folder):
    ner = pipeline("ner", model=str(folder), trust_remote_code=True)
    assert spans(ner(TEXTS[0], aggregation_strategy="simple")) == GOLD[0]
    assert [token["entity"] for token in ner(TEXTS[0])] == ["B-ORG", "I-ORG", "I-ORG", "I-ORG"]


def test_no_nest_is_cut_between_passages(folder, monkeypatch):
    model, tokenizer = load(folder)
    texts = ["。" * shift + "\n".join(TEXTS * 2) for shift in range(8)]
    whole = tag(model, tokenizer, texts)
    monkeypatch.setattr(tagging, "PASSAGE", 32)
    monkeypatch.setattr(tagging, "MARGIN", 9)
    assert list(map(spans, tag(model, tokenizer, texts))) == list(map(spans, whole))


def test_a_flat_model_goes_on_to_learn_nests_and_a_new_type(encoder, tmp_path):
    options = {"epochs": 100, "lr": 3e-3, "head_lr": 1e-2}
    train(records(SENTENCES[2:4]), output=tmp_path / "flat", encoder=encoder(), **options)
    assert load(tmp_path / "flat")[0].config.depth == 1
    train(records(SENTENCES), output=tmp_path / "next", start=tmp_path / "flat", **options)
    assert list(map(spans, tag(*load(tmp_path / "next"), TEXTS))) == GOLD
