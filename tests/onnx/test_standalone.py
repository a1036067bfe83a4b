"""An export in a process that can import only what it is meant to need."""

import json
import re
import shutil
import subprocess
import sys
from importlib.metadata import packages_distributions

import numpy as np
import pytest
from onnxruntime import InferenceSession
from tiny import EIGHT_SENTENCES, ROOT, spans, write_records
from tokenizers import Tokenizer

from lexbert import Entry, load, tag
from lexbert.hub.publishing import files_to_upload
from lexbert.hub.staging import staged
from lexbert.onnx.export import export
from lexbert.tagging_windows import CPU_PASS

TEXTS = "船到青岛港\n从北京回濟南\n口服100mg\n"
GUARD = """
import sys

class Guard:
    def find_spec(self, name, path=None, target=None):
        if name in {}:
            raise ModuleNotFoundError(name, name=name)

sys.meta_path.insert(0, Guard())
"""


@pytest.fixture(scope="module")
def exported(planted, tmp_path_factory):
    model, folder = tmp_path_factory.mktemp("model"), tmp_path_factory.mktemp("export")
    for part in planted("fused", [Entry("青岛港", "LOC", id="007", name="青岛港区")], crf=True):
        part.save_pretrained(model)
    export(model, folder)
    return folder


@pytest.fixture
def folder(exported, tmp_path):
    return shutil.copytree(exported, tmp_path / "export")


def run(code, refused, *arguments):
    command = [sys.executable, "-c", GUARD.format(set(refused)) + code, *map(str, arguments)]
    return subprocess.run(command, input=TEXTS, capture_output=True, encoding="utf-8")


def run_alone(folder, code, *arguments):
    """Of all that is installed, only the export's requirements can be imported."""
    required = set(re.findall(r"^[\w-]+", (folder / "requirements.txt").read_text(), re.MULTILINE))
    others = [
        name for name, found in packages_distributions().items() if found[0].lower().replace("_", "-") not in required
    ]
    assert {"torch", "transformers"} < set(others)
    return run(code, [*others, "lexbert"], *arguments)


def run_script(folder, *arguments):
    code = "import runpy; del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
    return run_alone(folder, code, folder / "tag.py", *arguments)


def test_the_script_prints_what_the_command_prints_and_follows_edits(lexbert, folder):
    edit = """
sys.path.insert(0, sys.argv[1])
from lexbert_core import load
model, tokenizer = load(sys.argv[1])
tokenizer.lexicon.force("北京", "LOC", id="010")
tokenizer.lexicon.add(r"\\d+mg", "DOSE", pattern=True, new_type=True)
tokenizer.save_pretrained(sys.argv[1])
"""
    assert run_alone(folder, edit, folder).stderr == ""
    done = run_script(folder, "--explain", "--near", 1)
    printed = done.stdout
    assert printed == lexbert("tag", folder, "--explain", "--near", 1, stdin=TEXTS.encode()).out, done.stderr
    found = {e["word"]: e.get("id") for line in printed.splitlines() for e in json.loads(line)["entities"]}
    assert {"青岛港": "007", "北京": "010", "100mg": None}.items() <= found.items()


def test_the_script_reads_tables_and_names_what_is_wrong(folder, tmp_path):
    (tmp_path / "a.csv").write_text("编号,内容\n1,船到青岛港\n2,多,余\n", "gb18030")
    done = run_script(folder, tmp_path / "a.csv", "--field", "内容")
    assert spans(json.loads(done.stdout.splitlines()[0])["entities"]) == [(2, 5, "LOC")]
    assert done.returncode == 1
    assert "lines that could not be read: 1" in done.stderr
    (tmp_path / "a.parquet").write_bytes(b"PAR1\x15")
    assert run_script(folder, tmp_path / "a.parquet").stderr == "Error: This needs pyarrow. Run: pip install pyarrow\n"


