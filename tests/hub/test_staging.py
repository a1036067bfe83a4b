"""Corrections, an edited README and the user's own files outlive whatever is written to a model's folder."""

import subprocess
import sys

import pytest
from tiny import EIGHT_SENTENCES, KILLED, records

from lexbert import Entry, load
from lexbert.distillation import distill
from lexbert.hub.publishing import files_to_upload
from lexbert.onnx.export import export
from lexbert.train import train

ROWS = records(EIGHT_SENTENCES)
CORRECTED = [("北京", "ORG", "force"), ("济南", "LOC", "block"), ("苹果", "FOOD", "curated")]


def correct(lexbert, folder):
    for edit in (["add", "北京", "ORG", "--force"], ["add", "济南", "LOC", "--block"], ["remove", "青岛"]):
        assert lexbert("lexicon", edit[0], folder, *edit[1:]).code == 0
    lexbert("lexicon", "add", folder, "苹果", "FOOD", "--new-type")
    (folder / "README.md").write_text("Ours")


def check(folder):
    lexicon = load(folder)[1].lexicon
    assert [entry[:3] for entry in lexicon if entry.strength != "bulk"] == CORRECTED
    assert ("青岛" in lexicon, lexicon.rule_types, (folder / "README.md").read_text()) == (False, ["FOOD"], "Ours")
    assert not list(folder.glob(".[st]*"))


def test_retraining_keeps_them(lexbert, checkpoint, encoder):
    correct(lexbert, checkpoint)
    own = {"words.json": "[1]", "notes.py": "pass", "model.onnx": "mine"}
    for name, content in own.items():
        (checkpoint / name).write_text(content)
    train(ROWS, ROWS, checkpoint, encoder=encoder(), epochs=1, lexicon=[Entry("青岛", "LOC")], overwrite=True)
    check(checkpoint)
    assert "天气" not in load(checkpoint)[1].lexicon  # the old run's list is replaced
    assert {name: (checkpoint / name).read_text() for name in own} == own
    assert not own.keys() & files_to_upload(checkpoint).keys()


def test_a_student_and_an_export_get_them_and_keep_their_own(lexbert, checkpoint, tmp_path):
    export(checkpoint, tmp_path / "old")
    correct(lexbert, tmp_path / "old")
    export(checkpoint, tmp_path / "old", overwrite=True)
    correct(lexbert, checkpoint)
    export(checkpoint, tmp_path / "new")
    distill(checkpoint, ["船到青岛港", "鲁", "鲁好"], tmp_path / "student", epochs=1)
    for name in ("old", "new", "student"):
        check(tmp_path / name)


def test_a_file_whose_name_the_model_needs_is_set_aside(checkpoint, tmp_path):
    (tmp_path / "out").mkdir()
    for name in ("config.json", "lexicon.txt"):
        (tmp_path / "out" / name).write_text("mine")
    export(checkpoint, tmp_path / "out", overwrite=True)
    assert [file.read_text() for file in (tmp_path / "out").glob("*.kept.*")] == ["mine", "mine"]


@pytest.mark.parametrize("moment", ["_move_in", "write_card"])
def test_a_killed_export_does_not_block_the_next(checkpoint, tmp_path, moment):
    code = f"""
import os, sys, lexbert.hub.staging as staging
staging.{moment} = lambda *_: os._exit({KILLED})
with staging.staged(staging.Path(sys.argv[2])) as folder:
    staging.shutil.copytree(sys.argv[1], folder, dirs_exist_ok=True)
"""
    assert subprocess.run([sys.executable, "-c", code, checkpoint, tmp_path / "out"]).returncode == KILLED
    export(checkpoint, tmp_path / "out", overwrite=moment == "write_card")  # by then the model was whole
    assert not list((tmp_path / "out").glob(".staging"))
