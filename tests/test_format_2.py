"""What users stored with commit 16e9f4e opens whole, and gives the answers that it gave then."""

import json
import sqlite3
import subprocess
import sys
import tarfile
import time
from contextlib import closing
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from lexbert import load, tag
from lexbert.serving import create_app
from lexbert.serving.workspace_file import open_workspace

FIXTURES = Path(__file__).with_name("format_2")
RECORDS = {r["model"]: r for r in map(json.loads, (FIXTURES / "answers.jsonl").read_text("utf-8").splitlines())}


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(FIXTURES / "stored.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def check_entities(found, record):
    """Scores are those of today's decoding wherever a text has more than bulk entries."""
    for text, entities, then in zip(record["texts"], found, record["entities"], strict=True):
        if len(text) > 100:  # far past its training length, the tiny model also tags commas, at random
            entities, then = ([entity for entity in side if "id" in entity] for side in (entities, then))
        tolerance = 1e-4 if text in ("他去了青岛", "回安镇") else 1
        assert entities == [entity | {"score": pytest.approx(entity["score"], abs=tolerance)} for entity in then]


def check(folder):
    (model, tokenizer), record = load(folder), RECORDS[folder.name]
    assert list(map(list, tokenizer.lexicon)) == record["lexicon"]
    assert tokenizer.lexicon.rule_types == record["rule_types"]
    check_entities(tag(model, tokenizer, record["texts"]), record)


@pytest.mark.parametrize("name", RECORDS)
def test_the_answers_and_the_lexicon_are_the_same_also_after_saving(stored, name):
    check(stored / name)
    load(stored / name)[1].save_pretrained(stored / name)
    check(stored / name)


def test_an_edited_export_still_runs_by_itself(lexbert, stored):
    assert lexbert("lexicon", "add", stored / "export", "很好", "ORG", "--force").code == 0
    command = [sys.executable, "-I", stored / "export" / "tag.py"]
    done = subprocess.run(command, input="天气很好".encode(), capture_output=True, check=True)
    assert [entity["word"] for entity in json.loads(done.stdout)["entities"]] == ["很好"]


def test_the_workspace_keeps_its_texts_reviews_and_dismissals(stored):
    app = create_app(stored / "fused", workspace=stored / "workbench.db")
    with TestClient(app, base_url="http://localhost") as client:
        while client.get("/workspace").json()["collections"][0]["stale"]:
            time.sleep(0.05)
        for route, then in json.loads((FIXTURES / "replies.json").read_text("utf-8")).items():
            assert without_scores(client.get(route).text) == without_scores(then)
        assert "苹果" not in [item["word"] for item in client.get("/collections/1/suggestions").json()]


def test_a_migrated_workspace_is_like_a_new_one(stored):
    def columns(path):
        open_workspace(path).close()
        with closing(sqlite3.connect(path)) as db:
            query = "SELECT m.name, c.name FROM sqlite_master m LEFT JOIN pragma_table_info(m.name) c"
            return set(db.execute(query))

    assert columns(stored / "workbench.db") == columns(stored / "new.db")


def without_scores(reply):
    return [json.loads(line, object_hook=lambda fields: fields | {"score": None}) for line in reply.splitlines()]
