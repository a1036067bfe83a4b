import json
import shutil
import subprocess
import sys

import pytest
from tiny import records, spans, write_records

GOLD = [("他去了青岛", [(3, 5, "LOC")]), ("从济南回北京", [(1, 3, "LOC"), (4, 6, "LOC")]), ("青岛港", [(0, 3, "LOC")])]


def parse(output):
    return [json.loads(line) for line in output.splitlines()]


@pytest.fixture
def found(lexbert, checkpoint):
    def found(text, *options):
        [record] = parse(lexbert("tag", checkpoint, *options, stdin=text.encode()).out)
        return [(entity["word"], entity["entity_group"]) for entity in record["entities"]]

    return found


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_tag_gives_one_record_a_line(lexbert, checkpoint, encoding):
    tagged = parse(lexbert("tag", checkpoint, stdin="他去了青岛\r\n\r\n 好\u2028济南".encode(encoding)).out)
    assert [(record["text"], spans(record["entities"])) for record in tagged] == [
        ("他去了青岛", [(3, 5, "LOC")]),
        ("", []),
        (" 好\u2028济南", [(3, 5, "LOC")]),
    ]
    assert list(tagged[0]["entities"][0]) == ["start", "end", "entity_group", "word", "score"]


def test_the_output_of_tag_is_labelled_data(lexbert, checkpoint, tmp_path):
    (tmp_path / "texts.txt").write_text("他去了青岛\n", "utf-8")
    assert lexbert("tag", checkpoint, tmp_path / "texts.txt", "--explain", "--output", tmp_path / "out.jsonl").out == ""
    assert parse(lexbert("convert", tmp_path / "out.jsonl").out) == records(GOLD[:1])


def test_evaluate(lexbert, checkpoint, tmp_path):
    gold = write_records(tmp_path / "gold.jsonl", GOLD)
    lexbert("lexicon", "add", checkpoint, "北京", "LOC", "--force")
    scores = json.loads(lexbert("evaluate", checkpoint, gold, "--json", "--no-lexicon").out)
    assert (scores["precision"], scores["recall"], scores["errors"]["unidentified"]) == (1, 0.75, 1)
    scores = json.loads(lexbert("evaluate", checkpoint, gold, "--json", "--lexicon-report").out)
    assert scores["f1"] == scores["macro_f1"] == 1
    assert scores["lexicon"] == {
        "names_inside": 2,
        "recall_inside": 1,
        "names_outside": 2,
        "recall_outside": 1,
        "f1_off": 6 / 7,
    }
    assert "F1 with the lexicon off: 0.8571" in lexbert("evaluate", checkpoint, gold, "--lexicon-report").out


def test_evaluate_ignores_the_case_of_types_and_names_those_it_lacks(lexbert, checkpoint, tmp_path):
    gold = write_records(tmp_path / "gold.jsonl", [("去青岛", [(0, 1, "VERB"), (1, 3, "loc")])])
    result = lexbert("evaluate", checkpoint, gold, "--json")
    assert json.loads(result.out)["per_type"]["LOC"]["f1"] == 1
    assert "does not tag VERB" in result.err
    assert "(places)" in lexbert("evaluate", checkpoint, gold, "--group", "places=loc, ORG").out


def test_edits_count_at_once_and_are_readable(lexbert, checkpoint, found):
    assert lexbert("lexicon", "add", checkpoint, "北京", "org", "--force").out == "Added 北京 as ORG (force)\n"
    lexbert("lexicon", "add", checkpoint, "济南", "--block")
    lexbert("lexicon", "add", checkpoint, "上海", "LOC")
    assert found("从济南回北京") == [("北京", "ORG")]
    assert lexbert("lexicon", "list", checkpoint, "--type", "loc").out.splitlines() == [
        "上海\tLOC\tcurated",
        "济南\tLOC\tblock",
        "青岛\tLOC\tbulk",
    ]
    assert lexbert("lexicon", "list", checkpoint, "北").out in (checkpoint / "lexicon.corrections.txt").read_text(
        "utf-8"
    )
    lexbert("lexicon", "remove", checkpoint, "济南")
    lexbert("lexicon", "remove", checkpoint, "北京", "ORG")
    assert found("从济南回北京") == [("济南", "LOC")]


