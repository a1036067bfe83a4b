"""Checkpoints under stock transformers: offline, with an empty cache, and with the project out of reach."""

import json
import os
import subprocess
import sys

import pytest
from tiny import MARKINGS, ROOT
from transformers.dynamic_module_utils import get_imports

from lexbert import Entry

pytestmark = pytest.mark.xdist_group("contract")

ENTRIES = [Entry("青岛", "LOC"), Entry("苹果", "ORG"), Entry("岛港")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("contract")


def run(folder, name, steps):
    environment = os.environ | {"HF_HOME": str(folder / f"{name}-cache"), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-I", ROOT / "tests" / "without_project.py", f"{name}.json", *steps]
    done = subprocess.run(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads((folder / f"{name}.json").read_text())


@pytest.fixture(scope="module")
def results(folder, planted, build):
    for marking in MARKINGS:
        for part in planted(marking, ENTRIES):
            part.save_pretrained(folder / marking)
        for part in build(marking, ENTRIES):
            part.save_pretrained(folder / f"new-{marking}")
    first = run(folder, "first", [f"use={m}" for m in MARKINGS] + [f"fine_tune=new-{m}" for m in MARKINGS])
    return first | run(folder, "second", [f"reload={marking}-copy" for marking in MARKINGS])


@pytest.mark.parametrize("marking", MARKINGS)
def test_auto_classes_and_pipelines(results, marking):
    expected = [[["QRX科技", "ORG", 2]], [["青岛港", "LOC", 0], ["鲁", "LOC", 3]], [["青岛", "LOC", 1003]], []]
    assert results[f"use={marking}"] == {
        "marking": marking,
        "classes": ["LexBertPipeline", "TokenClassificationPipeline"],
        "base_model": True,
        "tagged": [expected] * 8,
    }


@pytest.mark.parametrize("marking", MARKINGS)
def test_a_saved_copy_outlives_its_original(results, marking):
    assert results[f"reload={marking}-copy"] == [[["青岛港", "LOC", 0], ["鲁", "LOC", 3], ["天气", "ORG", 4]]]


@pytest.mark.parametrize("marking", MARKINGS)
def test_the_stock_trainer_with_a_new_label_set(results, marking):
    tuned = results[f"fine_tune=new-{marking}"]
    expected = [[["青岛", "CITY", 2]], [["苹果公司", "FIRM", 0], ["济南", "CITY", 5]], [], [["苹果", "FOOD", 3]]]
    assert tuned["tagged"] == expected
    with_lexicon, without = tuned["losses"]
    assert (with_lexicon != without) == (marking != "none")


def test_a_checkpoint_holds_no_pickle_and_needs_only_what_torch_and_transformers_install(checkpoint):
    files = list(checkpoint.glob("[!.]*"))
    assert {file.suffix for file in files} == {".json", ".py", ".safetensors", ".txt"}
    assert {file.name for file in files if file.suffix == ".py"} == {f.name for f in ROOT.glob("*.py")} - {"train.py"}
    imported = {name for file in checkpoint.glob("*.py") for name in get_imports(file)}
    assert imported - sys.stdlib_module_names == {"filelock", "numpy", "tokenizers", "torch", "transformers"}
