import json

import numpy as np
import pytest
import torch
from huggingface_hub import ModelCard
from tiny import records, run_card, save_encoder, spans
from transformers import AutoModelForTokenClassification, AutoTokenizer, pipeline

from lexbert import Entry, load, tag
from lexbert.errors import InputError
from lexbert.hub.stock_tagger import TEMPERATURE, from_stock
from lexbert.importing import import_tagger
from lexbert.onnx.export import export

BIO = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
TEXT = "Anna lives in Paris 2024 青岛 Blue Fern"


@pytest.fixture
def stock(tmp_path):
    return lambda labels=BIO, model_type="bert": save_encoder(model_type, tmp_path / "stock", labels)


def found_with(model, tokenizer, text, labels):
    """Decode as if the source had given each token the label that `labels` has for it."""
    tokens = tokenizer.read([text])
    states = np.array(model.config.scheme.labels)[model.config.scheme.label_of_state]
    scores = 7.0 * (states == np.array(labels.split())[:, None])
    return [(text[start:end], name) for start, end, name, _ in model.decode(tokens, scores)[0]]


@pytest.mark.parametrize("model_type", ["bert", "distilbert", "roberta", "xlm-roberta", "modernbert", "deberta-v2"])
def test_the_scores_and_the_tokens_are_those_of_the_source(stock, model_type):
    folder = stock(model_type=model_type)
    model, tokenizer = from_stock(folder)
    inputs = AutoTokenizer.from_pretrained(folder, add_prefix_space=True)(TEXT, return_tensors="pt")
    with torch.no_grad():
        wanted = AutoModelForTokenClassification.from_pretrained(folder)(inputs["input_ids"]).logits[0, 1:-1]
    tokens = tokenizer.read([TEXT])
    assert tokens.ids.tolist() == inputs["input_ids"][0, 1:-1].tolist()
    np.testing.assert_allclose(model.score_tokens(tokens), wanted[:, [0, 1, 2, 2, 1, 3, 4, 4, 3]], atol=1e-4)


@pytest.mark.parametrize(
    ("labels", "rows"),
    [
        (["B-X", "I-X", "E-X", "S-X", "O"], [4, 0, 1, 2, 3]),
        (["O", "B-X", "I-X", "L-X", "U-X"], [0, 1, 2, 3, 4]),
        (["[PAD]", "O", "B_X", "M_X", "E_X", "S_X"], [1, 2, 3, 4, 5]),
        (["O", "I-X"], [0, 1, 1, 1, 1]),
        (["O", "X"], [0, 1, 1, 1, 1]),
    ],
)
def test_each_state_is_scored_by_its_label_in_the_source(stock, labels, rows):
    model, _ = from_stock(folder := stock(labels))
    assert model.config.scheme.labels == ["O", "B-X", "I-X"]
    assert model.classifier.weight.equal(
        AutoModelForTokenClassification.from_pretrained(folder).classifier.weight[rows]
    )


def test_under_io_labels_neighbours_of_a_type_are_one_entity(stock):
    model, tokenizer = from_stock(stock(["O", "I-X"]))
    tokens = tokenizer.read(["Blue Fern in Paris"])
    scores = 9.0 * (np.array([1, 1, 0, 1])[:, None] == (np.arange(5) > 0))
    assert [span[:2] for span in model.decode(tokens, scores)[0]] == [(0, 9), (13, 18)]


def test_a_word_takes_the_label_of_its_first_piece_and_all_strengths_count(stock):
    model, tokenizer = from_stock(stock())
    text, labels = "Anna in Paris Blue", "B-PER B-LOC O B-LOC O"
    assert found_with(model, tokenizer, text, labels) == [("Anna", "PER"), ("Paris", "LOC")]
    tokenizer.lexicon.add("Blue", "LOC", "bulk")
    tokenizer.lexicon.block("Paris", "LOC")
    assert found_with(model, tokenizer, text, labels) == [("Anna", "PER")]
    tokenizer.lexicon.add("Blue", "LOC")
    tokenizer.lexicon.force("Anna", "LOC")
    assert found_with(model, tokenizer, text, labels) == [("Anna", "LOC"), ("Blue", "LOC")]


