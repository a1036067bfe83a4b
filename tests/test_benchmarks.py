"""The accuracy runner, its downloads, and the tables that it feeds."""

import hashlib
import json
import sys
from functools import partial

import accuracy
import flat
import matrix
import numpy as np
import peers
import public_data
import pytest
import spacy
import tables
from fastapi import FastAPI, HTTPException, Response
from tiny import EIGHT_SENTENCES, on_loopback, write_records

from lexbert import Entry, LexBertTokenizer, Lexicon
from lexbert.corpora.splits import read_examples
from lexbert.errors import InputError

CONTENT = "青 B-LOC\n岛 E-LOC\n".encode()


@pytest.fixture
def source(monkeypatch):
    """A host with one good file of the corpus `resume` and one that was changed, and the paths asked of it."""
    app, asked = FastAPI(), []

    @app.get("/{path:path}")
    def serve(path: str):
        asked.append(path)
        if not path.startswith(public_data.SOURCES["resume"]):
            raise HTTPException(404)
        return Response(CONTENT if path.endswith("good") else b"changed")

    names = ("resume/good", "resume/other", "weibo/gone")
    monkeypatch.setattr(public_data, "HASHES", dict.fromkeys(names, hashlib.sha256(CONTENT).hexdigest()))
    with on_loopback(app) as url:
        yield url, asked


def test_only_files_with_the_published_hash_are_kept(source, tmp_path):
    url, asked = source
    with pytest.raises(InputError, match="SHA-256 differs"):
        public_data.fetch(tmp_path, "resume", url)
    assert {path.name: path.read_bytes() for path in (tmp_path / "resume").iterdir()} == {"good": CONTENT}
    (tmp_path / "resume" / "other").write_bytes(CONTENT)
    public_data.fetch(tmp_path, "resume", url)
    assert len(asked) == 2
    (tmp_path / "resume" / "good").write_bytes(CONTENT + b"\n")
    with pytest.raises(InputError, match="SHA-256 differs"):
        public_data.fetch(tmp_path, "resume", url)
    with pytest.raises(InputError, match="cannot download"):
        public_data.fetch(tmp_path, "weibo", url)


def test_the_hashes_are_those_of_the_corpora(corpora):
    found = {name: hashlib.sha256((corpora / name).read_bytes()).hexdigest() for name in public_data.HASHES}
    assert found == public_data.HASHES


def test_the_runner_appends_each_run_once(encoder, tmp_path, monkeypatch):
    data, results = write_records(tmp_path / "data.jsonl", EIGHT_SENTENCES), tmp_path / "results.jsonl"
    monkeypatch.setattr(accuracy, "fetch", lambda *_: None)
    monkeypatch.setattr(accuracy, "split_file", lambda *_: data)
    monkeypatch.setitem(matrix.SETTINGS, "full", {"encoder": encoder(), "epochs": 40, "eval_every": 40, "lr": 1e-2})
    for pattern in ("weibo/none/full/1", "weibo/none/full/[01]"):
        monkeypatch.setattr(sys, "argv", ["accuracy.py", pattern, f"--results={results}", f"--models={tmp_path}"])
        accuracy.main()
    lines = list(map(json.loads, results.read_text().splitlines()))
    assert [line["command"].split()[-1] for line in lines] == ["weibo/none/full/1", "weibo/none/full/0"]
    counts = lines[0]["by_sentence"]
    assert 0 < lines[0]["test_f1"] == 2 * sum(counts["right"]) / sum(counts["both"])


def test_flat_reads_the_dictionary_and_no_other_text_of_its_batch(encoder):
    tokenizer = LexBertTokenizer.from_encoder(encoder(), ["LOC"], [Entry("青岛", "LOC"), Entry("青岛港", "LOC")], "v2")
    model, texts = (
        flat.Flat.from_encoder(encoder(), tokenizer).eval(),
        ["船到青岛港", "天气很好哈哈哈哈哈", "", "回青岛"],
    )
    together = model.score_tokens(tokenizer.read(texts))
    assert together == pytest.approx(np.vstack([model.score_tokens(tokenizer.read([t])) for t in texts if t]), abs=1e-4)
    differs = abs(together - model.score_tokens(tokenizer.read(texts, Lexicon().scan))).max(axis=1) > 1e-4
    assert differs.tolist() == [True] * 5 + [False] * 9 + [True] * 3


def test_a_run_has_the_options_of_its_setting_system_and_variant():
    options = matrix.Run("weibo", "v2", "high-effort", "small", 2).options
    assert options.items() >= {"layers": 3, "marking": "v2", "effort": "high", "seed": 2}.items()


def test_the_interval_is_paired():
    def run(right):
        return [{"by_sentence": {"right": right, "both": [2] * 100}}]

    baseline = run([1] * 50 + [0] * 50)
    assert tables.paired_interval(baseline, baseline) == (0, 0)
    assert tables.paired_interval(run([1] * 60 + [0] * 40), baseline) == pytest.approx((0.045, 0.16), abs=0.011)


def test_the_tables_show_the_results_and_nothing_else_is_kept():
    results, page = matrix.read_results(), tables.PAGE.read_text("utf-8")
    assert len(results) == len(matrix.RESULTS_FILE.read_text().splitlines())
    assert all(f"<!-- table: {name} -->" in page for name in tables.TABLES)
    assert tables.with_tables(page, tables.grouped(results)) == page


def test_spacy_is_given_the_labels_and_scored_on_its_offsets(tmp_path, monkeypatch):
    rows = read_examples(write_records(tmp_path / "data.jsonl", EIGHT_SENTENCES))
    monkeypatch.setattr(peers, "BATCH", 2)
    peers.train_spacy(rows, rows, tmp_path / "spacy")
    assert peers.f1(partial(peers.by_spacy, spacy.load(tmp_path / "spacy")), rows) > 60
