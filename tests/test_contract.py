"""Checkpoints under stock transformers: offline, with an empty cache, and with the project out of reach."""

import os
import sys

import pytest
from tiny import MARKINGS, ROOT, plant, without_project
from transformers.dynamic_module_utils import get_imports

from lexbert import Entry, LexBertForTokenClassification
from lexbert.distillation.shape import Shape

pytestmark = pytest.mark.xdist_group("contract")

SAVED = [*MARKINGS, "student"]
ENTRIES = [Entry("青岛", "LOC"), Entry("苹果", "ORG"), Entry("岛港")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("contract")


@pytest.fixture(scope="module")
def results(folder, planted, build):
    for marking in MARKINGS:
        for part in planted(marking, ENTRIES):
            part.save_pretrained(folder / marking)
        for part in build(marking, ENTRIES, crf=marking == "v1", boundary_loss=marking == "v1"):
            part.save_pretrained(folder / f"new-{marking}")
    model, tokenizer = planted("fused", ENTRIES)
    narrow = LexBertForTokenClassification(Shape(1, 1, 8).applied_to(model.config))
    for part in plant(narrow, tokenizer):
        part.save_pretrained(folder / "student")
    first = without_project(folder, "first", [f"use={m}" for m in SAVED] + [f"fine_tune=new-{m}" for m in MARKINGS])
    return first | without_project(folder, "second", [f"reload={name}-copy" for name in SAVED])


@pytest.mark.parametrize("marking", MARKINGS)
def test_auto_classes_and_pipelines(results, marking):
    expected = [[["QRX科技", "ORG", 2]], [["青岛港", "LOC", 0], ["鲁", "LOC", 3]], [["青岛", "LOC", 1003]], []]
    assert results[f"use={marking}"] == {
        "marking": marking,
        "model_type": "lexbert",
        "classes": ["LexBertPipeline", "TokenClassificationPipeline"],
        "base_model": True,
        "tagged": [expected] * 8,
    }


def test_a_narrowed_student_is_an_ordinary_checkpoint(results):
    assert results["use=student"] == results["use=fused"]


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_copy_outlives_its_original(results, name):
    assert results[f"reload={name}-copy"] == [[["青岛港", "LOC", 0], ["鲁", "LOC", 3], ["天气", "ORG", 4]]]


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
    imported = {name for file in files if file.suffix == ".py" for name in get_imports(file)}
    assert imported - sys.stdlib_module_names == {
        "filelock",
        "huggingface_hub",
        "numpy",
        "regex",
        "tokenizers",
        "torch",
        "transformers",
    }


@pytest.mark.skipif("LEXBERT_OLDEST_PYTHON" not in os.environ, reason=".ci/run sets this")
def test_a_checkpoint_loads_on_the_oldest_versions_that_the_docs_state(checkpoint, tmp_path):
    results = without_project(
        tmp_path, "oldest", ["versions=", "use=model"], python=os.environ["LEXBERT_OLDEST_PYTHON"]
    )
    for page in ("model_card.md", "docs/transformers.md"):
        assert all(f"`{name}` {version}" in (ROOT / page).read_text("utf-8") for name, version in results["versions="])
    assert [found[0] for found in results["use=model"]["tagged"]] == [[["QRX科技", "ORG", 2]]] * 8
