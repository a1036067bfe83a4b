from itertools import pairwise, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny import MARKINGS, spans
from transformers import TokenClassificationPipeline

from lexbert import Entry, LexBertForTokenClassification, LexBertTokenizer, load, tag
from lexbert.lexicon_entries import LexiconError
from lexbert.modeling_base import CRF, ROUGH_COST, UNKNOWN_COST, tagging_loss
from lexbert.spans import IGNORED, OUTSIDE, ROUGH, UNKNOWN, TagScheme, bio_labels, spans_from_tags

SCHEME = TagScheme(bio_labels(["LOC"]))
OUT, B, IN, E, S = range(5)


def random_crf(seed, length):
    torch.manual_seed(seed)
    crf = CRF(SCHEME.size)
    torch.nn.init.normal_(crf.transitions)
    return crf, torch.randn(length, SCHEME.size, requires_grad=True)


def all_paths(crf, scores):
    """The negative log-probability of each legal path."""
    logs = {}
    for path in product(range(SCHEME.size), repeat=len(scores)):
        moves = list(pairwise([OUTSIDE, *path, OUTSIDE]))
        if all(SCHEME.legal[move] for move in moves):
            logs[path] = sum([crf.transitions[move] for move in moves] + [scores[token] for token in enumerate(path)])
    total = torch.stack(list(logs.values())).logsumexp(dim=0)
    return {path: total - log for path, log in logs.items()}


@given(st.integers(0, 2**31), st.integers(1, 3), st.data())
def test_the_loss_and_its_gradients_equal_enumeration(seed, length, data):
    crf, scores = random_crf(seed, length + 2)
    first, second = all_paths(crf, scores[:length]), all_paths(crf, scores[length:])
    gold = data.draw(st.sampled_from(sorted(first)))
    loss = crf(scores, np.array([*gold, B, E]), np.array([0, length, length, length + 2]), SCHEME)
    losses = (loss, first[gold] + second[B, E])
    results = [(value, *torch.autograd.grad(value, (scores, crf.transitions))) for value in losses]
    torch.testing.assert_close(*results, atol=1e-4, rtol=0)


def test_ignored_positions_leave_the_chain_and_an_empty_text_adds_nothing():
    crf, scores = random_crf(0, 7)
    gold = np.array([IGNORED, B, IGNORED, E, IGNORED, IGNORED, IGNORED])
    expected = all_paths(crf, scores[[1, 3]])[B, E] / 2
    torch.testing.assert_close(tagging_loss(scores, gold, np.array([0, 5, 7]), SCHEME, crf), expected)
    assert tagging_loss(scores[5:], gold[5:], np.array([0, 2]), SCHEME, crf) == 0


def test_the_boundary_task_adds_a_loss_for_heads_and_one_for_tails():
    gold, bounds = np.array([B, IN, E, S, OUT, IGNORED]), np.array([0, 6])
    right = torch.tensor([[1, 0], [0, 0], [0, 1], [1, 1], [0, 0], [1, 1]])

    def loss(*edges):
        return tagging_loss(torch.cat([torch.zeros(6, 5), *edges], dim=1), gold, bounds, SCHEME, None)

    assert loss(60.0 * right - 30) == pytest.approx(loss())
    assert loss(0.0 * right) == pytest.approx(loss() + 2 * np.log(2))


@pytest.mark.parametrize(
    ("gold", "costs"),
    [
        ([S, UNKNOWN], {(S, OUT): 0, (S, S): UNKNOWN_COST}),
        ([ROUGH - S, UNKNOWN], {(S, OUT): 0, (S, S): UNKNOWN_COST, (B, E): ROUGH_COST + UNKNOWN_COST}),
        ([ROUGH - B, ROUGH - E], {(B, E): 0, (S, S): 2 * ROUGH_COST}),
    ],
)
def test_partial_labels_take_every_path_that_agrees_with_them_at_its_cost(gold, costs):
    crf, scores = random_crf(0, 4)
    paths = all_paths(crf, scores[2:])
    partial = -torch.stack([-paths[path] - cost for path, cost in costs.items()]).logsumexp(dim=0)
    losses = (
        4 * tagging_loss(scores, np.array([B, E, *gold]), np.array([0, 2, 4]), SCHEME, crf),
        all_paths(crf, scores[:2])[B, E] + partial,
    )
    results = [(value, *torch.autograd.grad(value, (scores, crf.transitions))) for value in losses]
    torch.testing.assert_close(*results, atol=1e-4, rtol=0)