def test_an_import_is_an_ordinary_model(stock, lexbert, tmp_path):
    (stock() / "README.md").write_text("---\nlicense: mit\n---\n")
    (tmp_path / "places.csv").write_text("name,id\nBlue Fern,007\n")
    folder = tmp_path / "model"
    done = lexbert("import", tmp_path / "stock", "--output", folder, "--lexicon", f"loc={tmp_path / 'places.csv'}")
    assert (done.code, done.out) == (0, ""), done.err
    assert lexbert("lexicon", "add", folder, "Blue Fern", "LOC", "--force").code == 0
    long_text = " ".join([TEXT] * 200)
    entities = tag(*load(folder), [long_text])[0]
    assert [entity["word"] for entity in entities if entity.get("id") == "007"] == ["Blue Fern"] * 200

    ner = pipeline("ner", model=str(folder), trust_remote_code=True, aggregation_strategy="simple")
    export(folder, tmp_path / "export")
    assert spans(ner(TEXT)) == spans(tag(*load(tmp_path / "export"), [TEXT])[0]) == spans(tag(*load(folder), [TEXT])[0])
    card = ModelCard.load(folder / "README.md")
    assert card.data.license == "mit"
    assert "Its weights are those of `stock`" in card.text
    assert str(tmp_path) not in card.content + (folder / "config.json").read_text()
    assert "ner" in run_card(folder)


def test_dev_calibrates_it(stock, tmp_path):
    dev = records([("Anna in Paris", [(0, 4, "PER"), (8, 13, "LOC")])] * 30)
    record = import_tagger(stock(), tmp_path / "model", lexicon=[Entry("Paris", "LOC", "curated")], dev=dev)
    assert load(tmp_path / "model")[0].config.temperature != TEMPERATURE
    assert record["dev"]["per_type"]["LOC"]["recall"] == 1


def test_what_cannot_be_imported_is_refused_and_no_code_of_its_own_runs(stock, encoder, checkpoint, tmp_path):
    def refused(source, reason):
        with pytest.raises(InputError, match=reason):
            import_tagger(source, tmp_path / "out")
        assert not (tmp_path / "out").exists()

    refused(checkpoint, "lexbert model already")
    refused(encoder(), "no trained tagging head")
    refused(stock(["LABEL_0", "LABEL_1"]), "not tags")
    config = json.loads((stock() / "config.json").read_text())
    (tmp_path / "stock" / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    for change, reason in (
        ({"auto_map": {"AutoModelForTokenClassification": "own.Model"}}, "code of its own"),
        ({"model_type": "gpt2"}, "gpt2 encoders are not supported"),
    ):
        (tmp_path / "stock" / "config.json").write_text(json.dumps(config | change))
        refused(tmp_path / "stock", reason)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("text", "labels", "expected"),
    [
        ("3. Ann", "O B-PER B-PER", ["Ann"]),
        ("J. Ann in", "B-PER B-PER I-PER O", ["J. Ann"]),
        ("in Ann-Blue Fern-Ann", "O B-PER O B-PER I-PER O O", ["Ann-Blue Fern-Ann"]),
        ("Ann J.", "B-PER I-PER O", ["Ann J"]),
        ("in U.S.", "O B-LOC O B-PER O", ["U.S."]),
        ("Ann's Paris.", "B-PER O O B-LOC O", ["Ann", "Paris"]),
    ],
)
def test_a_name_is_whole_whatever_the_source_says_of_a_word_s_later_pieces(stock, text, labels, expected):
    model, tokenizer = from_stock(stock())
    tokenizer.is_spaced = True  # half of the tiny vocabulary is Chinese
    tokenizer.follow(model.config)
    assert [word for word, _ in found_with(model, tokenizer, text, labels)] == expected


def test_an_entry_holds_inside_a_word_piece(stock):
    model, tokenizer = from_stock(stock(model_type="xlm-roberta"))
    tokenizer.lexicon.force("岛", "LOC", id="7")
    [found] = tag(model, tokenizer, ["在青岛"])
    assert [(e["start"], e["word"], e["id"]) for e in found if e["end"] == 3] == [(2, "岛", "7")]
    assert tokenizer.convert_ids_to_tokens(tokenizer("在青岛")["input_ids"])[-3:-1] == ["青", "岛"]


def test_a_block_does_not_hit_the_word_piece_around_it(stock):
    model, tokenizer = from_stock(stock(model_type="xlm-roberta"))
    tokenizer.lexicon.block("岛", "LOC")
    assert found_with(model, tokenizer, "在青岛", "O O B-LOC") == [("青岛", "LOC")]
