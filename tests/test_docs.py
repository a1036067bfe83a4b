"""The code in the README and the guides runs on a tiny version of the demo's model, and prints what they show."""

import inspect
import json
import re
import shlex
import shutil

import openpyxl
import pytest
import torch
from tiny import ROOT, SAMPLE, save_encoder, write_records
from transformers import BertConfig, BertModel, BertTokenizer

from lexbert.cli.demo import FINDINGS
from lexbert.hub.checkpoints import load_lexicon
from lexbert.hub.standalone import save_lexicon
from lexbert.train import train

pytestmark = pytest.mark.xdist_group("docs")


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert found
    return found


def steps(page):
    """Each command of a guide, with the output that it shows."""
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")), re.MULTILINE)


def follow(page, lexbert, folder):
    """Yield each command's output as shown and as run. That of an edit cannot depend on the weights."""
    for line, shown in steps(page):
        program, *arguments = shlex.split(line)
        if program == "cat":
            (folder / arguments[0]).write_text(shown, "utf-8")
            continue
        result = lexbert(*arguments)
        assert result.code == 0, result.err
        if arguments[0] == "lexicon" and "--text" not in arguments:
            assert sorted((result.out + result.err).splitlines()) == sorted(shown.splitlines())
        yield shown, result


@pytest.fixture(scope="module")
def demo_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    characters = sorted(set((SAMPLE / "train.jsonl").read_text("utf-8").lower()) - set(" \n"))
    vocabulary = {token: n for n, token in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters])}
    sizes = {"hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    torch.manual_seed(0)
    for part in (BertModel(BertConfig(vocab_size=len(vocabulary), **sizes)), BertTokenizer(vocab=vocabulary)):
        part.save_pretrained(folder / "encoder")
    options = {"lexicon": [SAMPLE / "dictionary.tsv"], "encoder": folder / "encoder", "epochs": 12, "lr": 3e-3}
    train(SAMPLE / "train.jsonl", SAMPLE / "dev.jsonl", folder / "model", eval_every=12, effort="low", **options)
    lexicon = load_lexicon(folder / "model")[0]
    lexicon.use_cues(*FINDINGS)
    save_lexicon(lexicon, folder / "model")
    return folder / "model"


@pytest.fixture(autouse=True)
def _work_beside_the_model(demo_model, tmp_path, monkeypatch):
    shutil.copytree(demo_model, tmp_path / "demo-model")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "page", ["README.md", *(f"docs/{n}.md" for n in ("frames", "lexicon", "master-data", "speed", "transformers"))]
)
def test_python_examples_print_what_their_comments_show(page):
    """A comment beside a `print`, or under it, is its output. `…` stands for further digits."""
    code, printed = "\n".join(blocks(page, "python")), {}
    code = code.replace(', "术后可定期复查"]', ', "术后复查"]')  # only a real encoder can tell that one from the brand

    def record(*values):
        printed[inspect.currentframe().f_back.f_lineno] = " ".join(map(str, values))

    exec(code, {"print": record})
    shown = list(re.finditer(r"^ *print\(.*\)(?:  |\n)# (.*)", code, re.MULTILINE))
    assert shown
    for found in shown:
        assert re.fullmatch(re.escape(found[1]).replace("…", r"\d*"), printed[code.count("\n", 0, found.start()) + 1])


@pytest.mark.parametrize("page", ["docs/context.md", "docs/lexicon.md", "docs/master-data.md"])
def test_the_commands_of_a_guide(page, lexbert, tmp_path):
    assert list(follow(page, lexbert, tmp_path))


def test_the_icd_guide_ends_in_a_workbook_with_codes(lexbert, corpora, tmp_path):
    shutil.copy(corpora / "icd10" / "disease.csv", tmp_path)
    config = tmp_path / "demo-model" / "config.json"  # a tiny model knows no medicine, so it must trust the table more
    config.write_text(json.dumps(json.loads(config.read_bytes()) | {"bulk_bonus": 8.0}))
    [(shown, counted)] = [step for step in follow("docs/icd.md", lexbert, tmp_path) if "mentions" in step[0]]
    assert counted.out.split() == shown.split()
    header, *rows = openpyxl.load_workbook(tmp_path / "coded.xlsx")["Texts"].values
    codes = {row[0]: row[header.index("DISEASE id")] for row in rows}
    assert codes == {"001": "K35 | J45", "002": "M10 | B02", "003": "I63 | E11", "004": None}


def commands(page):
    return [shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines()]


def test_the_readmes_commands(lexbert, encoder, tmp_path, monkeypatch):
    """The models are tiny, training is cut short, and neither the server nor the upload starts."""
    assert commands("README.md") == commands("README.zh-CN.md")
    save_encoder("bert", tmp_path / "dslim" / "bert-base-NER", ["O", "B-ORG", "I-ORG"])
    for name in ("train.txt", "reviews.jsonl"):
        shutil.copy(SAMPLE / "dev.jsonl", tmp_path / name)
    write_records(tmp_path / "test.txt", [("口服他汀", [(2, 4, "DRUG")])])
    drugs = [f"他汀{number}号" for number in range(10)]
    files = {"drugs.txt": drugs, "notes.csv": ["text", *drugs], "companies.csv": ["name", "Fern"], "news.txt": ["Fern"]}
    for name, lines in files.items():
        (tmp_path / name).write_text("\n".join(lines), "utf-8")
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    more = {"train": ["--epochs=1"], "serve": ["--port=0", "--no-browser"], "push": ["--dry-run"]}
    for _, command, *arguments in commands("README.md")[2:]:
        tiny = ["--encoder", encoder()] * (command == "train" and "--from" not in arguments)
        result = lexbert(command, *arguments, *more.get(command, ()), *tiny)
        assert result.code == 0, result.err


def test_links_lead_to_pages_and_headings():
    for page in [*ROOT.glob("README*.md"), *(ROOT / "docs").glob("*.md")]:
        for name, heading in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
            text = (page.parent / name if name else page).read_text("utf-8", errors="replace")
            titles = re.findall(r"^#+ (.*)", text, re.MULTILINE)
            assert not heading or heading in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