def test_the_commands_import_no_torch(folder, tmp_path):
    code = """
from fastapi.testclient import TestClient
from lexbert.cli import app
from lexbert.serving import create_app
_, model, gold, output = sys.argv
app(["tag", model, "--output", output], standalone_mode=False)
app(["evaluate", model, gold, "--lexicon-report", "--html", output + ".html"], standalone_mode=False)
with TestClient(create_app(model), base_url="http://localhost") as client:
    print(client.post("/tag", json={"inputs": "他去了济南"}).text)
"""
    gold = write_records(tmp_path / "gold.jsonl", EIGHT_SENTENCES[:2])
    done = run(code, ["torch", "transformers", "accelerate", "datasets"], folder, gold, tmp_path / "tagged.csv")
    assert "Macro F1: 1.0000" in done.stdout, done.stderr
    assert spans(json.loads(done.stdout.splitlines()[-1])) == [(3, 5, "LOC")]
    assert "青岛港区" in (tmp_path / "tagged.csv").read_text("utf-8")


def test_a_push_carries_the_code_and_nothing_else(folder):
    names = {file.relative_to(folder).as_posix() for file in folder.rglob("[!.]*") if file.is_file()}
    (folder / "mine.py").write_text("")
    assert {"tag.py", "requirements.txt", "lexbert_core/onnx/runtime.py"} < set(files_to_upload(folder)) == names


def test_a_model_in_its_place_leaves_none_of_its_code(folder, checkpoint):
    with staged(folder) as staging:
        shutil.copytree(checkpoint, staging, dirs_exist_ok=True)
    assert not [name for name in ("tag.py", "requirements.txt", "lexbert_core") if (folder / name).exists()]
    assert spans(tag(*load(folder), ["济南"])[0]) == [(0, 2, "LOC")]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("config.json", '"threshold": null', '"threshold": 2', "Give a number from"),
        ("config.json", '"window"', '"widow"', "config.json is damaged"),
        ("config.json", '"format_version": 1', '"format_version": 9', "Upgrade lexbert"),
        ("tokenizer.json", "{", "", "tokenizer.json is damaged"),
    ],
)
def test_a_damaged_file_is_named(lexbert, folder, name, old, new, message):
    (folder / name).write_text((folder / name).read_text("utf-8").replace(old, new), "utf-8")
    assert message in lexbert("tag", folder, stdin=b"text").err


def test_the_guide_s_example(folder):
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "export.md").read_text("utf-8"), re.DOTALL)
    code = code.replace("DRUG", "ORG").replace('"fast-model"', "sys.argv[1]")
    assert run_alone(folder, code, folder).stdout.strip() == re.search(r"^# (.*)", code, re.MULTILINE)[1]
    assert "可定" in load(folder)[1].lexicon


def test_the_graph_takes_the_inputs_that_the_guide_describes(folder):
    model, tokenizer = load(folder)
    tokenizer.lexicon.add("船", "ORG", "bulk")
    config = json.loads((folder / "config.json").read_bytes())
    ids = Tokenizer.from_file(str(folder / "tokenizer.json")).encode("船到青岛港", add_special_tokens=False).ids
    features = np.zeros((8, 8 * len(config["lexicon_types"])), dtype=np.uint8)
    features[[1, 3, 4, 5], [8 * 1 + 3, 0, 1, 2]] = 1
    inputs = {
        "input_ids": [config["cls_token_id"], *ids, config["sep_token_id"], config["pad_token_id"]],
        "position_ids": [*range(7), 0],
        "segments": [1] * 7 + [0],
        "anchors": [[0, 0]] * 8,
        "features": features,
    }
    [batch] = model.config.cutter.cut(tokenizer.read(["船到青岛港", "到" * 6]), CPU_PASS).batches
    assert {name: array[1].tolist() for name, array in batch._asdict().items()} == inputs | {
        "features": features.tolist()
    }
    [[scores]] = InferenceSession(folder / "model.onnx").run(["scores"], {n: np.array([v]) for n, v in inputs.items()})
    assert scores[3:6].argmax(axis=1).tolist() == [1, 2, 3]
