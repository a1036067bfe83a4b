"""From a column of names, or from texts, to a coded file, by way of the table of names to confirm."""

import json

import openpyxl
import pytest
from operations import ALIASES, TABLE, UNSEEN

from lexbert import load
from lexbert.hub.publishing import files_to_upload
from lexbert.onnx.export import export
from lexbert.pipeline_lexbert import LexBertPipeline

WORD, RIGHT = UNSEEN[0].word, UNSEEN[0].id


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.csv").write_text("\n".join(["id,name", *(f"{e.id},{e.word}" for e in TABLE)]), "utf-8")
    rows = (f"{number:03},{entry.word}" for number, entry in enumerate([*UNSEEN, *ALIASES, TABLE[0], ALIASES[0]]))
    (tmp_path / "names.csv").write_text("\n".join(["id,text", *rows]), "gb18030")


def rows_of(file):
    header, *rows = openpyxl.load_workbook(file).worksheets[0].values
    return [dict(zip(header, row, strict=True)) for row in rows]


def answer(file, answers):
    """`answers` has a choice and an id for some of the words."""
    workbook = openpyxl.load_workbook(file)
    for word, _, _, choice, own, *_ in workbook.active.iter_rows(min_row=2):
        choice.value, own.value = answers.get(word.value, (None, None))
    workbook.save(file)


@pytest.fixture
def model(checkpoint):
    _, tokenizer = load(checkpoint)
    tokenizer.lexicon.load_table("operations", [*TABLE, *ALIASES])
    tokenizer.lexicon.force(WORD, "LOC")
    tokenizer.save_pretrained(checkpoint)
    return checkpoint


def test_a_dictionary_file_and_confirmed_names_code_the_rest(lexbert):
    first = lexbert("link", "table.csv", "names.csv", "--output", "coded.xlsx", "--suggest", "ask.xlsx")
    assert "50 more aliases" in first.err
    assert "Names in the dictionary: 1. Linked: 0. No id: 181." in first.err
    asked = rows_of("ask.xlsx")
    assert (asked[0]["word"], asked[0]["count"]) == (ALIASES[0].word, 2)
    assert not any(row["choice"] or row["id"] for row in asked)

    answer("ask.xlsx", {entry.word: (None, entry.id) for entry in ALIASES})
    assert "your answers" in lexbert("link", "table.csv", "names.csv", "--suggest", "ask.xlsx").err
    assert lexbert("link", "table.csv", "names.csv", "--aliases", "ask.xlsx", "--output", "coded.xlsx").code == 0
    row = rows_of("coded.xlsx")[0]
    assert (row["input_id"], row["text"], row["id"], row["link_score"] >= 0.9) == ("000", WORD, RIGHT, True)


def test_a_bad_line_is_kept_and_a_dictionary_is_never_overwritten(lexbert):
    result = lexbert("link", "table.csv", "--near", 0, stdin=f"{TABLE[0].word}\n\n{'长' * 1001}\n肝缝\n".encode())
    records = list(map(json.loads, result.out.splitlines()))
    assert records[:2] == [{"text": TABLE[0].word, "id": "00.0", "name": TABLE[0].word}, {"text": ""}]
    assert (result.code, records[2]["line"], records[3]) == (1, 3, {"text": "肝缝"})
    assert "Choose another name" in lexbert("link", "table.csv", "names.csv", "--output", "table.csv").err


def test_a_link_is_marked_in_every_output_and_in_the_counts(lexbert, model):
    assert "id" not in json.loads(lexbert("tag", model, stdin=WORD.encode()).out)["entities"][0]
    assert "≈" in lexbert("tag", model, "--link", "--color", stdin=WORD.encode()).out
    assert (model / "linker.json").exists()
    for name in ("tagged.xlsx", "tagged.csv", "tagged.jsonl", "tagged.parquet"):
        lexbert("tag", model, "--link", "--output", name, stdin=WORD.encode())
        lexbert("count", name, "--output", "counts.xlsx")
        [row] = rows_of("counts.xlsx")
        assert (row["id"], row["linked"], row["link_score"] >= 0.9) == (RIGHT, 1, True)
    assert rows_of("tagged.xlsx")[0]["LOC link_score"].startswith(f"{WORD} (")


def test_the_pipeline_an_export_and_an_upload_have_the_same_linker(lexbert, model, tmp_path):
    tagger, tokenizer = load(model)
    [entity] = LexBertPipeline(model=tagger, tokenizer=tokenizer, aggregation_strategy="simple")(WORD, link=True)
    export(model, tmp_path / "export")
    assert (tmp_path / "export" / "linker.json").read_bytes().strip() == files_to_upload(model)["linker.json"]
    record = json.loads(lexbert("link", "export", stdin=WORD.encode()).out)
    assert (record["id"], record["link_score"]) == (RIGHT, entity["link_score"])


def test_answers_come_back_as_corrections_that_can_be_corrected_and_undone(lexbert, checkpoint):
    def ids():
        found = json.loads(lexbert("tag", checkpoint, "--near", 3, stdin="青岛港".encode()).out)["entities"][0]
        return found.get("id") or [near["id"] for near in found.get("near", ())]

    def give(*cells):
        answer("ask.xlsx", {"青岛港": cells})
        return lexbert("lexicon", "add", checkpoint, "--from", "ask.xlsx")

    for word, own in (("青岛港区", "007"), ("济南市", "008")):
        lexbert("lexicon", "add", checkpoint, word, "LOC", "--id", own)
    lexbert("lexicon", "suggest", checkpoint, "--output", "ask.xlsx", "--min-score", 0, stdin="船到青岛港".encode())
    assert rows_of("ask.xlsx")[0]["example"] == "船到青岛港"
    assert "no row has an answer" in give(None, None).err
    assert "ask.xlsx:2: the choice '3'" in give(3, None).err
    assert "ask.xlsx:2: no LOC has the id or the name '009'" in give(None, "009").err
    for cells, expected in (((1, None), "007"), ((None, "济南市"), "008"), ((0, None), [])):
        assert give(*cells).code == 0
        assert ids() == expected
    lexbert("lexicon", "undo", checkpoint)
    assert ids() == "008"


def test_a_guess_is_rejected_by_its_id(lexbert, model):
    assert "no LOC has the id 1" in lexbert("lexicon", "reject", model, WORD, "LOC", "--id", "1").err
    assert lexbert("lexicon", "reject", model, WORD, "LOC", "--id", RIGHT).out.startswith(f"Rejected {WORD} as ")
    assert RIGHT not in lexbert("link", model, stdin=WORD.encode()).out
    assert lexbert("lexicon", "undo", model).out.startswith(f"Undone: reject {WORD} as ")


def test_an_id_that_excel_may_have_changed_or_that_contradicts_the_choice_is_refused(lexbert, tmp_path):
    def result(*cells):
        answer("ask.xlsx", {"胆囊摘除": cells})
        return lexbert("link", "table.csv", "--aliases", "ask.xlsx", stdin="胆囊摘除".encode())

    (tmp_path / "table.csv").write_text("id,name\n51.2,胆囊切除\n51.2000,阑尾切除\n", "utf-8")
    lexbert("link", "table.csv", "--suggest", "ask.xlsx", stdin="胆囊摘除".encode())
    assert openpyxl.load_workbook("ask.xlsx").active.column_dimensions["D"].number_format == "@"
    assert "could be 51.2 or 51.2000" in result(None, 51.2).err
    assert "a choice and another id" in result(1, "51.2000").err
    assert json.loads(result(None, "51.2").out)["name"] == "胆囊切除"