ENTRIES = [Entry("青岛", "LOC"), Entry("天气"), Entry("咖啡", "ORG", "force")]
TEXT = "从青岛回QRX科技吃苹果"
KNOWN = [(1, 3, "LOC"), (4, 9, "ORG")]


def relabelled(folder, types):
    labels = bio_labels(types)
    return LexBertForTokenClassification.from_pretrained(
        folder, id2label=dict(enumerate(labels)), label2id={label: n for n, label in enumerate(labels)}
    )


def save(folder, *parts):
    for part in parts:
        part.save_pretrained(folder)
    return folder


@pytest.mark.parametrize("marking", MARKINGS)
def test_an_adopted_type_keeps_what_the_model_knew(planted, marking, tmp_path):
    model, tokenizer = planted(marking, ENTRIES, crf=True)
    tokenizer.add_types(["FOOD"])
    tokenizer.lexicon.force("苹果", "FOOD")
    with pytest.raises(ValueError, match="adopt_types"):
        tag(model, tokenizer, [TEXT])
    model.adopt_types(tokenizer)
    assert spans(tag(*load(save(tmp_path, model, tokenizer)), [TEXT])[0]) == [*KNOWN, (10, 12, "FOOD")]


@pytest.mark.parametrize("marking", MARKINGS)
def test_the_lexicon_follows_new_labels_and_calibration_is_reset(planted, marking, tmp_path):
    old, tokenizer = planted(marking, ENTRIES, crf=True, threshold=0.4, temperature=1.5)
    model = relabelled(save(tmp_path / "old", old, tokenizer), ["FOOD", "LOC"])
    assert (model.config.threshold, model.config.temperature) == (None, 1)
    markers = old.lexbert.marker_embeddings.weight
    assert model.lexbert.marker_embeddings.weight[: len(markers)].equal(markers)

    save(tmp_path / "new", model, tokenizer)  # as `Trainer` does, with the tokenizer that it was given
    model.adopt_types(tokenizer)
    for following in (LexBertTokenizer.from_pretrained(tmp_path / "new"), tokenizer):
        following.lexicon.force("苹果", "FOOD")
        assert "咖啡" in following.lexicon
        with pytest.raises(LexiconError, match="does not tag"):
            following.lexicon.force("苹果", "ORG")
        found = spans(tag(model, following, [TEXT])[0])
        assert (found[0], found[-1]) == ((1, 3, "LOC"), (10, 12, "FOOD"))


def test_labels_that_are_only_renamed_keep_their_weights(checkpoint):
    found = tag(relabelled(checkpoint, ["CITY", "ORG"]), load(checkpoint)[1], [TEXT])
    assert spans(found[0]) == [(1, 3, "CITY"), (4, 9, "ORG")]


@pytest.mark.parametrize("threshold", [None, 0.02, 0.3])
@pytest.mark.parametrize("marking", ["v1", "fused"])
def test_the_logits_spell_what_decode_finds_even_in_half_precision(build, marking, threshold):
    model, tokenizer = build(marking, ENTRIES, crf=True, threshold=threshold)
    model.classifier.weight.data *= 5
    texts = [TEXT, "", "天气很好 咖啡"]
    tokens, inputs = tokenizer.read(texts), tokenizer(texts, padding=True, return_tensors="pt")
    decoded, probabilities = model.decode(tokens, model.score_tokens(tokens)), model(**inputs).logits.exp()
    torch.testing.assert_close(probabilities.sum(dim=-1), torch.ones(probabilities.shape[:2]))
    assert any(decoded)
    for found, row, encoding in zip(decoded, probabilities.half().argmax(dim=-1), inputs.encodings, strict=True):
        labels = [label for label, special in zip(row, encoding.special_tokens_mask, strict=True) if not special]
        assert spans_from_tags(model.config.id2label[int(label)] for label in labels) == [span[:3] for span in found]


def test_only_the_stock_pipeline_has_a_lowest_score(planted):
    model, tokenizer = planted(types=["LOC", "ORG"], threshold=0.01)
    model.classifier.bias.data[0] = 8
    [[ours]] = tag(model, tokenizer, ["鲁"])
    [stock] = TokenClassificationPipeline(model=model, tokenizer=tokenizer, aggregation_strategy="simple")("鲁")
    assert ours["score"] < 0.1 < stock["score"] == pytest.approx(1.05 / 5)


def test_a_model_left_in_training_mode_tags_without_dropout(build):
    model, tokenizer = build(crf=True)
    expected = tag(model, tokenizer, [TEXT])
    assert tag(model.train(), tokenizer, [TEXT]) == expected
    assert model.training
