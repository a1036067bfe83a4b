"""The code in the README and the guides runs, on a tiny encoder."""

import re
import shlex
import shutil

import pytest
from tiny import ROOT, SAMPLE

from lexbert.train import train

pytestmark = pytest.mark.xdist_group("docs")


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert found
    return found


@pytest.fixture(scope="module")
def demo_model(encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs") / "model"
    options = {"lexicon": [SAMPLE / "dictionary.tsv"], "encoder": encoder(), "epochs": 1}
    train(SAMPLE / "train.jsonl", SAMPLE / "dev.jsonl", folder, **options)
    return folder


@pytest.fixture(autouse=True)
def _work_beside_the_model(demo_model, tmp_path, monkeypatch):
    shutil.copytree(demo_model, tmp_path / "demo-model")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", ["README.md", "docs/lexicon.md", "docs/speed.md", "docs/transformers.md"])
def test_python_examples(page, capsys):
    exec("\n".join(blocks(page, "python")), {})
    assert capsys.readouterr().out


def test_the_lexicon_commands(lexbert, tmp_path):
    for name, text in {"new-drugs.txt": "达喜\n", "texts.txt": "达喜还有吗\n", "other.csv": "达喜,DRUG\n"}.items():
        (tmp_path / name).write_text(text, "utf-8")
    for line in blocks("docs/lexicon.md", "sh")[0].replace("MODEL", "demo-model").splitlines():
        assert lexbert(*shlex.split(line, comments=True)[1:]).code == 0, line


def test_the_readmes_commands(lexbert, encoder, tmp_path, monkeypatch):
    """Training is cut short, and neither the server nor the upload starts."""
    for name in ("train.txt", "dev.txt", "test.txt"):
        shutil.copy(SAMPLE / "dev.jsonl", tmp_path / name)
    for name, text in {"drugs.txt": "达喜\n", "texts.txt": "达喜还有吗\n"}.items():
        (tmp_path / name).write_text(text, "utf-8")
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    more = {"train": ["--encoder", encoder(), "--epochs=1"], "serve": ["--port=0"], "push": ["--dry-run"]}
    for line in blocks("README.md", "sh")[1].splitlines():
        command, *arguments = shlex.split(line, comments=True)[1:]
        assert lexbert(command, *arguments, *more.get(command, ())).code == 0, line


def test_links_lead_to_pages_and_headings():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for name, heading in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
            text = (page.parent / name if name else page).read_text("utf-8", errors="replace")
            titles = re.findall(r"^#+ (.*)", text, re.MULTILINE)
            assert not heading or heading in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
