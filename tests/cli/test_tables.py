"""A master table, its next versions, and the corrections over it, as the commands show them and as `tag` then tags."""

import json

import pytest
from tiny import EIGHT_SENTENCES, records, write_records

from lexbert import Entry, Lexicon, load
from lexbert.hub.publishing import files_to_upload
from lexbert.lexicon_files import HISTORY_FOLDER
from lexbert.onnx.export import export
from lexbert.train import train


@pytest.fixture
def edit(lexbert, checkpoint):
    def edit(command, *arguments, code=0):
        result = lexbert("lexicon", command, checkpoint, *arguments)
        assert result.code == code, result.err
        return result

    return edit


@pytest.fixture
def table(edit, tmp_path):
    """Load rows of `id,name,aliases`, separated by spaces."""

    def table(rows, *arguments, file="places.csv", code=0):
        (tmp_path / file).write_text("\n".join(["id,name,alias", *rows.split()]), "utf-8")
        return edit("add", "--from", f"LOC={tmp_path / file}", *arguments, code=code)

    return table


@pytest.fixture
def tagged(lexbert, checkpoint):
    """What `tag` adds to each entity that the planted model finds."""

    def tagged(text):
        entities = json.loads(lexbert("tag", checkpoint, stdin=text.encode()).out)["entities"]
        return [" ".join(str(e[key]) for key in ("word", "id", "name", "ids", "names") if key in e) for e in entities]

    return tagged


def stored(folder):
    return [(folder / name).read_bytes() for name in ("lexicon.txt", "lexicon.corrections.txt")]


def test_the_next_version_replaces_a_table_and_says_how(table, tagged, checkpoint):
    table("D1,青岛港,鲁 D2,济南,")
    before, trial = stored(checkpoint), table("D1,𠮷安镇, D3,济南,", "--dry-run")
    assert (stored(checkpoint), "dry run" in trial.err) == (before, True)
    assert (
        table("D1,𠮷安镇, D3,济南,").out.splitlines()
        == trial.out.splitlines()
        == [
            "Replaced the table places.csv",
            "Added 𠮷安镇 as LOC (curated, id D1, name 𠮷安镇)",
            "Removed 青岛港 as LOC (curated, id D1, name 青岛港)",
            "Removed 鲁 as LOC (curated, id D1, name 青岛港)",
            "Renamed D1 from 青岛港 to 𠮷安镇",
            "Re-coded 济南 from D2 to D3",
        ]
    )
    assert tagged("鲁，济南") == ["鲁", "济南 D3 济南"]
    assert table("D1,𠮷安镇, D3,济南,").out == "Replaced the table places.csv, with no change\n"


@pytest.mark.parametrize(
    ("row", "concept"),
    [("I50.9,济南,泉城", "I50.9 济南"), ("I50,济南市,", "I50 济南市"), ("X,济南市,泉城", "X 济南市")],
)
def test_an_alias_follows_its_concept(table, edit, tagged, row, concept):
    table("I50,济南,泉城")
    edit("add", "鲁", "LOC", "--id", "I50")
    assert "Updated your alias 鲁" in table(row).out
    assert tagged("鲁") == [f"鲁 {concept}"]


def test_an_alias_whose_concept_has_gone_is_reported_and_keeps_no_dead_code(table, edit, tagged):
    table("1,济南, 2,青岛,")
    edit("add", "鲁", "LOC", "--id", "1")
    assert "Your alias 鲁 has no id now, since 1 (济南) has gone" in table("1,青岛,").err  # its id is another's now
    assert tagged("鲁") == ["鲁 济南"]
    table("1,青岛, 7,济南,")
    assert tagged("鲁") == ["鲁 7 济南"]


@pytest.mark.parametrize("way", ["--restore", "by itself"])
def test_a_restored_word_follows_its_table_again(table, edit, tagged, way):
    table("1,济南,")
    edit("remove", "济南")
    table("1,济南,", "--restore") if way == "--restore" else edit("add", "济南", "LOC")
    assert "Re-coded 济南 from 1 to 2" in table("2,济南,").out
    assert tagged("济南") == ["济南 2 济南"]


