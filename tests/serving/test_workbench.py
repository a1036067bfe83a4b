"""Collections, reviews and previews, through the HTTP API. Time limits here only end a test that hangs."""

import copy
import io
import json
import re
import sqlite3
import threading
from contextlib import closing

import openpyxl
import pytest
from clients import PATIENCE, TEXTS, serving, workbook
from hypothesis import given
from hypothesis import strategies as st
from tiny import not_on_windows, spans

from lexbert import Entry, Lexicon
from lexbert.corpora.splits import read_examples
from lexbert.errors import InputError
from lexbert.serving import batcher, create_app, previews, uploads
from lexbert.text import key_of

BEIJING = {"word": "北京", "type": "LOC", "strength": "force"}


@pytest.fixture
def read(monkeypatch):
    """The texts that the model has read."""
    texts, tag = [], batcher.tag
    monkeypatch.setattr(batcher, "tag", lambda *args: [texts.extend(args[2]), tag(*args)][1])
    return texts


def test_rows_are_paged_searched_and_filtered(client):
    assert client.numbers() == [1, 2, 4, 5, 6]
    assert client.numbers(offset=1, limit=2) == [2, 4]
    assert client.ok("GET", "/collections/1/rows", offset=9) == {"total": 5, "rows": []}
    assert client.numbers(search="青島") == [1, 6]
    assert client.numbers(search="ｑｒｘ") == client.numbers(type="ORG") == [4]
    assert (client.numbers(word="青岛"), client.numbers(word="qrx科技")) == ([1], [4])
    assert client.numbers(search="%") == client.numbers(search="' OR 1 --") == []
    client.review("他去了", [(3, 5, "LOC")])
    assert (client.numbers(reviewed=True), client.numbers(reviewed=False, type="LOC")) == ([1], [2, 6])
    assert client.numbers(below=1) == [2, 4, 6]


def test_the_least_certain_rows_come_first_and_reviewed_ones_last(client):
    client.ok("POST", "/lexicon", {"word": "济南", "type": "LOC", "strength": "force"})
    client.review("他去了", [])
    *unreviewed, last = client.rows(order="doubt")
    doubts = [round(sum(1 - entity["score"] for entity in row["entities"]), 4) for row in unreviewed]
    assert (last["number"], doubts, doubts[0] > doubts[-1]) == (1, sorted(doubts, reverse=True), True)


def test_a_count_leads_to_its_rows(client):
    names = [{"word": word, "type": "LOC", "id": "007", "name": "青岛市"} for word in ("青岛", "青岛港")]
    client.ok("POST", "/lexicon", names)
    client.settled()
    first, *others = client.ok("GET", "/collections/1/counts")["counts"]
    assert (first["id"], first["name"], first["mentions"], len(others)) == ("007", "青岛市", 2, 2)
    assert [client.numbers(group=count["group"]) for count in (first, *others)] == [[1, 6], [2], [4]]
    assert client.ok("GET", "/collections/1/counts", search="007") == {"total": 1, "counts": [first]}


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx"])
def test_a_download_is_what_tag_writes(client, checkpoint, lexbert, tmp_path, suffix):
    rows = [["Visits"], ["code", "note", "@sum"], *([f"00{n}", text, "+1好"] for n, text in enumerate(TEXTS))]
    (tmp_path / "visits.xlsx").write_bytes(data := workbook(other=[["a", "b"], [1, 2]], visits=rows))
    described = client.upload("/columns", data, "visits.xlsx", sheet="visits").json()
    assert (described["sheets"], described["rows"][described["header"]]) == (["other", "visits"], rows[1])
    client.upload("/collections", data, "visits.xlsx", sheet="visits", field="note")
    client.settled()
    output = tmp_path / f"out.{suffix}"
    lexbert("tag", checkpoint, f"{tmp_path}/visits.xlsx#visits", "--field=note", "--output", output)
    both = client.get("/collections/2/download", params={"format": suffix}).content, output.read_bytes()
    if suffix == "xlsx":
        both = [[list(sheet.values) for sheet in openpyxl.load_workbook(io.BytesIO(file))] for file in both]
    assert both[0] == both[1]


def test_an_edit_by_any_program_retags_only_the_rows_with_its_word(client, read, checkpoint, lexbert):
    client.ok("POST", "/lexicon", BEIJING)
    assert (client.found("北京天气"), sorted(read)) == ([(0, 2, "LOC")], ["从济南回北京", "北京天气很好"])
    read.clear()
    lexbert("lexicon", "add", checkpoint, "QRX科技", "ORG", "--block")
    assert ((2, 7, "ORG") in client.found("上班"), read) == (False, ["他在QRX科技上班"])
    read.clear()
    client.ok("POST", "/lexicon", {"word": "上[班学]", "type": "ACT", "pattern": True, "new_type": True})
    assert (client.found("上班")[-1], read) == ((7, 9, "ACT"), ["他在QRX科技上班"])


