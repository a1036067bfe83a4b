"""An output never replaces what the job reads, and what a killed program leaves is no more open than its output."""

import subprocess
import sys

import pytest
from tiny import killed_after, not_on_windows


@pytest.mark.parametrize("name", ["places.csv", "model/lexicon.txt", "model/config.json", "model/model.safetensors"])
@pytest.mark.parametrize(("command", "option"), [("tag", "--output"), ("evaluate", "--html")])
def test_an_output_is_not_the_dictionary_or_a_file_of_the_model(lexbert, checkpoint, tmp_path, name, command, option):
    (tmp_path / "places.csv").write_text("word\n青岛\n", "utf-8")
    (tmp_path / "in.jsonl").write_text('{"text": "青岛", "entities": [[0, 2, "LOC"]]}\n', "utf-8")
    before, spec = (tmp_path / name).read_bytes(), f"LOC={tmp_path / 'places.csv'}::word=word"
    result = lexbert(command, checkpoint, tmp_path / "in.jsonl", "--lexicon", spec, option, tmp_path / name)
    assert (result.code, "Choose another name for the output" in result.err) == (1, True)
    assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize("arguments", [["count"], ["count", "-"], ["tag", "model"]])
def test_an_output_is_not_what_standard_input_reads(tmp_path, arguments):
    (path := tmp_path / "in.jsonl").write_text('{"text": "a", "entities": []}\n')
    with path.open() as file:
        command = [sys.executable, "-m", "lexbert", *arguments, "--output", path]
        done = subprocess.run(command, stdin=file, capture_output=True, text=True)
    assert (done.returncode, "standard input reads this file" in done.stderr) == (1, True)


def test_an_output_is_not_the_text_beside_brats_labels(lexbert, tmp_path):
    (tmp_path / "a.txt").write_text("青岛", "utf-8")
    (tmp_path / "a.ann").write_text("T1\tLOC 0 2\t青岛\n", "utf-8")
    assert "one of the labelled files" in lexbert("convert", tmp_path / "a.ann", "--output", tmp_path / "a.txt").err


@not_on_windows
def test_only_its_owner_can_read_a_killed_job(lexbert, checkpoint, tmp_path):
    (tmp_path / "in.txt").write_text("去青岛\n", "utf-8")
    arguments = ["tag", checkpoint, tmp_path / "in.txt", "--output", tmp_path / "out.jsonl"]
    killed_after("lexbert.jobs.partial_output:PartialOutput.append", *arguments)
    assert (tmp_path / "out.jsonl.partial").stat().st_mode & 0o077 == 0
    assert lexbert(*arguments).code == 0
    assert (tmp_path / "out.jsonl").stat().st_mode == (tmp_path / "in.txt").stat().st_mode