def test_a_change_of_strength_or_of_id_on_the_page_changes_nothing_else():
    lexicon = Lexicon()
    lexicon.load_table(
        "t", [Entry("肺炎", "A", "curated", "J15", "肺炎"), Entry("肺病", "A", "curated", "J18", "肺病")]
    )
    [old] = lexicon.lookup("肺炎")
    lexicon.update([old._replace(strength="force")], remove=[old])
    lexicon.load_table(
        "t", [Entry("肺炎", "A", "curated", "J16", "肺炎"), Entry("肺病", "A", "curated", "J18", "肺病")]
    )
    [old] = lexicon.lookup("肺炎")
    assert old[2:5] == ("force", "J16", "肺炎")
    lexicon.update([old._replace(id="J18")], remove=[old])
    assert [entry[3:5] for entry in lexicon.lookup("肺炎")] == [("J18", "肺病")]


def test_an_alias_of_a_bare_name_takes_the_id_that_a_table_brings(table, edit, tagged):
    edit("add", "鲁", "LOC", "--name", "济南")
    table("R50,济南,")
    assert tagged("鲁，济南") == ["鲁 R50 济南", "济南 R50 济南"]


@pytest.mark.parametrize("way_back", [["undo"], ["remove", "--table", "wrong"]])
def test_a_wrong_table_can_be_taken_back(table, edit, tagged, way_back):
    table("B01,济南, B02,青岛, B03,鲁,")
    assert "other ids for 济南 (B01)" in table("SKU-1,济南,", file="wrong.csv").err
    assert [row["table"] for row in json.loads(edit("tables", "--json").out)] == ["lists", "places.csv", "wrong.csv"]
    edit(*way_back)
    assert tagged("济南") == ["济南 B01 济南"]
    assert "wrong" not in edit("tables").out


def test_a_new_version_under_another_name_is_a_question(table, edit, checkpoint):
    table("1,济南, 2,鲁, 3,青岛港,")
    before = stored(checkpoint)
    assert "new version of the table places.csv" in table("1,济南, 2,鲁,", file="places (2).csv", code=1).err
    assert stored(checkpoint) == before
    assert "Removed 青岛港" in table("1,济南, 2,鲁,", "--table", "places", file="places (2).csv").out


def test_a_bulk_table_stays_bulk_unless_a_flag_says_otherwise(table):
    table("1,济南,", "--bulk")
    assert "(bulk, id 2" in table("1,济南, 2,鲁,").out
    assert "济南 as LOC (curated" in table("1,济南, 2,鲁,", "--curated").out


def test_lifting_a_block_shows_what_was_under_it(table, edit, tagged):
    table("1,济南,")
    edit("add", "鲁", "LOC", "--id", "1", "--force")
    for word in ("济南", "鲁"):
        edit("add", word, "--block")
    assert tagged("鲁，济南") == []
    assert "Restored 鲁 as LOC (force, id 1, name 济南)" in edit("remove", "鲁").out
    edit("remove", "济南")
    assert tagged("鲁，济南") == ["鲁 1 济南", "济南 1 济南"]


@pytest.mark.parametrize(("typed", "meant"), [("M1O", "M10"), ("j18", "J18")])
def test_a_mistyped_id_is_pointed_out(table, edit, typed, meant):
    table("M10,济南, J18,青岛,")
    assert f"this is a new concept. If you meant {meant}," in edit("add", "鲁", "LOC", "--id", typed).err
    assert not edit("add", "青岛港", "LOC", "--id", meant).err


def test_an_id_has_one_name(table, edit, tagged):
    table("J18,济南,")
    assert "In a table, J18 is 济南" in edit("add", "鲁", "LOC", "--id", "J18", "--name", "山东").err
    for word, name in (("青岛", "旧名"), ("青岛港", "新名")):
        edit("add", word, "LOC", "--id", "own", "--name", name)
    assert tagged("鲁，青岛，青岛港") == ["鲁 J18 济南", "青岛 own 新名", "青岛港 own 新名"]