WORDS = st.text("aAＡ青島岛 \n\u200b1é", min_size=1, max_size=3).filter(key_of)


@given(st.lists(WORDS, max_size=3), WORDS, st.sampled_from(["add", "block", "remove"]), st.lists(WORDS, max_size=3))
def test_a_text_that_an_edit_affects_has_one_of_the_differing_keys(words, word, action, around):
    after = copy.copy(before := Lexicon([Entry(each, "LOC") for each in words]))
    getattr(after, action)(word, "LOC")
    for text in [word, "好".join([*around, word]), "".join([*around, word, *around])]:
        if before.fingerprints([text]) != after.fingerprints([text]):
            assert any(key in key_of(text) for key in after.differing_keys(before))


def test_a_restart_retags_only_what_has_changed_meanwhile(checkpoint, read, lexbert):
    with serving(checkpoint) as client:
        client.open()
        client.review("他去了", [(0, 1, "ORG")])
    read.clear()
    with serving(checkpoint) as client:
        assert client.ok("GET", "/workspace")["collections"][0]["stale"] == 0
    lexbert("lexicon", "add", checkpoint, "天气", "ORG", "--force")
    with serving(checkpoint) as client:
        assert (client.found("天气"), read) == ([(2, 4, "ORG")], ["北京天气很好"])
    (checkpoint / "model.safetensors").touch()
    with serving(checkpoint) as client:
        assert (client.found("他去了"), len(read)) == ([(0, 1, "ORG")], 1 + 4)


def test_a_review_is_never_overwritten_and_holds_wherever_its_text_stands(client):
    client.review("从济南", [(4, 6, "org")])
    client.ok("POST", "/lexicon", [BEIJING, {"word": "北京", "type": "ORG", "id": "7"}])
    client.ok("DELETE", "/collections/1")
    [row] = client.rows(client.open(["从济南回北京"]))
    assert (row["reviewed"], spans(row["entities"]), row["entities"][0]["id"]) == (True, [(4, 6, "ORG")], "7")
    assert json.loads(client.get("/collections/2/download").text)["entities"] == row["entities"]
    client.ok("DELETE", f"/rows/{row['id']}/review")
    assert (client.found("济南", 2), client.get("/reviews").text) == ([(1, 3, "LOC"), (4, 6, "LOC")], "")


def test_a_review_made_while_the_model_reads_its_text_wins(client, monkeypatch):
    started, go, tag = threading.Event(), threading.Event(), batcher.tag
    [row] = client.rows(search="天气")
    monkeypatch.setattr(batcher, "tag", lambda *args: [started.set(), go.wait(PATIENCE), tag(*args)][2])
    client.ok("POST", "/lexicon", BEIJING)
    assert started.wait(PATIENCE)
    client.ok("PUT", f"/rows/{row['id']}/review", {"entities": []})
    assert client.get("/collections/1/download").status_code == 409
    go.set()
    assert client.found("天气") == []


def test_reviews_can_nest_and_are_training_data(client, tmp_path):
    nested = [(2, 5, "ORG"), (2, 4, "LOC"), (3, 4, "ORG")]
    assert spans(client.review("船到", nested).json()["entities"]) == nested
    client.review("他去了", [(3, 5, "LOC")])
    client.review("天气", [])
    client.review("天气", [(0, 2, "LOC")])
    assert client.settled()["reviews"] == {"count": 3, "agreed": 1}
    (tmp_path / "reviews.jsonl").write_bytes(client.get("/reviews").content)
    first, *others = read_examples(tmp_path / "reviews.jsonl")
    assert (first.text, list(first.entities), len(others)) == ("船到青岛港", sorted(nested), 2)


@pytest.mark.parametrize(
    ("entities", "more", "status", "message"),
    [
        ([(0, 3, "LOC"), (2, 5, "LOC")], {}, 400, "'他去了' and '了青岛' overlap"),
        ([(3, 5, "LOC"), (3, 5, "ORG")], {}, 400, "overlap"),
        ([(3, 6, "LOC")], {}, 400, "not a span of this text"),
        ([(3, 5, "FOOD")], {}, 400, "Use one of: LOC, ORG"),
        ([], {"seen": [(3, 4, "LOC")]}, 409, "changed since you saw them"),
    ],
)
def test_a_bad_or_late_review_changes_nothing(client, entities, more, status, message):
    reply = client.review("他去了", entities, **more)
    assert (reply.status_code, message in reply.json()["error"]) == (status, True)
    assert client.numbers(reviewed=True) == []


