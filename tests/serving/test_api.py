import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient
from huggingface_hub import TokenClassificationOutputElement
from tiny import spans

from lexbert import load
from lexbert.serving import batcher, create_app
from lexbert.serving.guards import MAX_BODY_BYTES
from lexbert.serving.schemas import FoundEntity
from lexbert.tagging_entities import FIELDS

JSON = {"Content-Type": "application/json"}
BEIJING = {"word": "北京", "type": "ORG", "strength": "force"}


@pytest.fixture
def client(checkpoint):
    with TestClient(create_app(checkpoint), "http://localhost:8000") as client:
        yield client


def found(client, text):
    return spans(client.post("/tag", json={"inputs": text}).json())


def test_tag_has_the_shape_of_hugging_face(client):
    [entity] = client.post("/tag", json={"inputs": "他去了青岛"}).json()
    parsed = TokenClassificationOutputElement.parse_obj_as_instance(entity)
    assert (parsed.start, parsed.end, parsed.entity_group, parsed.word) == (3, 5, "LOC", "青岛")
    assert 0 < parsed.score < 1
    body = {"inputs": ["", "济南QRX科技"], "parameters": {"aggregation_strategy": "max", "ignore_labels": ["LOC"]}}
    assert list(map(spans, client.post("/tag", json=body).json())) == [[], [(2, 7, "ORG")]]
    assert client.post("/tag", json={"inputs": []}).json() == []
    assert client.get("/health").json() == {"status": "ok", "types": ["LOC", "ORG"]}
    assert {"/tag", "/lexicon"} <= client.get("/openapi.json").json()["paths"].keys()
    assert "https://" not in client.get("/docs").text


def test_an_edit_is_on_disk_when_it_is_acknowledged_and_so_is_its_undoing(client, checkpoint, lexbert):
    assert client.post("/lexicon", json=BEIJING).json() == {"entries": [BEIJING], "unsaved": 0}
    assert lexbert("lexicon", "list", checkpoint, "北").out == "北京\tORG\tforce\n"
    client.post(
        "/lexicon", json=[{"word": "青岛", "type": "loc", "strength": "block"}, {"word": "青岛", "type": "ORG"}]
    )
    assert (0, 2, "LOC") not in found(client, "青岛")
    assert client.post("/lexicon/undo").json()["entries"] == [{"word": "青岛", "type": "LOC", "strength": "bulk"}]
    assert found(client, "青岛回北京") == [(0, 2, "LOC"), (3, 5, "ORG")]
    client.delete("/lexicon", params={"word": "天气"})
    assert lexbert("lexicon", "list", checkpoint).out == "北京\tORG\tforce\n青岛\tLOC\tbulk\n"
    assert client.post("/lexicon", json=BEIJING | {"type": "LOC"}).json()["replaced"] == [BEIJING]
    assert client.post("/lexicon/save").json() == {"entries": [], "unsaved": 0}


def test_another_program_s_edits_are_seen_unasked_and_a_damaged_file_loses_nothing(client, checkpoint, lexbert):
    lexbert("lexicon", "add", checkpoint, "北京", "ORG", "--force")
    assert found(client, "北京") == [(0, 2, "ORG")]
    with (checkpoint / "lexicon.corrections.txt").open("a") as file:
        file.write("half a line")
    assert "corrections.txt:3" in client.post("/lexicon", json=BEIJING | {"word": "上海"}).json()["error"]
    assert found(client, "北京上海") == [(0, 2, "ORG")]


def test_ids_patterns_new_types_and_near_misses(client):
    dose = {"word": r"\d+mg", "type": "DOSE", "strength": "curated", "pattern": True}
    assert "no type 'DOSE'" in client.post("/lexicon", json=dose).json()["error"]
    client.post("/lexicon", json=[dose | {"new_type": True}, {"word": "青岛", "type": "LOC", "id": "007"}])
    city, port, rule = client.post("/tag", json={"inputs": "青岛，青岛港5mg", "parameters": {"near": 1}}).json()
    assert (city["id"], city["name"], "id" in port, port["near"][0]["id"]) == ("007", "青岛", False, "007")
    assert client.post("/lexicon/reject", json={"word": "青岛港", "type": "LOC", "id": "007"}).status_code == 200
    [port] = client.post("/tag", json={"inputs": "青岛港", "parameters": {"near": 1, "link": 0.5}}).json()
    assert not {"id", "near"} & port.keys()
    assert rule == {"entity_group": "DOSE", "score": 1, "word": "5mg", "start": 6, "end": 9}
    assert client.delete("/lexicon", params={"word": dose["word"], "pattern": True}).json()["entries"] == [dose]


def test_a_text_that_fails_does_not_fail_the_others_in_its_batch(checkpoint, monkeypatch):
    tag = batcher.tag
    monkeypatch.setattr(batcher, "tag", lambda *args: 1 / 0 if "bad" in args[2] else tag(*args))
    worker = batcher.Batcher(*load(checkpoint))
    bad, good = worker.submit(["bad"]), worker.submit(["青岛"])
    with worker:
        assert (type(bad.exception()), spans(good.result()[0])) == (ZeroDivisionError, [(0, 2, "LOC")])


