"""What users stored with the first release opens whole, and gives the answers that it gave then."""

import json
import tarfile
from pathlib import Path

import pytest
from tiny import without_project

from lexbert import load, tag

FIXTURES = Path(__file__).with_name("format_1")
RECORDS = list(map(json.loads, (FIXTURES / "answers.jsonl").read_text("utf-8").splitlines()))


@pytest.fixture(params=RECORDS, ids=lambda record: record["model"])
def stored(request, tmp_path):
    with tarfile.open(FIXTURES / "models.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / request.param["model"], request.param


def check(folder, record):
    model, tokenizer = load(folder)
    assert [[entry.word, entry.type, entry.strength] for entry in tokenizer.lexicon] == record["lexicon"]
    answers = tag(model, tokenizer, record["texts"], parses=record["parses"])
    for text, found, then in zip(record["texts"], answers, record["entities"], strict=True):
        tolerance = 0.02 if record["model"] == "int8" else 1e-4  # int8 rounds differently on other CPUs
        if "济南" in text:  # its block could then bring in another type, and move the scores of its neighbours
            then, tolerance = [entity for entity in then if entity["word"] != "济南"], 0.05
        then = [entity for entity in then if entity["score"] > 0.3]  # lower ones were raised on their way out
        found = [entity for entity in found if entity["score"] > 0.3]
        if record["model"] != "boundary" and any(word in text for word in ("上海", "blue fern")):
            continue  # an edit no longer reaches the encoder, so its scores differ. The next test has these texts
        same = [{key: entity[key] for key in ("start", "end", "entity_group", "word", "score")} for entity in found]
        assert same == [entity | {"score": pytest.approx(entity["score"], abs=tolerance)} for entity in then]


def test_the_answers_and_the_lexicon_are_the_same(stored):
    check(*stored)


def test_its_edits_still_count(stored):
    folder, record = stored
    answers = tag(*load(folder), record["texts"], parses=record["parses"])
    for found, then in zip(answers, record["entities"], strict=True):
        edited = [[e["word"] for e in side if e["word"] in ("上海", "blue fern")] for side in (found, then)]
        assert edited[0] == edited[1]


def test_they_survive_saving_again(stored):
    folder, record = stored
    load(folder)[1].save_pretrained(folder)
    check(folder, record)


@pytest.mark.parametrize("stored", [RECORDS[0]], indirect=True)
@pytest.mark.parametrize("route", ["command", "tokenizer"])
def test_an_edit_brings_the_checkpoint_s_own_code_up_to_date(lexbert, stored, route):
    folder, _ = stored
    (folder / "text.py").write_text("mine")
    if route == "command":
        lexbert("lexicon", "add", folder, "從濟", "ORG", "--force")
    else:
        tokenizer = load(folder)[1]
        tokenizer.lexicon.force("從濟", "ORG")
        tokenizer.save_pretrained(folder)
    [found] = without_project(folder.parent, route, ["from_the_hub=fused"])["from_the_hub=fused"]
    assert found[0] == ["从济", "ORG", 0]
    assert ((folder / "lattice.py").exists(), (folder / "text.kept.py").read_text()) == (False, "mine")


def test_a_refreshed_list_undoes_none_of_its_edits(lexbert, stored, tmp_path):
    folder, record = stored
    (tmp_path / "list.txt").write_text("济南\tLOC\nBlue Fern\tLOC\n北京\tLOC\n", "utf-8")
    assert lexbert("lexicon", "add", folder, "--from", tmp_path / "list.txt", "--force").code == 0
    assert {tuple(entry) for entry in record["lexicon"]} < {entry[:3] for entry in load(folder)[1].lexicon}
