import json

import pytest
import torch
from tiny import EIGHT_SENTENCES, records, spans, write_records

from lexbert import load, tag
from lexbert.distillation import distill
from lexbert.distillation.shape import Shape
from lexbert.errors import InputError
from lexbert.train import train

pytestmark = pytest.mark.xdist_group("distillation")

TEXTS = [text for text, _ in EIGHT_SENTENCES]


@pytest.fixture(scope="module")
def teacher(encoder, tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("teacher"), records(EIGHT_SENTENCES)
    train(rows, rows, folder, encoder=encoder(), epochs=80, eval_every=80, lr=3e-3, batch_size=8, crf=True)
    return folder


def distance(first, second):
    """Between two models' probabilities, on text with an entry that no training saw."""
    first[1].lexicon.add("天气", "ORG")
    inputs = first[1](TEXTS, padding=True, return_tensors="pt")
    with torch.no_grad():
        return (first[0](**inputs).logits.exp() - second[0](**inputs).logits.exp()).abs().mean()


def test_the_student_follows_its_teacher_also_on_edits(teacher, tmp_path):
    distill(teacher, TEXTS * 2, tmp_path / "untaught", epochs=1, lr=1e-12)
    record = distill(teacher, TEXTS * 8, tmp_path / "student", epochs=15, eval_every=15, lr=3e-3)
    student = load(tmp_path / "student")
    assert Shape.of(student[0].config) == Shape(2, 1, 5)
    assert record["dev"]["f1"] == 1
    assert list(map(spans, tag(*student, TEXTS))) == [gold for _, gold in EIGHT_SENTENCES]
    assert distance(load(teacher), student) < distance(load(teacher), load(tmp_path / "untaught")) / 3
    card = (tmp_path / "student" / "README.md").read_text("utf-8")
    assert "No score on 50 or more" in card
    assert "1 attention heads and 5 feed-forward units" in card
    assert "model-index" not in card


def test_one_command_ends_in_an_int8_export_and_reports_that_ones_loss(lexbert, teacher, tmp_path):
    gold, text = write_records(tmp_path / "gold.jsonl", EIGHT_SENTENCES[2:]), tmp_path / "text.txt"
    text.write_text("\n".join(TEXTS[:2]), "utf-8")
    result = lexbert(
        "distill", teacher, "--text", text, "--dev", gold, "--int8", "--output", tmp_path / "fast", "--epochs=1"
    )
    assert json.loads(result.out)["dev"] == json.loads(lexbert("evaluate", tmp_path / "fast", gold, "--json").out)
    assert "Training will take about a minute, and" in result.err
    assert [path.name for path in tmp_path.glob("*/model.*")] == ["model.onnx"]


def test_the_command_with_labelled_dev(lexbert, teacher, tmp_path):
    gold = write_records(tmp_path / "gold.jsonl", EIGHT_SENTENCES)
    text = write_records(tmp_path / "text.jsonl", EIGHT_SENTENCES[:2])
    arguments = ["distill", teacher, "--text", text, "--dev", gold, "--output", tmp_path / "student", "--epochs=1"]
    result = lexbert(*arguments, "--size=0.5")
    dev, facts = json.loads(result.out).values()
    assert dev["per_type"]["LOC"]["support"] == 5  # two of the seven are in the text
    assert facts.items() >= {"size": 0.5, "teacher_f1": 1}.items()
    assert f"{facts['speedup']} times as fast" in result.err
    assert f"{100 - 100 * dev['f1']:.1f} below its teacher's" in result.err
    assert lexbert(*arguments, "--size=0.5", "--resume").out == result.out
    assert "other settings" in lexbert(*arguments, "--resume").err
    assert "not empty" in lexbert(*arguments).err


def test_layers_alone_keep_their_width_and_a_student_can_teach(teacher, tmp_path):
    distill(teacher, TEXTS, tmp_path / "narrow", size=0.75, epochs=1)
    distill(tmp_path / "narrow", TEXTS, tmp_path / "shallow", layers=1, epochs=1)
    narrow, shallow = (Shape.of(load(tmp_path / name)[0].config) for name in ("narrow", "shallow"))
    assert (narrow, shallow) == (Shape(2, 2, 32), Shape(1, 2, 32))


@pytest.mark.parametrize(
    "options",
    [
        {"marking": "decoding", "by_word": True, "by_character": False, "model_type": "roberta"},
        {"marking": "v2", "depth": 2, "nests": {"ORG": ["LOC"]}},
        {"model_type": "deberta-v2"},
    ],
    ids=["by-word", "nested", "deberta"],
)
def test_other_kinds_of_teacher(build, tmp_path, options):
    for part in build(**options):
        part.save_pretrained(tmp_path / "teacher")
    texts = [*TEXTS, "Ann lives in Paris", "Parisian Blue Fern"]
    distill(tmp_path / "teacher", texts, tmp_path / "student", size=0.5, epochs=1)
    (teacher, tokenizer), (student, _) = load(tmp_path / "teacher"), load(tmp_path / "student")
    assert Shape.of(student.config).share_of(teacher.config) == 0.5
    wanted, given = (model.score_tokens(tokenizer.read(texts)) for model in (teacher, student))
    assert (wanted - given).std() < wanted.std() / 2


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [(TEXTS, {"layers": 2}, "must have fewer"), (["", "青岛"], {}, "many texts"), (["天气很好"] * 2, {}, "no entity")],
)
def test_bad_input_leaves_nothing_behind(teacher, tmp_path, texts, options, message):
    with pytest.raises(InputError, match=message):
        distill(teacher, texts, tmp_path / "student", **options)
    assert not (tmp_path / "student").exists()