def test_concurrent_requests_share_a_batch_and_get_their_own_answers(client, monkeypatch):
    sizes, tag, submitted, submit = [], batcher.tag, threading.Semaphore(0), batcher.Batcher.submit

    def held_tag(model, tokenizer, texts, lexicon):
        if texts and not sizes:  # the first batch lasts until every request has come
            assert all(submitted.acquire(timeout=30) for _ in range(12))
        sizes.extend([len(texts)] if texts else [])
        return tag(model, tokenizer, texts, lexicon)

    monkeypatch.setattr(batcher, "tag", held_tag)
    monkeypatch.setattr(batcher, "GATHER_SECONDS", 30)
    monkeypatch.setattr(batcher.Batcher, "submit", lambda *args: [submit(*args), submitted.release()][0])
    with ThreadPoolExecutor(12) as pool:
        answers = list(pool.map(lambda n: found(client, "好" * n + "青岛"), range(12)))
    assert answers == [[(n, n + 2, "LOC")] for n in range(12)]
    assert len(sizes) <= 2


def test_bad_requests_name_their_cause(client):
    def chunks():
        yield from (b'{"inputs": "', b"a" * MAX_BODY_BYTES, b'"}')

    cases = [
        ("/tag", {"content": b'{"inputs": ', "headers": JSON}, 422, "not valid JSON"),
        ("/tag", {"content": b"[" * 100_000, "headers": JSON}, 400, "parsing the body"),
        ("/tag", {"data": {"inputs": "a"}}, 415, "Content-Type"),
        ("/tag", {"json": {"text": "a"}}, 422, "inputs: Field required"),
        ("/tag", {"json": {"inputs": ["a", 1]}}, 422, "inputs.1: Input should be a valid string"),
        ("/tag", {"content": b'{"inputs": "\\ud800"}', "headers": JSON}, 400, "half of a character"),
        ("/tag", {"json": {"inputs": "a" * 200_001}}, 413, "200,000"),
        ("/tag", {"json": {"inputs": [""] * 10_001}}, 413, "10,000"),
        ("/tag", {"json": {"inputs": "a" * MAX_BODY_BYTES}}, 413, "4,194,304 bytes"),
        ("/tag", {"content": chunks(), "headers": JSON}, 413, "4,194,304 bytes"),
        ("/lexicon", {"json": [BEIJING, {"word": "a", "type": "CITY"}]}, 400, "Use one of: LOC, ORG"),
        ("/lexicon", {"json": {"word": "a", "type": "LOC", "force": True}}, 422, "force: Extra inputs"),
        ("/lexicon", {"content": b'{"word": "a\\ud800", "type": "LOC"}', "headers": JSON}, 400, "half of a character"),
        ("/tag", {"content": '{"inputs": "青岛"}'.encode("gbk"), "headers": JSON}, 400, "not UTF-8"),
        ("/lexicon/add", {"json": BEIJING}, 404, "no route POST /lexicon/add"),
        ("/lexicon/undo", {}, 400, "no edit to undo"),
    ]
    for route, request, status, message in cases:
        reply = client.post(route, **request)
        assert (reply.status_code, message in reply.json()["error"]) == (status, True), reply.text
    assert found(client, "青岛回北京") == [(0, 2, "LOC")]


def test_another_sites_page_cannot_call_the_server(client):
    foreign = [{"Origin": origin} for origin in ("https://other.example", "http://localhost:9000", "null")]
    for headers in [*foreign, {"Host": "other.example:8000", "Origin": "http://other.example:8000"}]:
        for route in ("/lexicon", "/lexicon/save", "/collections?name=a.txt"):
            assert client.post(route, json=BEIJING, headers=headers).status_code == 403
    assert found(client, "北京") == []
    assert client.post("/lexicon", json=BEIJING, headers={"Origin": "http://localhost:8000"}).is_success
    assert "frame-ancestors 'none'" in client.get("/").headers["content-security-policy"]


def test_with_a_token_only_the_lexicon_needs_it(checkpoint):
    with TestClient(create_app(checkpoint, token="secret"), "http://tagger.example") as client:
        for headers in ({}, {"Authorization": "Bearer wrong"}):
            assert client.post("/lexicon", json=BEIJING, headers=headers).status_code == 401
            assert client.get("/lexicon", headers=headers).status_code == 401
        assert found(client, "北京") == []
        client.post("/lexicon", json=BEIJING, headers={"Authorization": "Bearer secret"})
        assert found(client, "北京") == [(0, 2, "ORG")]


@pytest.mark.parametrize(("host", "has_token"), [([], False), (["--host=0.0.0.0"], True)])
def test_only_loopback_goes_without_a_token(lexbert, checkpoint, monkeypatch, host, has_token):
    tokens = []
    monkeypatch.delenv("LEXBERT_TOKEN", raising=False)
    monkeypatch.setattr("lexbert.serving.create_app", lambda model, token, *_: tokens.append(token))
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    result = lexbert("serve", checkpoint, "--port=0", *host)
    assert bool(tokens[0]) == has_token
    assert (tokens[0] or "http://127.0.0.1:") in result.err


def test_a_port_in_use_gets_a_message(lexbert, checkpoint):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another --port" in lexbert("serve", checkpoint, "--port", taken.getsockname()[1]).err


def test_the_schema_has_every_field_of_an_entity():
    schema = FoundEntity.model_json_schema()["properties"]
    assert {key: field["description"] for key, field in schema.items()} == {k: f.description for k, f in FIELDS.items()}