@pytest.mark.parametrize("limit", ["PART_TEXTS", "PART_CHARACTERS"])
def test_a_preview_foretells_the_edit_in_parts_with_the_reviews_first(client, monkeypatch, limit):
    client.review("天气", [])
    client.open(["北京好", "在北京上班", "青岛", "北京", "北京"])
    client.review("北京好", [(0, 2, "LOC")])
    monkeypatch.setattr(previews, limit, 2)
    before, parts = client.rows(2), []
    while not parts or parts[-1]["tried"] < parts[-1]["total"]:
        offset = parts[-1]["tried"] if parts else 0
        parts.append(client.ok("POST", "/preview", {"add": [BEIJING]}, collection=2, offset=offset))
    effects = [effect for part in parts for effect in part["effects"]]
    assert (len(parts) > 2, parts[0]["total"], parts[0]["reviews"]) == (True, 5, 2)
    verdicts = [(None, "breaks"), (1, "fixes"), (2, "changes"), (4, "changes"), (5, "changes")]
    assert [(effect["number"], effect["verdict"]) for effect in effects] == verdicts
    assert (client.rows(2), client.ok("GET", "/lexicon", search="北京")) == (before, [])
    client.ok("PATCH", "/lexicon", {"add": [BEIJING]})
    changed = [(a, b) for a, b in zip(before, client.rows(2), strict=True) if a != b]
    foretold = [(spans(effect["before"]), spans(effect["after"])) for effect in effects[2:]]
    assert [(spans(a["entities"]), spans(b["entities"])) for a, b in changed] == foretold


def test_replacing_an_entry_is_one_edit_or_none(client):
    old, new = (
        {"word": "青岛", "type": "LOC", "strength": "bulk"},
        {"word": "青岛市", "type": "LOC", "strength": "bulk"},
    )
    assert client.patch("/lexicon", json={"remove": [old], "add": [new | {"type": "CITY"}]}).status_code == 400
    assert client.ok("GET", "/lexicon", search="青") == [old]
    client.ok("PATCH", "/lexicon", {"remove": [old], "add": [new]})
    assert client.ok("GET", "/lexicon", search="青") == [new]
    client.ok("POST", "/lexicon/undo")
    assert client.ok("GET", "/lexicon", search="青") == [old]


def test_a_dictionary_is_imported_and_suggestions_follow_it(client, checkpoint, lexbert):
    def suggested():
        client.settled()
        return {s["word"]: [near["id"] for near in s["near"]] for s in client.ok("GET", "/collections/1/suggestions")}

    table = "编码,名称,别名\n007,济南市,泉城\n008,青岛港,\n".encode("gb18030")
    assert '"cities.csv: there is no type' in client.upload("/lexicon/import", table, "cities.csv", type="CITY").text
    assert client.upload("/lexicon/import", table, "cities.csv", type="loc", dry_run=True).json()["added"] == 3
    assert suggested() == {"济南": [], "青岛港": [], "QRX科技": []}
    client.upload("/lexicon/import", table, "cities.csv", type="loc")
    client.ok("DELETE", "/suggestions", word="qrx科技", type="ORG")
    assert suggested() == {"济南": ["007"]}
    assert "007\t济南市" in lexbert("lexicon", "list", checkpoint, "泉城").out


@pytest.mark.parametrize(
    ("name", "content", "status", "message"),
    [
        ("a.xlsx", b"PK\x03\x04", 400, "a.xlsx: cannot read this as a workbook"),
        ("a.txt", b"\n \n", 400, "a.txt: there is no text here"),
        ("a.jsonl", b'{"text": "a"}\n{"text": 1}', 400, "a.jsonl:2: the field 'text' is not text"),
        ("a.txt", b"a\n" * (uploads.MAX_ROWS + 1), 413, "over 100,000 rows"),
        ("a.txt", b"a\n" + b"a" * 200_001, 413, "text 2 has over 200,000 characters"),
    ],
    ids=["damaged", "empty", "bad line", "many rows", "long text"],
)
def test_a_refused_file_leaves_nothing(client, name, content, status, message):
    reply = client.upload("/collections", content, name)
    assert (reply.status_code, message in reply.json()["error"]) == (status, True), reply.text
    assert len(client.settled()["collections"]) == 1


def test_deleted_texts_leave_the_disk(client, tmp_path):
    def is_on_disk():
        return any("上班".encode() in file.read_bytes() for file in tmp_path.glob("workbench.db*"))

    assert is_on_disk()
    client.ok("DELETE", "/collections/1")
    assert not is_on_disk()
    assert client.get("/collections/1/rows").status_code == client.delete("/rows/1/review").status_code == 404