def test_a_listing_can_be_added_to_another_model_or_used_for_one_run(lexbert, checkpoint, found, tmp_path):
    lexbert("lexicon", "add", checkpoint, "北京", "ORG", "--force")
    listing = lexbert("lexicon", "list", checkpoint).out
    (tmp_path / "all.tsv").write_text(listing, "utf-8")
    lexbert("lexicon", "remove", checkpoint, "--from", tmp_path / "all.tsv")
    assert found("北京", "--lexicon", tmp_path / "all.tsv") == [("北京", "ORG")]
    assert found("北京") == []
    assert (
        "pass --restore" in lexbert("lexicon", "add", checkpoint, "--from", tmp_path / "all.tsv", "--table=all.tsv").err
    )
    lexbert("lexicon", "add", checkpoint, "--from", tmp_path / "all.tsv", "--restore")
    assert lexbert("lexicon", "list", checkpoint).out == listing


def test_a_refreshed_list_keeps_the_corrections(lexbert, checkpoint, tmp_path):
    lexbert("lexicon", "add", checkpoint, "济南", "LOC", "--block")
    (tmp_path / "cities.txt").write_text("济南\n北京\n", "utf-8")
    added = lexbert("lexicon", "add", checkpoint, "--from", f"LOC={tmp_path / 'cities.txt'}")
    assert (added.out, "overrules 济南" in added.err) == ("Added 北京 as LOC (curated)\n", True)
    assert lexbert("lexicon", "list", checkpoint, "济").out == "济南\tLOC\tblock\n"


def test_editors_in_separate_processes_lose_nothing(lexbert, checkpoint):
    command = [sys.executable, "-m", "lexbert", "lexicon", "add", checkpoint]
    editors = [subprocess.Popen([*command, f"词{number}", "LOC"], stdout=subprocess.DEVNULL) for number in range(6)]
    assert [editor.wait() for editor in editors] == [0] * 6
    assert len(lexbert("lexicon", "list", checkpoint, "词").out.splitlines()) == 6


def test_stats(lexbert, checkpoint, tmp_path):
    gold = write_records(tmp_path / "gold.jsonl", GOLD)
    lexbert("lexicon", "add", checkpoint, "去了", "ORG", "--bulk")
    report = json.loads(lexbert("lexicon", "stats", checkpoint, gold, "--json").out)
    assert report["entries"]["ORG"] == {"bulk": 1, "curated": 0, "force": 0, "block": 0}
    assert report["coverage"] == {"LOC": {"entities": 4, "coverage": 0.25}}
    assert report["precision"] == {"LOC": {"matches": 2, "precision": 0.5}, "ORG": {"matches": 1, "precision": 0}}
    assert report["misleading"] == [{"word": "去了", "type": "ORG", "strength": "bulk", "wrong": 1, "right": 0}]
    assert "去了" in lexbert("lexicon", "stats", checkpoint, gold).out


def test_suggestions_are_new_names_that_add_can_read(lexbert, checkpoint, tmp_path):
    texts = "青岛\nQRX科技\n济南\n去济南\n".encode()
    suggested = lexbert("lexicon", "suggest", checkpoint, "--min-score", 0.3, stdin=texts).out
    assert [line.split("\t")[:3] for line in suggested.splitlines()[1:]] == [
        ["济南", "LOC", "2"],
        ["QRX科技", "ORG", "1"],
    ]
    assert lexbert("lexicon", "suggest", checkpoint, "--min-score", 1, stdin=texts).out.count("\n") == 1
    (tmp_path / "new.tsv").write_text(suggested, "utf-8")
    added = lexbert("lexicon", "add", checkpoint, "--from", tmp_path / "new.tsv").out
    assert added == "Added 济南 as LOC (curated)\nAdded QRX科技 as ORG (curated)\n"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("tag nowhere", "nowhere: there is no such model folder"),
        ("tag .", "not a whole lexbert model"),
        ("tag model missing.txt", "missing.txt: there is no such file"),
        ("tag model words.tsv --output words.tsv", "this is the input file"),
        ("convert words.tsv --output no/such.jsonl", "cannot write here"),
        ("evaluate model good.jsonl --group places=CITY", "types among: LOC, ORG"),
        ("evaluate model bad.jsonl", "bad.jsonl:1: "),
        ("lexicon add model 北京 CITY", "Use one of: LOC, ORG, WORD"),
        ("lexicon add model --from words.tsv", "words.tsv:2: "),
        ("lexicon add model 北京 LOC --force --block", "only one"),
        ("lexicon add model", "either a WORD"),
        ("lexicon add someone/model 北京 LOC", "hf download"),
        ("lexicon remove model 北京", "does not have '北京'"),
        ("train --train bad.jsonl --dev bad.jsonl --output model", "not empty"),
    ],
)
def test_bad_input_gets_a_message_and_changes_nothing(lexbert, checkpoint, monkeypatch, tmp_path, command, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "words.tsv").write_text("北京\tLOC\n上海\tCITY\n", "utf-8")
    write_records(tmp_path / "good.jsonl", GOLD)
    wrong = {"text": "青岛", "entities": [{"start": 0, "end": 2, "entity_group": "LOC", "word": "济南"}]}
    (tmp_path / "bad.jsonl").write_text(json.dumps(wrong))
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    result = lexbert(*command.split())
    assert (result.code, result.out) == (1, "")
    assert message in result.err
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "tokenizer.json", "tokenizer_config.json"])
def test_a_damaged_model_gets_a_message(lexbert, checkpoint, name):
    (checkpoint / name).write_bytes((checkpoint / name).read_bytes()[:100])
    assert "cannot load this model" in lexbert("tag", checkpoint, stdin=b"text").err