def test_undo_leaves_the_files_as_they_were_and_the_history_is_bounded(edit, checkpoint, monkeypatch):
    monkeypatch.setattr("lexbert.lexicon_files.MAX_UNDO_STEPS", 3)
    before = stored(checkpoint)
    for arguments in [["北京", "ORG", "--force"]] * 17 + [["咖啡", "DURG", "--new-type"]]:
        edit("add", *arguments)
        assert edit("undo").out.startswith(f"Undone: add {arguments[0]} as {arguments[1]}")
        assert stored(checkpoint) == before
    for word in "甲乙丙丁戊":
        edit("add", word, "LOC")
    assert [edit("undo").out[12] for _ in range(3)] == list("戊丁丙")
    assert "no change to undo" in edit("undo", code=1).err


def test_undo_keeps_a_line_that_was_written_by_hand_since(edit, checkpoint):
    edit("add", "甲", "LOC")
    with (checkpoint / "lexicon.corrections.txt").open("a", encoding="utf-8") as file:
        file.write("乙\tLOC\n")
    edit("undo")
    assert edit("list", "--strength=curated").out == "乙\tLOC\tcurated\n"


def test_a_correction_that_was_undone_leaves_the_next_export_too(edit, checkpoint, tmp_path):
    edit("add", "北京", "ORG", "--force")
    export(checkpoint, tmp_path / "fast")
    edit("undo")
    export(checkpoint, tmp_path / "fast", overwrite=True)
    assert "北京" not in load(tmp_path / "fast")[1].lexicon


def test_overwriting_keeps_corrections_but_no_table_and_no_trace_of_one(edit, checkpoint, encoder, tmp_path):
    (tmp_path / "patients.txt").write_text("张伟明\n", "utf-8")
    edit("add", "--from", f"PATIENT={tmp_path / 'patients.txt'}", "--new-type")
    edit("remove", "--table", "lists")
    edit("add", "北京", "ORG")
    train(records(EIGHT_SENTENCES), None, checkpoint, encoder=encoder(), epochs=1, overwrite=True)
    lexicon = load(checkpoint)[1].lexicon
    assert ([entry.word for entry in lexicon], lexicon.rule_types) == (["北京"], [])
    assert not list((checkpoint / HISTORY_FOLDER).rglob("*.jsonl"))


def test_an_edit_made_while_training_goes_on_is_in_the_new_model(checkpoint, tmp_path):
    def edit_once(progress):
        if (progress.stage, progress.done) == ("Training", 1):
            (tokenizer := load(checkpoint)[1]).lexicon.force("北京", "ORG")
            tokenizer.save_pretrained(checkpoint)

    options = {"start": checkpoint, "epochs": 1, "lexicon": [Entry("济南", "LOC")], "on_progress": edit_once}
    train(records(EIGHT_SENTENCES), None, tmp_path / "better", **options)
    assert {entry.word for entry in load(tmp_path / "better")[1].lexicon} == {"北京", "济南", "青岛", "天气"}


@pytest.mark.parametrize("concept_id", ["P1", ""])
def test_a_removed_name_is_in_no_pushed_file(table, edit, checkpoint, concept_id):
    table(f"{concept_id},张伟明,老张")
    edit("add", "小张", "LOC", "--name", "张伟明")
    edit("remove", "张伟明")
    files = files_to_upload(checkpoint)
    pushed = b"".join(file if isinstance(file, bytes) else file.read_bytes() for file in files.values())
    assert ("张伟明".encode() in pushed, "老张".encode() in pushed, "小张".encode() in pushed) == (False, True, True)
    assert not [name for name in files if name.startswith(".")]


def test_an_alias_of_two_names_has_both(checkpoint, tagged):
    (tokenizer := load(checkpoint)[1]).lexicon.add_list(Entry("鲁", "LOC", name=name) for name in ("山东", "鲁国"))
    tokenizer.save_pretrained(checkpoint)
    assert tagged("鲁") == ["鲁 ['山东', '鲁国']"]


def test_spellings_that_differ_in_case_each_have_their_own_id(table, tagged):
    table("1,Ca, 2,CA,", "--force")
    assert tagged("Ca，CA，ca") == ["Ca 1 Ca", "CA 2 CA", "ca ['1', '2']"]


