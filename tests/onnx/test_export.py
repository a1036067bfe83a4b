import json
import os

import pytest
import torch
from tiny import EIGHT_SENTENCES, ROOT, run_card, spans, write_records

from lexbert import Entry, load, tag
from lexbert.errors import InputError
from lexbert.onnx import runtime
from lexbert.onnx.export import export

ENTRIES = [Entry("青岛", "LOC"), Entry("青岛港", "ORG", "curated"), Entry("天气")]
TEXTS = ["船到青岛港", "", "天气很好。他去了青岛" * 8, "好", "[SEP] [LOC] Paris in"]
VARIANTS = [
    {"marking": "none", "model_type": "distilbert"},
    {"marking": "v1", "model_type": "electra"},
    {"marking": "v2", "v2_repair": "word", "model_type": "xlm-roberta", "by_character": False},
    {"marking": "v2", "v2_repair": "paper"},
    {"marking": "fused", "crf": True, "boundary_loss": True},
]


def probabilities(model, tokenizer, texts=TEXTS):
    return torch.from_numpy(model.score_tokens(tokenizer.read(texts))).softmax(dim=-1)


def save(pair, folder):
    for part in pair:
        part.save_pretrained(folder)
    return folder


@pytest.mark.filterwarnings("ignore:This model takes no evidence")
@pytest.mark.parametrize("options", VARIANTS, ids=lambda options: "-".join(map(str, options.values())))
def test_an_export_gives_the_models_probabilities(build, tmp_path, options):
    model, tokenizer = build(entries=ENTRIES, window=30, **options)
    if model.crf is not None:
        model.crf.transitions.data.normal_()
    export(save((model, tokenizer), tmp_path / "model"), tmp_path / "onnx")
    assert list(map(spans, tag(*load(tmp_path / "onnx"), TEXTS))) == list(map(spans, tag(model, tokenizer, TEXTS)))
    torch.testing.assert_close(
        probabilities(*load(tmp_path / "onnx")), probabilities(model, tokenizer), atol=1e-4, rtol=0
    )


def test_passes_on_several_cores_give_what_one_core_does(build, tmp_path, monkeypatch):
    export(save(build(entries=ENTRIES), tmp_path / "model"), tmp_path / "onnx")
    monkeypatch.setattr(runtime, "CPU_PASS", (4, 4))
    results = []
    for threads in (1, 2):
        monkeypatch.setattr(runtime, "_threads", lambda threads=threads: threads)
        results.append(probabilities(*load(tmp_path / "onnx")))
    assert results[0].equal(results[1])


def test_int8_is_close_and_a_text_does_not_depend_on_its_batch(build, tmp_path):
    model, tokenizer = build("v2", ENTRIES)
    model.classifier.bias.data[0] = 4  # one label leads, so that the path cannot flip
    tokenizer.lexicon.remove("青岛港")
    export(save((model, tokenizer), tmp_path / "model"), tmp_path / "int8", int8=True)
    quantized = load(tmp_path / "int8")[0]
    texts = ["船到青岛港", "他去了济南"]
    together = probabilities(quantized, tokenizer, texts)
    assert 1e-6 < (together - probabilities(model, tokenizer, texts)).abs().max() < 0.02
    torch.testing.assert_close(together[:5], probabilities(quantized, tokenizer, texts[:1]), atol=1e-6, rtol=0)


def test_an_export_is_a_model_with_a_lexicon_of_its_own(lexbert, checkpoint, tmp_path):
    folder = tmp_path / "int8"
    assert lexbert("export", checkpoint, "--output", folder, "--int8").code == 0
    lexbert("lexicon", "add", folder, "北京", "LOC", "--force")
    record = json.loads(lexbert("tag", folder, stdin="从济南回北京".encode()).out)
    assert spans(record["entities"]) == [(1, 3, "LOC"), (4, 6, "LOC")]
    assert spans(tag(*load(checkpoint), ["从济南回北京"])[0]) == [(1, 3, "LOC")]
    gold = write_records(tmp_path / "gold.jsonl", EIGHT_SENTENCES[:3])
    assert json.loads(lexbert("evaluate", folder, gold, "--json").out)["f1"] == 1
    assert "济南" in lexbert("lexicon", "suggest", folder, "--min-score", 0, stdin="济南".encode()).out
    assert "Blue Fern" in run_card(folder)["tokenizer"].lexicon

    places = [tmp_path, ROOT, os.path.dirname(torch.__file__)]
    files = filter(os.path.isfile, folder.rglob("*"))
    assert not [file.name for file in files for place in places if str(place).encode() in file.read_bytes()]
    assert "already an export" in lexbert("export", folder, "--output", tmp_path / "again").err
    (folder / "model.onnx").write_bytes((folder / "model.onnx").read_bytes()[:100])
    assert "model.onnx is damaged" in lexbert("tag", folder, stdin=b"text").err


def test_nothing_is_overwritten_unasked(checkpoint, tmp_path):
    (tmp_path / "full").mkdir()
    (tmp_path / "full" / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="not empty"):
        export(checkpoint, tmp_path / "full")
    with pytest.raises(InputError, match="the model itself"):
        export(checkpoint, checkpoint, overwrite=True)


def test_a_missing_extra_gives_its_install_command(lexbert, checkpoint, tmp_path, monkeypatch):
    monkeypatch.setattr("lexbert.errors.find_spec", lambda name: None)
    assert 'pip install ".[onnx]"' in lexbert("export", checkpoint, "--output", tmp_path / "onnx").err
    assert 'pip install ".[serve]"' in lexbert("serve", checkpoint).err
