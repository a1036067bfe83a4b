"""From a list and raw text to a model, and on through a person's verdicts."""

import csv
import json
import random
import shutil

import numpy as np
import pytest
import torch
from tiny import NUMBER_TEXTS, NUMBERS, spans

from lexbert import Entry, Lexicon, load, tag
from lexbert.hub.publishing import files_to_upload
from lexbert.spans import TagScheme, bio_labels
from lexbert.tagging_read import Tokens
from lexbert.train import train
from lexbert.training import short_list_steps
from lexbert.training.self_training import EncodedText, Known, find, self_train


def test_self_training_finds_what_resembles_the_list_but_not_what_was_refused():
    """Every tenth token is a name, and has a feature in common with the others. Each word also has its own."""
    count, scheme = 3000, TagScheme(bio_labels(["LOC"]))
    index = np.arange(count)
    words = np.where(index % 10 == 4, index // 10 % 30, 30 + np.random.default_rng(0).integers(30, size=count))
    states = torch.cat([torch.eye(60)[words], 6 * torch.tensor(words < 30)[:, None]], dim=1)
    texts = ["".join(chr(0x4E00 + word) for word in row) for row in words.reshape(-1, 10)]
    tokens = Tokens(np.arange(0, count + 1, 10), words, index % 10, index % 10 + 1, index < 0, 0 * index)
    text = EncodedText(texts, tokens, states)

    def of(chosen):
        starts = np.flatnonzero(np.isin(words, chosen))
        return Known(starts, starts + 1, 0 * starts, starts >= 0)

    *_, head = self_train(text, scheme, of(range(10)), of([]), 0)
    assert set(words[find(text, scheme, head.scores(states)).start]) == set(range(30))
    *_, taught = self_train(text, scheme, of(range(10)), of([29]), 0)
    assert taught.scores(states)[words == 29, 4].mean() < head.scores(states)[words == 29, 4].mean()


@pytest.fixture(scope="module")
def first(encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("list") / "model"
    record = train(
        text=NUMBER_TEXTS, lexicon=[Entry(name, "LOC") for name in NUMBERS[:20]], encoder=encoder(), output=folder
    )
    return folder, record


def test_a_list_gives_an_ordinary_model_that_keeps_its_words_and_finds_others(first):
    folder, record = first
    found = [(4, 6, "LOC") in spans(own) for own in tag(*load(folder), NUMBER_TEXTS[:60])]
    assert all(found[:20])
    assert sum(found[20:]) > 20
    assert record["held_out_entries"]["recall"] > 0.5
    assert "held out of training" not in (folder / "README.md").read_text("utf-8")  # a dozen mentions are no score
    assert not any(".cache" in name for name in files_to_upload(folder))


def test_verdicts_teach_it_without_encoding_the_text_again(first, lexbert, tmp_path, monkeypatch):
    folder, path = first[0], tmp_path / "names.csv"
    assert lexbert("lexicon", "suggest", folder, "--output", path).code == 0
    header, yes, no, *others = csv.reader(path.read_text("utf-8-sig").splitlines())
    assert yes[0] in yes[5]

    def relearn(*verdicts, start=folder):
        yes[4], no[4] = verdicts
        with path.open("w", encoding="gb18030", newline="") as file:
            csv.writer(file).writerows([header, yes, no, *others])
        return lexbert("train", "--from", start, "--verdicts", path, "--output", tmp_path / "second")

    monkeypatch.delattr(short_list_steps, "encode")
    assert "names.csv:3: this row needs" in relearn("y", "maybe").err
    shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns(".cache"))
    assert "--text" in relearn("y", "n", start=tmp_path / "copy").err
    shutil.rmtree(tmp_path / "second")
    assert relearn("是", "N").code == 0
    model, tokenizer = load(tmp_path / "second")
    assert [tokenizer.lexicon.lookup(row[0])[0].strength for row in (yes, no)] == ["curated", "block"]
    assert not model.classifier.weight.equal(load(folder)[0].classifier.weight)
    assert "your answers" in lexbert("lexicon", "suggest", tmp_path / "second", "--output", path).err
    assert yes[0] not in Lexicon.load(folder / "lexicon.txt")


def test_a_run_that_learns_nothing_beyond_its_list_says_so(encoder, tmp_path, caplog):
    texts = ["".join(random.Random(seed).choices("他去了天气好青岛港济南", k=30)) for seed in range(200)]
    names = [Entry(text[start % 20 :][:5], "LOC") for start, text in enumerate(texts[:40])]
    train(text=texts, lexicon=names, encoder=encoder(), output=tmp_path)
    assert "next to nothing beyond your list" in caplog.text


def test_a_few_corrections_are_all_trained_on_and_compare_leaves_them_out(first, lexbert, tmp_path):
    rows = [{"text": text, "entities": {"LOC": [text[4:6]]}} for text in NUMBER_TEXTS[:60]]
    record = train(rows[:20], start=first[0], output=tmp_path / "better", epochs=1)
    assert (record["sentences"]["train"], record["dev"]) == (20, None)
    for name, lines in (("gold.jsonl", map(json.dumps, rows)), ("raw.txt", NUMBER_TEXTS[:60])):
        (tmp_path / name).write_text("\n".join(lines), "utf-8")
    lexbert("lexicon", "add", tmp_path / "better", r"[2-9]\d", "LOC", "--pattern", "--block")

    report = json.loads(lexbert("compare", first[0], tmp_path / "better", tmp_path / "gold.jsonl", "--json").out)
    low, high = report["interval"]
    assert (report["texts"], report["left_out"]) == (40, 20)
    assert low < report["new"]["f1"] - report["old"]["f1"] < high < 0
    assert min(report["broken"]) > 20
    assert "is worse" in lexbert("compare", first[0], tmp_path / "better", tmp_path / "gold.jsonl").out
    raw = lexbert("compare", first[0], tmp_path / "better", tmp_path / "raw.txt")
    assert "of the 60 texts.\nEntities lost" in raw.out
    assert "F1" not in raw.out


def test_labelled_sentences_teach_a_new_type_to_the_head_alone_and_outlast_later_verdicts(first, tmp_path):
    def found(folder):
        return {span for own in tag(*load(folder), ["他去了31天气好"]) for span in spans(own)}

    rows = [
        {"text": f"他去了{number}天气好", "entities": {"LOC": [number], "ORG": ["天气"]}} for number in NUMBERS[:40]
    ]
    train(rows, start=first[0], output=tmp_path / "reviewed")
    train(start=tmp_path / "reviewed", output=tmp_path / "judged")
    assert found(tmp_path / "reviewed") == found(tmp_path / "judged") == {(3, 5, "LOC"), (5, 7, "ORG")}
    train(start=tmp_path / "judged", output=tmp_path / "withdrawn", forget=True)
    assert (5, 7, "ORG") not in found(tmp_path / "withdrawn")
    old, new = (load(folder)[0].lexbert.encoder.state_dict() for folder in (first[0], tmp_path / "judged"))
    assert all(old[name].equal(new[name]) for name in old)
