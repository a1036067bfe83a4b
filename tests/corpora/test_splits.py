from lexbert.corpora.examples import Example
from lexbert.corpora.splits import held_out

TRAIN = [Example(f"CT {number}", ((0, 2, "TEST"),)) for number in range(4)]
NEW = Example("MRI", ((0, 3, "TEST"),))


def test_training_sentences_are_left_out_however_they_are_spelled_or_labelled(caplog):
    dev = [TRAIN[0], Example("CT 1"), NEW, Example("ct2\n"), Example("ＣＴ　3")]
    assert held_out(dev, TRAIN, "dev") == ([NEW], {"in_train": 4, "left_out": 4})
    assert caplog.messages == ["4 of the 5 dev sentences are also in train. They are left out of its score."]


def test_a_split_with_nothing_else_to_score_stays_whole(caplog):
    for dev in TRAIN, [*TRAIN, Example("好")]:
        assert held_out(dev, TRAIN, "dev") == (dev, {"in_train": 4, "left_out": 0})
        assert "its score is on training sentences" in caplog.messages[-1]


def test_a_clean_or_absent_split_passes_in_silence(caplog):
    for test in [NEW], []:
        assert held_out(test, TRAIN, "test") == (test, {"in_train": 0, "left_out": 0})
    assert caplog.messages == []


def test_train_holds_out_dev_and_test(monkeypatch, tmp_path):
    from lexbert.train import train

    monkeypatch.setattr("lexbert.train.Run.follow", lambda run, recipe, **facts: (run.splits, facts))
    rows = [example.to_record() for example in [*TRAIN, NEW]]
    splits, facts = train(rows[:4], rows, tmp_path / "model", test=rows[3:])
    assert splits[:3] == (TRAIN, [NEW], [NEW])
    assert facts["overlap"] == {"dev": {"in_train": 4, "left_out": 4}, "test": {"in_train": 1, "left_out": 1}}
