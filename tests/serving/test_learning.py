"""Making a model, learning again and switching, through the HTTP API. Each training is a real process."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from clients import serving
from tiny import EIGHT_SENTENCES, NUMBER_TEXTS, NUMBERS, records, spans

from lexbert import Entry
from lexbert.serving import job, versions
from lexbert.serving.trainer import Trainer

pytestmark = pytest.mark.xdist_group("learning")

LABELLED = "\n".join(map(json.dumps, records(EIGHT_SENTENCES)))
TRIPS = [f"{number}回北京" for number in range(100)]


@pytest.fixture(autouse=True)
def _work_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def job_processes():
    return [child for child in psutil.Process().children() if job.__name__ in child.cmdline()]


def review(client, ids, entities_of):
    for row in client.ok("GET", "/rows", id=ids):
        places = [{"start": start, "end": end, "entity_group": name} for start, end, name in entities_of(row["text"])]
        client.ok("PUT", f"/rows/{row['id']}/review", {"entities": places})


def beijing(text):
    return [(len(text) - 2, len(text), "LOC")]


def test_a_draft_says_what_it_understood_and_what_it_lacks(encoder):
    with serving(None, encoder=encoder()) as client:
        assert client.post("/tag", json={"inputs": "青岛"}).json()["code"] == "no_model"
        assert client.upload("/draft/names", "\n".join(NUMBERS[:20]), "codes.txt").json()["code"] == "choose_type"
        client.upload("/draft/names", "\n".join([*NUMBERS[:20], "青岛"]), "codes.txt", type="CODE")
        assert client.post("/projects").json()["code"] == "nothing_to_start_from"
        client.upload("/draft/texts", "\n".join(NUMBER_TEXTS[:3]))
        assert client.ok("GET", "/draft")["seconds"] == {}
        client.upload("/draft/texts", "\n".join(NUMBER_TEXTS))
        draft = client.ok("GET", "/draft")
        assert (draft["tables"][0]["types"], draft["tables"][0]["found"]) == ({"CODE": 21}, 20)
        assert (draft["texts"]["size"], list(draft["seconds"])) == (180, ["quick"])


def test_a_files_name_leads_nowhere_and_cancelling_leaves_nothing(encoder, tmp_path):
    with serving(None, encoder=encoder()) as client:
        client.upload("/draft/labels", LABELLED, "../..\\my labels.jsonl")
        assert client.ok("POST", "/projects") == {"name": "my-labels-1"}
        assert client.post("/projects").json()["code"] == "is_training"
        assert client.put("/projects/current", params={"name": ".."}).status_code == 404
        client.ok("DELETE", "/training")
        assert (client.ok("GET", "/workspace")["projects"], job_processes()) == ([], [])
        assert [path.name for path in tmp_path.rglob("*")] == ["lexbert-projects"]


def test_training_outlasts_its_own_crash_and_a_restart_of_the_server(encoder):
    with serving(None, encoder=encoder()) as client:
        client.upload("/draft/labels", LABELLED, "labels.jsonl")
        client.upload("/draft/texts", "他去了青岛")
        client.ok("POST", "/projects")
        job_processes()[0].kill()
        assert client.trained()["training"]["failure"]["code"] == "crashed"
        client.ok("POST", "/training/resume")
    with serving(None) as client:
        state = client.trained()
        assert (state["training"], state["model"], state["types"]) == (None, "labels-1", ["LOC", "ORG"])
        assert [row["text"] for row in client.rows()] == ["他去了青岛"]
        client.ok("POST", "/projects", recipe="demo")
        client.ok("DELETE", "/training")
        assert client.ok("GET", "/workspace")["model"] == "labels-1"


def test_every_fifth_text_is_drawn_and_those_measure_the_model_but_never_teach_it(client, monkeypatch):
    client.open([*TRIPS, *(f"{number}去济南" for number in range(100))])
    client.settled()
    rows = client.ok("GET", "/rows", id=client.ok("GET", "/collections/2/order")[:50])
    drawn = [row["text"] for row in rows if row["is_drawn"]]
    assert drawn == [row["text"] for row in rows[4::5]]
    assert {text[-2:] for text in drawn} == {"北京", "济南"} > {row["text"][-2:] for row in rows if not row["is_drawn"]}
    review(client, [row["id"] for row in rows], beijing)

    quality, found = client.ok("GET", "/collections/2/quality"), sum("济南" in text for text in drawn)
    assert (quality["texts"], quality["precision"]["value"], quality["recall"]["value"]) == (10, 1, found / 10)
    client.ok("POST", "/lexicon", {"word": "北京", "type": "LOC", "strength": "force"})
    assert client.ok("GET", "/collections/2/quality")["recall"]["value"] == 1

    client.settled()
    monkeypatch.setattr(Trainer, "start", lambda _, work: jobs.append(work))
    jobs = []
    client.ok("POST", "/training", collection=2)
    taught = [record["text"] for record in jobs[0]["arguments"]["train"]]
    assert (len(taught), set(taught) & set(drawn)) == (40 + 3, set())
    assert [text for text, _ in jobs[0]["reviews"]] == drawn


def test_learning_again_compares_switches_under_load_and_goes_back(client, checkpoint, tmp_path):
    def weights():
        return (checkpoint / "model.safetensors").read_bytes()

    assert client.post("/training").json()["code"] == "nothing_to_learn"
    client.open(TRIPS)
    client.settled()
    review(client, client.ok("GET", "/collections/2/order")[:50], beijing)
    client.ok("POST", "/training", collection=2)
    client.ok("POST", "/lexicon", {"word": "咖啡", "type": "ORG", "strength": "force"})
    assert client.put("/model", params={"to": "candidate"}).json()["code"] == "is_training"
    assert client.trained()["has_candidate"]
    client.ok("POST", "/lexicon", {"word": "苹果", "type": "ORG", "strength": "force"})
    comparison, old = client.ok("GET", "/candidate"), weights()
    assert (comparison["texts"], comparison["old"]["f1"], comparison["broken"]) == (10, 0, [])
    first = client.rows()

    def keep_tagging():
        replies = []
        while not is_done.is_set():
            replies.append(spans(client.ok("POST", "/tag", {"inputs": "咖啡苹果"})))
        return replies

    is_done = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        load = pool.submit(keep_tagging)
        try:
            for version, is_old in (("candidate", False), ("previous", True), ("previous", False)):
                client.ok("PUT", "/model", to=version)
                assert (client.rows() == first, weights() == old) == (is_old, is_old)
        finally:
            is_done.set()
    assert {tuple(reply) for reply in load.result()} == {((0, 2, "ORG"), (2, 4, "ORG"))}
    assert len(list(tmp_path.rglob("model.safetensors"))) == 2
    assert client.ok("POST", "/lexicon/undo")["entries"] == []
    assert client.ok("GET", "/lexicon", search="苹果") == []


def test_a_switch_that_was_cut_short_is_finished_at_the_next_start(checkpoint, build, tmp_path, monkeypatch):
    store, old = tmp_path / "workbench-training" / "model", (checkpoint / "model.safetensors").read_bytes()
    for part in build(entries=[Entry("天气")], types=("LOC", "ORG", "FOOD")):
        part.save_pretrained(store / "candidate")
    new, copy = (store / "candidate" / "model.safetensors").read_bytes(), shutil.copyfile

    def fail_at_the_weights(source, target):
        if (source.parent.name, source.name) == ("incoming", "model.safetensors"):
            raise KeyboardInterrupt
        copy(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfile", fail_at_the_weights)
        with pytest.raises(KeyboardInterrupt):
            versions.Versions(checkpoint, store).switch_to(store / "candidate")
    with serving(checkpoint) as client:
        assert "FOOD" in client.ok("GET", "/health")["types"]
        assert (checkpoint / "model.safetensors").read_bytes() == new
        client.ok("POST", "/lexicon", {"word": "咖啡", "type": "FOOD", "strength": "force"})
        client.ok("PUT", "/model", to="previous")
        assert (checkpoint / "model.safetensors").read_bytes() == old
        assert spans(client.ok("POST", "/tag", {"inputs": "青岛咖啡"})) == [(0, 2, "LOC"), (2, 4, "FOOD")]
