"""The project as users install it, away from the checkout."""

import importlib.metadata
import os
import runpy
import subprocess
import sys

import pytest
from tiny import ROOT

from lexbert.configuration_lexbert import MIN_TRANSFORMERS

PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


@pytest.mark.parametrize("source", ["wheel", "git", "a clone whose links are text files"])
def test_an_installed_copy_runs_the_demo(source, encoder, tmp_path):
    if source == "wheel":
        subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, ROOT], check=True)
        [requirement] = tmp_path.glob("*.whl")
    elif not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    elif source == "git":
        requirement = f"git+{ROOT.as_uri()}"
    else:
        as_on_windows = ["-c", "core.symlinks=false", "-c", "core.autocrlf=true"]
        subprocess.run(["git", "clone", "--quiet", *as_on_windows, ROOT, requirement := tmp_path / "clone"], check=True)
        assert (requirement / "src" / "lexbert" / "train.py").read_text() == "../../train.py"
    site = tmp_path / "site"
    subprocess.run([*PIP, "install", *OFFLINE, "--target", site, requirement], check=True)
    assert {path.name for path in ROOT.glob("*.py")} < {path.name for path in (site / "lexbert").iterdir()}
    assert list((site / "bin").glob("lexbert*"))

    demo = [sys.executable, "-m", "lexbert", "demo", "--encoder", encoder(), "--layers=1", "--epochs=1"]
    done = subprocess.run(
        demo, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert "The paper's sentence" in done.stdout
    assert (tmp_path / "demo-model" / "modeling_lexbert.py").is_file()


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
def test_an_older_transformers_is_told_the_minimum_that_the_docs_state(monkeypatch):
    for page in ("model_card.md", "docs/transformers.md"):
        assert f"`transformers` {MIN_TRANSFORMERS}" in (ROOT / page).read_text("utf-8")
    monkeypatch.setattr(importlib.metadata, "version", lambda _: "5.19.0")
    with pytest.raises(ImportError, match=f"transformers>={MIN_TRANSFORMERS} is required"):
        runpy.run_module("lexbert.configuration_lexbert")
