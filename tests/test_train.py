import json
import logging
import re
import subprocess
import sys
from xml.etree import ElementTree

import datasets
import pytest
import torch
from filelock import FileLock
from huggingface_hub import ModelCard
from safetensors.torch import load_file
from tiny import EIGHT_SENTENCES, MARKINGS, ROOT, killed_after, launch_two, records, run_card, spans, write_records

from lexbert import Entry, tag
from lexbert.errors import InputError
from lexbert.loading import load
from lexbert.train import train
from lexbert.training.progress import Cancelled

LEXICON = [Entry("青岛", "LOC"), Entry("苹果", "ORG"), Entry("天气")]


@pytest.fixture
def data(tmp_path):
    return write_records(tmp_path / "data.jsonl", EIGHT_SENTENCES)


@pytest.fixture
def run(encoder, data, tmp_path):
    def run(name="model", train_on=data, dev=data, **options):
        options = {"encoder": encoder(), "lexicon": LEXICON, "epochs": 2, "lr": 3e-3, "batch_size": 4} | options
        return train(train_on, dev, tmp_path / name, **options)

    return run


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


@pytest.mark.parametrize(
    "options", [*({"marking": m} for m in MARKINGS), {"crf": False, "boundary_loss": False}], ids=str
)
def test_eight_sentences_trained_long(run, data, tmp_path, options):
    record = run(**options, epochs=80, eval_every=20, batch_size=8, test=data)
    assert record["dev"]["f1"] == record["test"]["f1"] == 1
    found = tag(*load(tmp_path / "model"), [text for text, _ in EIGHT_SENTENCES] + ["他去了青岛" * 60])
    assert list(map(spans, found[:8])) == [gold for _, gold in EIGHT_SENTENCES]
    assert any(entity["start"] > 200 for entity in found[8])


@pytest.mark.parametrize("marking", ["v2", "fused"])
def test_a_model_trained_with_no_dictionary_answers_to_one(run, tmp_path, marking):
    """The names are random digits, so that only an entry tells them from the other digits."""
    rng = torch.Generator().manual_seed(0)
    numbers = torch.randint(10, 100, (400, 2), generator=rng).tolist()
    sentences = [
        (f"{a}好{b}", [(3 * (n % 2), 3 * (n % 2) + 2, "LOC")] * (n % 3 > 0)) for n, (a, b) in enumerate(numbers)
    ]
    rows = records(
        (f"{n:03}了" + text, [(s + 4, e + 4, t) for s, e, t in gold]) for n, (text, gold) in enumerate(sentences)
    )
    run(train_on=rows, dev=rows[:20], lexicon=[], marking=marking, epochs=6, eval_every=6, batch_size=32)
    model, tokenizer = load(tmp_path / "model")

    def belief():
        inputs = tokenizer("999了12好34", return_tensors="pt")
        return model(**inputs).logits[0, inputs.char_to_token(7), 1].exp().item()

    unknown = belief()
    tokenizer.lexicon.add("34", "LOC")
    assert unknown < belief()
    assert (7, 9, "LOC") in spans(tag(model, tokenizer, ["999了12好34"])[0])


@pytest.mark.parametrize("effort", ["low", "high"])
def test_being_editable_changes_no_weight_of_a_plain_tagger(run, tmp_path, effort):
    for marking in ("none", "fused"):
        run(marking, marking=marking, lexicon=[], effort=effort)
    plain, editable = (load_file(tmp_path / name / "model.safetensors") for name in ("none", "fused"))
    assert [name for name in plain if not plain[name].equal(editable[name])] == ["lexbert.marker_embeddings.weight"]


def test_the_seed_decides_the_result_and_a_dataset_equals_its_file(run, tmp_path):
    run("file")
    run("dataset", train_on=datasets.Dataset.from_list(records(EIGHT_SENTENCES)))
    run("other", seed=1)
    assert weights(tmp_path / "file") == weights(tmp_path / "dataset") != weights(tmp_path / "other")