def test_a_word_boundary_in_a_pattern_holds_beside_chinese():
    lexicon = Lexicon([Entry(r"\b[A-Z][12]\d{8}\b", pattern=True), Entry(r"[\b]x\\b", pattern=True)])
    assert [match[:2] for match in lexicon.find("证件号A100000002已登记 _A100000002 A100000002x")] == [(3, 13)]


def test_many_new_types_load_and_too_many_are_refused(edit, tmp_path):
    for count, code in ((1001, 1), (1000, 0)):
        (tmp_path / "many.csv").write_text("word,type\n" + "".join(f"词{n},T{n}\n" for n in range(count)), "utf-8")
        result = edit("add", "--from", tmp_path / "many.csv", "--new-type", code=code)
        assert ("the limit is 1,000" if code else "Added 1,000 entries") in result.out + result.err
    assert edit("list", "词999").out == "词999\tT999\tcurated\n"


def test_a_dry_run_shows_the_effect_on_texts_and_on_labels(table, tmp_path):
    table("1,济南,")
    gold = write_records(tmp_path / "gold.jsonl", [*EIGHT_SENTENCES[:3], ("鲁", [(0, 1, "LOC")])])
    trial = ["2,济南, 3,北京, 4,岛港, 5,去了青岛,", "--force", "--dry-run"]
    assert table(*trial, "--text", gold).out.partition("This changes ")[2].splitlines() == [
        "3 of the 4 texts.",
        "Entities gained: 1",
        "  [北京 LOC = 3], in text 3",
        "Entities cut: 1",
        "  [青岛港 LOC] → [岛港 LOC = 4], in text 2",
        "Entities extended: 1",
        "  [青岛 LOC] → [去了青岛 LOC = 5], in text 1",
        "Entities re-coded: 1",
        "  [济南 LOC = 1] → [济南 LOC = 2], in text 3",
    ]
    assert "It fixes 1 and breaks 2." in table(*trial, "--dev", gold).out
    assert "need --dry-run" in table("2,济南,", "--text", gold, code=1).err


def test_users_words_stay_text_in_a_terminal_and_in_a_spreadsheet(lexbert, edit, checkpoint):
    assert "\x1b" not in edit("add", "甲\x1b[2J", "LOC").out + edit("list").out + edit("undo").out
    edit("add", r"=\d\+青岛", "SUM", "--pattern", "--new-type")
    assert "\n'=1+青岛\t" in lexbert("lexicon", "suggest", checkpoint, stdin="=1+青岛".encode()).out


def test_an_alias_that_moves_does_not_merge_its_dropped_concept_into_another(edit, table, checkpoint):
    table("1,青岛, 2,即墨,墨城")
    edit("add", "即墨区", "LOC", "--id", "2")
    result = table("1,青岛,墨城")
    assert "Your alias 即墨区 has no id now" in result.err
    assert "Renamed" not in result.out


def test_a_reused_id_and_an_id_with_two_names_are_pointed_out(edit, table):
    table("1,青岛, 2,即墨,")
    edit("add", "岛城", "LOC", "--id", "1")
    assert "Check your alias 岛城: 1 was 青岛, and is now 烟台" in table("1,烟台, 2,即墨,").err
    assert "such as 1 (烟台 and 威海)" in table("1,烟台,芝罘 1,威海,刘公岛").err
    assert "such as 1 (济南 and 烟台)" in table("1,济南,", "--table", "other", file="other.csv").err


def test_a_further_id_is_no_new_code(table):
    table("1,青岛,")
    assert table("1,青岛, 2,青岛,").out.splitlines()[1:] == ["Added 青岛 as LOC (curated, id 2, name 青岛)"]


def test_an_id_and_a_name_of_two_concepts_are_refused_and_so_is_a_file_as_a_word(edit, table, tmp_path):
    table("1,青岛, 2,即墨,")
    assert "1 is 青岛, and 即墨 is 2" in edit("add", "墨城", "LOC", "--id", "1", "--name", "即墨", code=1).err
    assert "--from" in edit("add", tmp_path / "places.csv", "LOC", code=1).err