@pytest.mark.parametrize("has_model", [True, False])
def test_with_a_token_nothing_but_tagging_is_open(checkpoint, has_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with serving(checkpoint if has_model else None, token="secret") as client:
        paths = client.get("/openapi.json").json()["paths"]
        routes = [(method, path) for path in paths for method in paths[path]]
        replies = {path + method: client.request(method, re.sub("{.*?}", "1", path)) for method, path in routes}
        assert ("/trainingpost" in replies, "/projectspost" in replies) == (True, not has_model)
        assert {route for route, reply in replies.items() if reply.status_code != 401} == {"/tagpost", "/healthget"}


@not_on_windows
def test_the_workspace_is_outside_the_model_and_private(checkpoint, tmp_path):
    own = set(checkpoint.iterdir())
    with pytest.raises(InputError, match="Choose a file outside it"):
        create_app(checkpoint, workspace=checkpoint / "texts.db")
    with serving(checkpoint) as client:
        client.open()
        assert client.settled()["file"] == str(tmp_path / "workbench.db")
    assert (set(checkpoint.iterdir()), (tmp_path / "workbench.db").stat().st_mode & 0o077) == (own, 0)


def test_a_second_server_of_a_workspace_only_tags(client, checkpoint, tmp_path):
    with pytest.raises(InputError, match="another server has this open"):
        create_app(checkpoint, workspace=tmp_path / "workbench.db")
    with serving(checkpoint) as second:
        assert spans(second.ok("POST", "/tag", {"inputs": "青岛"})) == [(0, 2, "LOC")]
        assert "another server has this open" in second.get("/workspace").json()["error"]


def test_another_programs_database_is_left_alone(checkpoint, tmp_path):
    with closing(sqlite3.connect(tmp_path / "theirs.db")) as db:
        db.executescript("CREATE TABLE rows (a); PRAGMA user_version = 1")
    before = (tmp_path / "theirs.db").read_bytes()
    with pytest.raises(InputError, match="cannot keep texts here"):
        create_app(checkpoint, workspace=tmp_path / "theirs.db")
    assert (tmp_path / "theirs.db").read_bytes() == before


def test_a_model_with_other_types_gets_its_own_workspace(client, build, tmp_path):
    for part in build(types=("DRUG",)):
        part.save_pretrained(tmp_path / "drugs")
    with serving(tmp_path / "drugs") as other:
        assert other.settled()["file"] == str(tmp_path / "workbench-2.db")


def test_a_model_of_the_hub_takes_reviews_but_no_edits(checkpoint, tmp_path, monkeypatch):
    monkeypatch.setattr("lexbert.hub.checkpoints._download", lambda *_: checkpoint)
    monkeypatch.chdir(tmp_path)
    with serving("owner/tagger") as client:
        client.open()
        assert client.review("他去了", []).json()["reviewed"]
        assert "Serve a copy" in client.post("/lexicon", json=BEIJING).json()["error"]
        assert client.post("/training").json()["code"] == "is_on_the_hub"


def test_a_withdrawn_review_comes_back_whole_and_outlives_its_collection(client):
    [row], place = client.rows(search="济南"), {"start": 4, "end": 6, "entity_group": "LOC"}
    client.ok("PUT", f"/rows/{row['id']}/review", {"entities": [place], "details": [place | {"context": ["denied"]}]})
    before, listed = client.rows(), client.ok("GET", "/reviews/list")
    withdrawn = client.ok("DELETE", f"/rows/{row['id']}/review")["withdrawn"]
    assert client.rows(search="济南") == [row]
    client.ok("PUT", "/reviews", withdrawn)
    assert client.rows() == before
    client.ok("DELETE", "/collections/1")
    assert client.ok("GET", "/reviews/list", search="濟南") == listed
    client.ok("DELETE", f"/reviews/{withdrawn['id']}")
    assert client.get("/reviews").text == ""


def test_an_id_given_in_one_text_stays_there_and_follows_a_rename(client):
    def load(name):
        client.upload("/lexicon/import", f"id,name\n1,青岛\n2,{name}\n", "places.csv", type="LOC")
        return [(e.get("id"), e.get("name")) for row in client.rows(2) for e in row["entities"]]

    client.open(["他去了青岛", "回青岛"])
    load("青岛站")
    place = {"start": 3, "end": 5, "entity_group": "LOC"}
    review = {"entities": [place], "details": [place | {"id": "2", "name": "青岛站"}]}
    client.ok("PUT", f"/rows/{client.rows(2)[0]['id']}/review", review)
    assert load("青岛北站") == [("2", "青岛北站"), ("1", "青岛")]