def test_one_long_example_does_not_set_the_window(run, tmp_path):
    run(train_on=records([("好" * 80 + "青岛", [(80, 82, "LOC")])] * 200 + [("好" * 400, [])]), epochs=1, batch_size=64)
    assert load(tmp_path / "model")[0].config.window == 84


def test_accumulation_keeps_the_loss_scale(run):
    whole, split = (run(str(n), batch_size=8 // n, accumulation=n, epochs=1)["history"][0]["loss"] for n in (1, 4))
    assert whole == pytest.approx(split, rel=0.1)


def test_the_best_epoch_on_dev_is_the_one_saved(run, tmp_path, monkeypatch):
    scores, seen = iter([0.1, 0.9, 0.2, 0.95]), []  # three epochs, then the calibrated model

    def evaluate(self, model, _):
        seen.append(model.classifier.weight.detach().clone())
        return dict.fromkeys(("precision", "recall", "f1"), next(scores))

    monkeypatch.setattr("lexbert.training.run.Run.evaluate", evaluate)
    record = run(epochs=3)
    assert (record["best_epoch"], record["dev"]["f1"]) == (2, 0.95)
    assert seen[3].equal(seen[1])
    assert load_file(tmp_path / "model" / "model.safetensors")["classifier.weight"].equal(seen[1])


def test_mixed_precision_and_a_tracker(run, tmp_path):
    from accelerate.state import AcceleratorState

    plain = run("plain")["history"]
    AcceleratorState._reset_state(reset_partial_state=True)
    try:
        mixed = run(mixed_precision="bf16", log_with=("tensorboard",))["history"]
    finally:
        AcceleratorState._reset_state(reset_partial_state=True)
    assert 0 < abs(mixed[0]["loss"] - plain[0]["loss"]) < 0.1
    assert any(b"dev_f1" in file.read_bytes() for file in (tmp_path / "model" / "logs").rglob("events*"))


def test_int8_training_follows_fp32(run, monkeypatch):
    monkeypatch.setattr("lexbert.training.run.check_int8", lambda device: None)
    monkeypatch.setattr("lexbert.training.int8.MIN_WIDTH", 32)
    with torch.compiler.set_stance("force_eager"):
        plain, rounded = run("plain"), run(mixed_precision="int8")
    assert rounded["settings"]["mixed_precision"] == "int8"
    assert 0 < abs(rounded["history"][-1]["loss"] - plain["history"][-1]["loss"]) < 0.05


@pytest.mark.parametrize("model_type", ["bert", "distilbert", "electra", "modernbert", "deberta-v2"])
def test_frozen_layers_keep_their_matrices(run, encoder, tmp_path, model_type):
    run(encoder=encoder(model_type), frozen_layers=1)
    stock = load_file(f"{encoder(model_type)}/model.safetensors")
    trained = load(tmp_path / "model")[0].lexbert.encoder.state_dict()
    for name in (name for name in trained if not re.search("(word|tok)_embeddings", name)):
        assert trained[name].equal(stock[name]) == (stock[name].ndim > 1 and not re.search(r"layers?\.1", name)), name


def test_dev_sets_the_temperature_and_the_threshold(run, tmp_path):
    """Dev calls half of the names that the model has learned wrong."""
    dev = records([*EIGHT_SENTENCES, *((text, []) for text, _ in EIGHT_SENTENCES)] * 7)
    run(dev=dev, epochs=80, eval_every=80, batch_size=8)
    config = load(tmp_path / "model")[0].config
    assert config.temperature > 1.5
    assert config.threshold == 0.33


def test_dev_and_test_names_stay_out_of_the_checkpoint(run, tmp_path):
    other = write_records(tmp_path / "other.jsonl", [("他去了上海", [(3, 5, "LOC")]), ("咖啡", [(0, 2, "FOOD")])])
    run("without", add_training_names=True)
    run("with", dev=other, test=other, add_training_names=True)
    for name in ("lexicon.txt", "tokenizer.json", "config.json"):
        assert (tmp_path / "with" / name).read_bytes() == (tmp_path / "without" / name).read_bytes()


def test_the_record_and_the_card(run, tmp_path, encoder, capsys):
    record, folder = run(dev=records(EIGHT_SENTENCES * 7)), tmp_path / "model"
    assert json.loads((folder / "training.json").read_bytes()) == record
    assert not any(encoder().encode() in file.read_bytes() for file in folder.glob("[!.]*"))
    assert len({file.stat().st_mode for file in folder.glob("[!.]*")}) == 1
    card = ModelCard.load(folder / "README.md")
    assert card.data.pipeline_tag == "token-classification"
    assert f"{record['dev']['f1']:.4f}" in card.text
    assert (card.data.language, card.data.base_model) == ("zh", None)
    scores = {(result.dataset_split, result.metric_type): result.metric_value for result in card.data.eval_results}
    assert scores["dev", "f1"] == round(record["dev"]["f1"], 4)
    assert "| `ORG` | 1 | 0 | 0 | 0 |" in card.text
    assert "蓝蕨科技" in run_card(folder)["ner"].tokenizer.lexicon
    assert {"Loss", "Dev F1"} <= set(ElementTree.parse(folder / "training.svg").getroot().itertext())


def test_a_model_is_never_overwritten_unasked(run, tmp_path):
    record, before = run(), weights(tmp_path / "model")
    with pytest.raises(InputError, match="--overwrite"):
        run()
    with pytest.raises(InputError, match="other settings"):
        run(seed=1, resume=True)
    assert run(resume=True) == record
    assert weights(tmp_path / "model") == before
    run(seed=1, overwrite=True)
    assert weights(tmp_path / "model") != before


def test_a_run_stopped_in_the_middle_of_an_epoch_resumes_exactly(run, tmp_path, monkeypatch):
    options = {"batch_size": 1, "accumulation": 2, "marking": "v1"}
    run("unbroken", **options)
    with monkeypatch.context() as patch:
        steps = iter(range(6))
        patch.setattr("lexbert.training.loop.SECONDS_BETWEEN_SAVES", 0)
        patch.setattr(
            "accelerate.Accelerator.clip_grad_norm_", lambda _, *a: [next(steps), torch.nn.utils.clip_grad_norm_(*a)]
        )
        with pytest.raises(StopIteration):
            run(**options)
    with pytest.raises(InputError, match="--resume"):
        run(**options)
    with pytest.raises(InputError, match="other settings"):
        run(**options, seed=1, resume=True)
    run(**options, resume=True)
    assert weights(tmp_path / "model") == weights(tmp_path / "unbroken")


def test_after_kill_9_resume_gives_the_weights_of_an_unbroken_run(encoder, data, tmp_path):
    def command(name):
        options = {"train": data, "dev": data, "output": tmp_path / name, "encoder": encoder(), "epochs": 40}
        return [sys.executable, ROOT / "train.py", *(f"--{key}={value}" for key, value in options.items())]

    killed_after("lexbert.training.loop:Loop.save", "train", *command("killed")[2:])
    resumed = subprocess.run([*command("killed"), "--resume"], capture_output=True, text=True, check=True)
    assert "Epoch 1:" not in resumed.stderr
    unbroken = subprocess.run(command("unbroken"), capture_output=True, text=True, check=True)
    assert json.loads(resumed.stdout) == json.loads(unbroken.stdout)
    assert weights(tmp_path / "killed") == weights(tmp_path / "unbroken")


def test_two_processes_train_one_model_and_count_each_dev_entity_once(encoder, data, tmp_path):
    dev = write_records(tmp_path / "dev.jsonl", EIGHT_SENTENCES[:3])
    options = [f"--train={data}", f"--dev={dev}", f"--output={tmp_path / 'model'}", f"--encoder={encoder()}"]
    done = launch_two(ROOT / "train.py", *options, "--epochs=2", "--batch-size=3", "--marking=none")
    assert json.loads(done.stdout)["dev"]["per_type"]["LOC"]["support"] == 4
    assert load(tmp_path / "model")[0].config.marking == "none"


def test_two_runs_do_not_share_a_folder(run, tmp_path):
    with FileLock(tmp_path / "model" / ".training" / "lock"), pytest.raises(InputError, match="another job"):
        run()


def test_a_run_that_diverges_says_so(run):
    with pytest.raises(InputError, match="lower --lr"):
        run(lr=1e30)


def test_overlaps_and_repairs_are_shown(run, tmp_path, caplog):
    (tmp_path / "columns.txt").write_text("去 O\n青 I-LOC\n岛 I-LOC\n", "utf-8")
    with caplog.at_level(logging.WARNING):
        run(train_on=records([("青岛港", [(0, 2, "LOC"), (1, 3, "ORG")])]), dev=tmp_path / "columns.txt")
    assert "cannot be learned as labelled: 1" in caplog.text
    assert "columns.txt: Illegal tags repaired: 1" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layers": 3}, "has 2 layers"),
        ({"frozen_layers": 3}, "--frozen-layers is 3. Give a number from 0 to 2"),
        ({"epochs": 0}, "--epochs is 0"),
        ({"encoder": "/no/such/encoder"}, "Cannot build a model"),
        ({"train_on": records([("天气", [])])}, "no entities"),
        ({"log_with": ("abacus",)}, "abacus"),
        ({"log_with": ("aim",)}, "pip install aim"),
        ({"seed": -1}, "--seed is -1"),
        ({"lexicon": [Entry("青岛", f"T{n}") for n in range(500)]}, "502 types"),
    ],
)
def test_bad_settings_leave_nothing_behind(run, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        run(**options)
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("marking", ["v2", "fused"])
def test_a_type_with_no_dictionary_gets_no_markers_and_its_bulk_entries_count_in_decoding(run, tmp_path, marking):
    run(
        marking=marking,
        train_on=records(EIGHT_SENTENCES + [(f"{t}好", g) for t, g in EIGHT_SENTENCES]),
        lexicon=[Entry("青岛", "LOC")],
    )
    model, tokenizer = load(tmp_path / "model")
    assert model.config.unmarked_types == ["ORG"]
    model.config.threshold, text = 0.01, "他在QRX科技上班"
    inputs, scores = tokenizer(text)["input_ids"], model.score_tokens(tokenizer.read([text]))
    tokenizer.lexicon.add_list([Entry("QRX科技", "ORG")])
    assert tokenizer(text)["input_ids"] == inputs
    assert (model.score_tokens(tokenizer.read([text])) == scores).all()
    model.config.bulk_bonus = 30.0
    assert "QRX科技" in [entity["word"] for entity in tag(model, tokenizer, [text])[0]]


@pytest.mark.parametrize(("stage", "done"), [("Training", 3), ("Saving", 0)])
def test_a_cancelled_run_resumes_to_the_weights_of_an_unbroken_one(run, tmp_path, stage, done, capsys):
    seen, options = [], {"batch_size": 3, "epochs": 2}
    run("unbroken", on_progress=seen.append, **options)
    assert list(dict.fromkeys(p.stage for p in seen)) == ["Preparing", "Training", "Saving"]
    assert [(p.done, p.total, p.epoch) for p in seen if p.stage == "Training"] == [
        (step, 6, 1 + (step > 3)) for step in range(1, 7)
    ]
    assert "step/s" not in capsys.readouterr().err

    def cancel(progress):
        if (progress.stage, progress.done) == (stage, done):
            raise Cancelled

    with pytest.raises(Cancelled):
        run(on_progress=cancel, **options)
    assert not (tmp_path / "model" / "config.json").exists()
    seen.clear()
    run(on_progress=seen.append, resume=True, **options)
    assert [p.done for p in seen if p.stage == "Training"] == ([4, 5, 6] if stage == "Training" else [])
    assert weights(tmp_path / "model") == weights(tmp_path / "unbroken")
