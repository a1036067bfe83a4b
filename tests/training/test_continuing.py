import shutil

import pytest
from tiny import EIGHT_SENTENCES, records, save_encoder, spans

from lexbert import Entry, load, tag
from lexbert.errors import InputError
from lexbert.train import train

TEXTS, GOLD = map(list, zip(*EIGHT_SENTENCES, strict=True))
DRUGS = records([(TEXTS[0], []), ("天气很好，血脂", [(5, 7, "DRUG")])])
LONG = {"epochs": 60, "lr": 1e-3, "head_lr": 2e-2}


@pytest.fixture(scope="module")
def trained(encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    options = {"encoder": encoder(), "lexicon": [Entry("天气")], "epochs": 80, "lr": 3e-3, "effort": "low"}
    train(records(EIGHT_SENTENCES), output=folder, **options)
    return folder


def test_a_new_type_is_learned_and_the_old_ones_and_the_corrections_stay(trained, lexbert, tmp_path):
    start = shutil.copytree(trained, tmp_path / "start")
    assert lexbert("lexicon", "add", start, "南海", "LOC", "--force", "--id", "007").code == 0
    assert lexbert("lexicon", "add", start, "咖啡", "FOOD", "--new-type").code == 0
    record = train(DRUGS, output=tmp_path / "next", start=start, lexicon=[Entry("他汀", "drug")], **LONG)
    assert record["dev"] is None
    model, tokenizer = load(tmp_path / "next")
    assert model.config.scheme.types == ["LOC", "ORG", "DRUG"]
    assert list(map(spans, tag(model, tokenizer, TEXTS[:1]))) == GOLD[:1]
    assert (5, 7, "DRUG") in spans(tag(model, tokenizer, [DRUGS[1]["text"]])[0])
    assert [(e["entity_group"], e.get("id")) for e in tag(model, tokenizer, ["南海咖啡"])[0]] == [
        ("LOC", "007"),
        ("FOOD", None),
    ]
    assert {entry.word for entry in tokenizer.lexicon} == {"天气", "南海", "咖啡", "他汀"}
    assert "南海" in (tmp_path / "next" / "lexicon.corrections.txt").read_text()


def test_one_corrected_sentence_overturns_a_confident_answer(trained, tmp_path):
    train(records([(TEXTS[0], [(3, 5, "ORG")])]), output=tmp_path / "next", start=trained, epochs=40, lr=1e-3)
    assert spans(tag(*load(tmp_path / "next"), TEXTS[:1])[0]) == [(3, 5, "ORG")]


def test_raw_text_and_a_list_add_a_type(trained, tmp_path):
    options = {"text": [row["text"] for row in DRUGS], "lexicon": [Entry("血脂", "DRUG")], **LONG, "epochs": 20}
    train(output=tmp_path / "next", start=trained, **options)
    model, tokenizer = load(tmp_path / "next")
    tokenizer.lexicon.clear()
    assert (5, 7, "DRUG") in spans(tag(model, tokenizer, [DRUGS[1]["text"]])[0])
    assert spans(tag(model, tokenizer, TEXTS[:1])[0]) == GOLD[0]


def test_a_stock_tagger_goes_on_learning_and_keeps_its_credit(tmp_path):
    stock = save_encoder("bert", tmp_path / "stock", ["O", "B-PER", "I-PER"])
    rows = records([("Anna lives in Paris", [(0, 4, "PER"), (14, 19, "LOC")]), ("Blue Fern in 2024", [(0, 9, "PER")])])
    train(rows, output=tmp_path / "first", start=stock, epochs=150, lr=3e-3, head_lr=2e-2)
    assert spans(tag(*load(tmp_path / "first"), [rows[0]["text"]])[0]) == [(0, 4, "PER"), (14, 19, "LOC")]
    assert train(rows, output=tmp_path / "second", start=tmp_path / "first", epochs=1)["started_from"] == {
        "source": "stock"
    }


def test_options_that_do_not_go_with_a_trained_model(trained, tmp_path):
    for options, reason in (
        ({"encoder": trained}, "pass --from"),
        ({"start": trained, "layers": 1, "marking": "v1"}, "Leave out --marking, --layers"),
        ({"start": trained, "architecture": "boundary"}, "for Lex-BERT"),
        ({"start": trained, "output": trained, "overwrite": True}, "the model itself"),
    ):
        with pytest.raises(InputError, match=reason):
            train(DRUGS, **{"output": tmp_path / "next"} | options)
