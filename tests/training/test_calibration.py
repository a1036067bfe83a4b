from itertools import cycle, islice

import pytest
import torch
from tiny import spans

from lexbert import LexBertConfig, load, tag
from lexbert.corpora.examples import Example
from lexbert.spans import OUTSIDE, Span
from lexbert.training.calibration import calibrate
from lexbert.training.labelling import label

TEXT = "他去了济南"


def calibrated_score(model, tokenizer, right, wrong, other_readings=((),)):
    """The model finds 济南 every time, and dev agrees `right` times."""
    dev = [Example(TEXT, (Span(3, 5, "LOC"),))] * right
    dev += [Example(TEXT, entities) for entities in islice(cycle(other_readings), wrong)]
    calibrate(model, label(dev, tokenizer, model.config.scheme))
    [entity] = tag(model, tokenizer, [TEXT])[0]
    return entity["score"]


@pytest.fixture(params=[True, False], ids=["crf", "no-crf"])
def pair(request, planted):
    model, tokenizer = planted(crf=request.param)
    with torch.no_grad():
        model.classifier.weight *= 6 / model.classifier(torch.eye(32)).max() / 32**0.5  # sure, but not beyond repair
        model.classifier.weight[OUTSIDE] *= 3  # the other tokens are beyond doubt
    return model, tokenizer


@pytest.mark.parametrize("right", [70, 80, 90])
def test_a_score_becomes_the_share_that_is_right(pair, right):
    assert tag(*pair, [TEXT])[0][0]["score"] > 0.95
    # A temperature can only move probability to the readings that the model ranks next.
    next_best = [(Span(start, start + 1, name),) for start in (3, 4) for name in ("LOC", "ORG")]
    assert calibrated_score(*pair, right, 100 - right, next_best) == pytest.approx(right / 100, abs=0.05)


@pytest.mark.parametrize(("right", "threshold"), [(100, 0.5), (75, 0.43)])
def test_the_threshold_is_half_of_the_best_f1(pair, right, threshold):
    calibrated_score(*pair, right, 100 - right)
    assert pair[0].config.threshold == threshold
    assert (pair[0].config.temperature == 1) == (right == 100)


def test_a_model_that_is_always_wrong_gets_no_threshold_that_finds_everything(pair):
    model, tokenizer = pair
    dev = [Example(TEXT, (Span(0, 1, "LOC"),))] * 50
    calibrate(model, label(dev, tokenizer, model.config.scheme))
    assert model.config.threshold == 0.25


def test_too_few_entities_change_nothing(pair):
    before = tag(*pair, [TEXT])[0][0]["score"]
    assert calibrated_score(*pair, 49, 49) == before
    assert pair[0].config.threshold is None


def test_a_saved_threshold_trades_recall_for_precision(pair, tmp_path):
    model, tokenizer = pair
    score = calibrated_score(model, tokenizer, 75, 25)
    for change, count in ((-0.01, 1), (0.01, 0)):
        model.config.threshold = score + change
        for part in pair:
            part.save_pretrained(tmp_path)
        assert len(tag(*load(tmp_path), [TEXT])[0]) == count


def test_the_temperature_is_saved_and_leaves_the_best_path(build, tmp_path):
    model, tokenizer = build(crf=True)
    tokenizer.lexicon.add("青岛", "LOC", "force")
    texts = ["他去了青岛", "苹果公司在北京上班"]
    before = tag(model, tokenizer, texts)
    model.config.temperature = 3.0
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path)
    after = tag(*load(tmp_path), texts)
    assert after != before
    assert list(map(spans, after)) == list(map(spans, before))
    assert [entity["score"] for entity in after[0] if entity["word"] == "青岛"] == [pytest.approx(1)]


@pytest.mark.parametrize(("name", "value"), [("temperature", 0), ("threshold", 0.0), ("threshold", 40.0)])
def test_a_setting_out_of_range_is_refused(name, value):
    with pytest.raises(ValueError, match=f"{name} is {value}"):
        LexBertConfig(**{name: value})
