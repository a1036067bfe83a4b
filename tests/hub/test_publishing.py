import json
import os
import subprocess
import sys

from huggingface_hub import ModelCard
from mock_hub import Repository
from tiny import EIGHT_SENTENCES, ROOT, spans, without_project, write_records

from lexbert import load


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_push_loads_by_its_id_without_the_project(lexbert, hub, checkpoint, tmp_path):
    for part in load(checkpoint):  # as after fine-tuning, when transformers has seen the folder's path
        part.save_pretrained(checkpoint)
    private = ["train.jsonl", "optimizer.pt", "training_args.bin", "my_script.py", "logs/events", ".training/state.pt"]
    for name in private:
        (checkpoint / name).parent.mkdir(exist_ok=True)
        (checkpoint / name).write_text("confidential")
    lexbert("lexicon", "add", checkpoint, "北京", "ORG", "--force")
    result = lexbert("push", checkpoint, "team/tagger")
    repository = hub["team/tagger"]
    assert (result.code, repository.private, repository.commits) == (0, True, 1)
    assert all(name in result.err for name in repository.files)
    assert not [name for name, data in repository.files.items() if b"confidential" in data or bytes(tmp_path) in data]
    assert "| `ORG` | 0 | 0 | 1 | 0 |" in ModelCard(repository.files["README.md"].decode()).text

    loaded = without_project(tmp_path, "hub", ["from_the_hub=team/tagger"], offline=False)
    assert loaded["from_the_hub=team/tagger"] == [[["济南", "LOC", 1], ["北京", "ORG", 4]]]
    command = [sys.executable, "-m", "lexbert", "tag", "team/tagger"]
    environment = os.environ | {"HF_HOME": str(tmp_path / "cache")}
    tagged = subprocess.run(command, input="回北京".encode(), env=environment, capture_output=True, check=True)
    assert spans(json.loads(tagged.stdout)["entities"]) == [(1, 3, "ORG")]


def test_training_can_end_in_a_push_and_the_card_stays_current(lexbert, hub, encoder, tmp_path):
    data, folder = write_records(tmp_path / "data.jsonl", EIGHT_SENTENCES), tmp_path / "model"
    arguments = ["train", "--train", data, "--dev", data, "--output", folder, "--encoder", encoder(), "--epochs=1"]
    assert "OWNER/NAME" in lexbert(*arguments, "--push-to-hub", "a/b/c").err
    assert not folder.exists()
    assert lexbert(*arguments, "--push-to-hub", "team/tagger", "--public").code == 0
    files = hub["team/tagger"].files
    assert not hub["team/tagger"].private
    assert files == {path.name: data for path, data in contents(folder).items() if ".cache" not in path.parts}
    assert not [
        name for name, data in files.items() for place in (tmp_path, ROOT, encoder()) if str(place).encode() in data
    ]

    lexbert("lexicon", "add", folder, "北京", "LOC")
    lexbert("push", folder, "team/tagger", "--public")
    assert b"| `LOC` | 0 | 1 | 0 | 0 |" in files["README.md"]
    (folder / "README.md").write_text("# Our tagger\n\n这是我们的药品识别模型。", "gb18030")
    lexbert("push", folder, "team/tagger", "--public")
    assert b"# Our tagger" in files["README.md"]


def test_a_public_repository_is_used_only_if_asked_and_loses_stale_weights(lexbert, hub, checkpoint):
    hub["team/open"] = repository = Repository(private=False, files={"model.onnx": b"old", "NOTES.md": b"kept"})
    assert "--public" in lexbert("push", checkpoint, "team/open").err
    assert repository.commits == 0
    lexbert("push", checkpoint, "team/open", "--public")
    assert {"model.onnx", "NOTES.md", "model.safetensors"} - repository.files.keys() == {"model.onnx"}


def test_a_failed_upload_changes_nothing(lexbert, hub, checkpoint):
    before = contents(checkpoint)
    result = lexbert("push", checkpoint, "team/full")
    assert (result.code, "the upload failed" in result.err) == (1, True)
    assert (hub["team/full"].files, contents(checkpoint)) == ({}, before)


def test_nothing_is_sent_on_a_dry_run_or_for_an_incomplete_model(lexbert, hub, checkpoint):
    assert "lexicon.txt" in lexbert("push", checkpoint, "team/tagger", "--dry-run").out
    (checkpoint / "tagging_decode.py").unlink()
    assert (
        "tagging_decode.py: this part of the model's code is missing" in lexbert("push", checkpoint, "team/tagger").err
    )
    assert not hub


def test_a_push_has_the_corrections_and_no_trace_of_a_removed_word(lexbert, hub, checkpoint, tmp_path):
    lexbert("lexicon", "add", checkpoint, "张三", "ORG")
    lexbert("lexicon", "add", checkpoint, "回.", "TRIP", "--pattern", "--new-type", "--id", "007")
    for word in ("张三", "天气"):
        lexbert("lexicon", "remove", checkpoint, word)
    lexbert("push", checkpoint, "team/tagger")
    uploaded = b"".join(data for name, data in hub["team/tagger"].files.items() if name.endswith(".txt")).decode()
    assert ("张三" in uploaded, "天气" in uploaded) == (False, False)
    loaded = without_project(tmp_path, "hub", ["from_the_hub=team/tagger"], offline=False)
    assert loaded["from_the_hub=team/tagger"] == [[["济南", "LOC", 1], ["回北", "TRIP", 3]]]


def test_a_hub_id_gives_the_whole_checkpoint_at_any_revision(lexbert, hub, checkpoint, tmp_path, monkeypatch):
    lexbert("push", checkpoint, "team/tagger")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
    subprocess.run([sys.executable, "-m", "lexbert", "push", "team/tagger@v1", "team/copy"], check=True)
    assert hub["team/copy"].files == hub["team/tagger"].files
    assert [path.name for path in (tmp_path / "cache").glob("*/refs/*")] == ["v1"]