def test_help_and_edits_do_not_import_torch():
    code = (
        "import sys, lexbert.cli, lexbert.dictionaries.curation, lexbert.corpora.splits; exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_edit_says_what_it_replaced_and_when_a_word_claims_no_id(lexbert, checkpoint):
    lexbert("lexicon", "add", checkpoint, "苹果", "LOC", "--force")
    result = lexbert("lexicon", "add", checkpoint, "苹果", "ORG", "--force", "--id", "007")
    assert result.out == "Added 苹果 as ORG (force, id 007)\n"
    assert result.err == "This replaces 苹果 as LOC (force).\nNo entry had the id 007, so this is a new concept.\n"
    assert "ids 007, 008" in lexbert("lexicon", "add", checkpoint, "苹果", "ORG", "--force", "--id", "008").err


def test_an_edit_points_out_a_standard_name_or_a_type_that_the_lexicon_lacks(lexbert, checkpoint, tmp_path):
    assert "no word 青鸟" in lexbert("lexicon", "add", checkpoint, "岛城", "LOC", "--name", "青鸟").err
    assert not lexbert("lexicon", "add", checkpoint, "琴岛", "LOC", "--name", "青岛").err
    (tmp_path / "food.txt").write_text("咖啡\n", "utf-8")
    assert "--new-type" in lexbert("lexicon", "add", checkpoint, "--from", f"FOOD={tmp_path / 'food.txt'}").err


def test_a_listing_with_ids_and_patterns_reads_back(lexbert, checkpoint, tmp_path):
    other = shutil.copytree(checkpoint, tmp_path / "other")
    lexbert("lexicon", "add", checkpoint, "CT", "ORG", "--id", "007", "--name", "C T", "--match-case")
    lexbert("lexicon", "add", checkpoint, r"\d+ mg", "ORG", "--pattern", "--block")
    (tmp_path / "all.tsv").write_text(listing := lexbert("lexicon", "list", checkpoint).out, "utf-8")
    lexbert("lexicon", "add", other, "--from", tmp_path / "all.tsv", "--table=lists")
    assert lexbert("lexicon", "list", other).out == listing
    assert "pass --pattern" in lexbert("lexicon", "remove", other, r"\d+ mg").err
    assert lexbert("lexicon", "remove", other, r"\d+ mg", "--pattern").code == 0


def test_a_suggested_alias_gets_its_id_only_if_asked(lexbert, checkpoint, tmp_path):
    (tmp_path / "cities.csv").write_text("code,city,also,size\n0532,青岛市,胶澳,9\n", "utf-8")
    columns = ["--columns", "word=city,alias=also"]
    assert (
        "Not used: 'size'"
        in lexbert("lexicon", "add", checkpoint, "--from", f"LOC={tmp_path}/cities.csv", *columns).err
    )
    suggested = lexbert("lexicon", "suggest", checkpoint, "--min-score", 0, stdin="青岛港".encode()).out
    assert suggested.splitlines()[1].split("\t")[4:6] == ["青岛市", "0532"]
    (tmp_path / "new.tsv").write_text(suggested, "utf-8")
    for columns, entry_id in (([], None), (["--columns", "name=near_name,id=near_id"], "0532")):
        lexbert("lexicon", "add", checkpoint, "--from", tmp_path / "new.tsv", *columns)
        assert json.loads(lexbert("tag", checkpoint, stdin="青岛港".encode()).out)["entities"][0].get("id") == entry_id


def test_an_output_that_is_open_in_excel_is_refused_before_the_job(lexbert, tmp_path, monkeypatch):
    def as_on_windows(*_):
        raise PermissionError(13, "Permission denied")

    (tmp_path / "tagged.xlsx").touch()
    with monkeypatch.context() as patch:
        patch.setattr("pathlib.Path.open", as_on_windows)
        result = lexbert("tag", "no-model", "--output", tmp_path / "tagged.xlsx")
    assert "tagged.xlsx: this file is open in another program" in result.err
