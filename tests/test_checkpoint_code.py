import tarfile

import pytest
from tiny import ROOT, without_project

from lexbert import load
from lexbert.checkpoint_code import code_files
from lexbert.hub.card import write_card
from lexbert.pipeline_lexbert import LexBertPipeline


@pytest.fixture(params=["format_1/models.tar.xz", "format_2/stored.tar.xz"])
def earlier(request, tmp_path):
    with tarfile.open(ROOT / "tests" / request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    (tmp_path / "fused" / "text.py").write_text("mine")
    return tmp_path / "fused"


def python_files(folder):
    return {file.name: file.read_bytes() for file in folder.glob("*.py")}


@pytest.mark.parametrize("saved", ["config", "model", "tokenizer", "pipeline", "an edit"])
def test_saving_over_an_earlier_layout_leaves_no_stale_module(lexbert, earlier, checkpoint, saved):
    model, tokenizer = load(earlier)
    if saved == "an edit":
        lexbert("lexicon", "add", earlier, "上班", "ORG")
    else:
        pipeline = LexBertPipeline(model=model, tokenizer=tokenizer)
        {"config": model.config, "model": model, "tokenizer": tokenizer, "pipeline": pipeline}[saved].save_pretrained(
            earlier
        )
    assert python_files(earlier) == python_files(checkpoint) | {"text.kept.py": b"mine"}


@pytest.mark.parametrize("order", [1, -1])
def test_so_does_a_checkpoint_s_own_code(earlier, checkpoint, order):
    without_project(earlier.parent, "save", [f"save_over_fused={name}" for name in ("model", "tokenizer")[::order]])
    assert python_files(earlier) == python_files(checkpoint) | {"text.kept.py": b"mine"}


def test_the_card_has_a_line_for_each_module(checkpoint):
    write_card(checkpoint)
    lines = [line for line in (checkpoint / "README.md").read_text("utf-8").splitlines() if ".py` |" in line]
    assert sorted(line.split("`")[1] for line in lines) == sorted(code_files(checkpoint))
    assert [line.split("`")[1] for line in lines if "Writes" in line] == ["lexicon_files.py", "checkpoint_code.py"]
