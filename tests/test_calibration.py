import pytest
import torch
from tiny import spans

from lexbert import LexBertConfig, load, tag
from lexbert.calibration import calibrate
from lexbert.examples import Example
from lexbert.preparation import labelled_rows
from lexbert.spans import Span

TEXT = "他去了济南"


def calibrated_score(model, tokenizer, right, wrong):
    """The model finds 济南 every time, and dev agrees `right` times."""
    dev = [Example(TEXT, (Span(3, 5, "LOC"),))] * right + [Example(TEXT)] * wrong
    calibrate(model, tokenizer, labelled_rows(dev, tokenizer, model.config.label2id)[0])
    [entity] = tag(model, tokenizer, [TEXT])[0]
    return entity["score"]


@pytest.fixture(params=[True, False], ids=["crf", "no-crf"])
def pair(request, planted):
    model, tokenizer = planted(crf=request.param)
    with torch.no_grad():
        model.classifier.weight *= 6 / model.classifier(torch.eye(32)).max() / 32**0.5  # sure, but not beyond repair
    return model, tokenizer


@pytest.mark.parametrize("right", [72, 88])
def test_a_score_becomes_the_share_that_is_right(pair, right):
    assert tag(*pair, [TEXT])[0][0]["score"] > 0.95
    assert calibrated_score(*pair, right, 100 - right) == pytest.approx(right / 100, abs=0.05)


@pytest.mark.parametrize(("right", "wrong"), [(100, 0), (20, 20)], ids=["never wrong", "too few"])
def test_scores_stay_without_evidence_against_them(pair, right, wrong):
    before = tag(*pair, [TEXT])[0][0]["score"]
    assert calibrated_score(*pair, right, wrong) == before


def test_the_temperature_is_saved_and_changes_only_scores(build, tmp_path):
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


def test_the_temperature_is_positive():
    with pytest.raises(ValueError, match="temperature is 0"):
        LexBertConfig(temperature=0)
