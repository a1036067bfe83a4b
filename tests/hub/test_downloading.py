"""Loading from a Hub that is slow, broken or out of reach."""

import socket
import tarfile

import pytest
from huggingface_hub import constants, snapshot_download
from mock_hub import Repository
from tiny import EIGHT_SENTENCES, ROOT, not_on_windows, save_encoder, without_project, write_records

from lexbert import LexBertTokenizer, load
from lexbert.checkpoint_code import code_files


@pytest.fixture
def repository(lexbert, hub, checkpoint, monkeypatch):
    monkeypatch.setattr("huggingface_hub.utils._http.time.sleep", lambda _: None)
    lexbert("lexicon", "add", checkpoint, "北京", "ORG", "--force")
    lexbert("push", checkpoint, "team/tagger")
    return hub["team/tagger"]


@pytest.fixture
def cut_off(hub, monkeypatch):
    """A function after which the Hub's address is a port on loopback where nothing listens."""

    def cut():
        monkeypatch.setattr(constants, "ENDPOINT", url := f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
        monkeypatch.setattr("huggingface_hub.utils._http.time.sleep", lambda _: pytest.fail("it waited to try again"))

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield cut


@not_on_windows
def test_corrections_load_wherever_the_cache_keeps_its_files(repository, tmp_path):
    link = tmp_path / snapshot_download("team/tagger") / "lexicon.txt"
    (tmp_path / "blobs" / "3f").mkdir(parents=True)
    moved = link.resolve().rename(tmp_path / "blobs" / "3f" / "3fa4")
    link.unlink()
    link.symlink_to(moved)
    for tokenizer in (LexBertTokenizer.from_pretrained("team/tagger"), load("team/tagger")[1]):
        assert "北京" in tokenizer.lexicon


@pytest.mark.parametrize("name", ["lexicon.corrections.txt", "lexicon.txt", "config.json"])
def test_a_file_that_fails_to_download_is_an_error_and_a_retry_works(repository, name):
    repository.failing = {name}
    with pytest.raises((OSError, ValueError), match="could not be downloaded"):
        LexBertTokenizer.from_pretrained("team/tagger")
    repository.failing = set()
    assert "北京" in LexBertTokenizer.from_pretrained("team/tagger").lexicon


def test_a_repository_may_have_no_corrections(repository):
    del repository.files["lexicon.corrections.txt"]
    assert "青岛" in LexBertTokenizer.from_pretrained("team/tagger").lexicon


def test_an_interrupted_first_load_can_be_repeated(repository, tmp_path):
    repository.failing = {"lexicon_tables.py"}  # the furthest from any entry point
    with pytest.raises(AssertionError, match=r"lexicon_tables|connect"):
        without_project(tmp_path, "hub", ["hurry=", "from_the_hub=team/tagger"], offline=False)
    repository.failing = set()
    loaded = without_project(tmp_path, "hub", ["from_the_hub=team/tagger"], offline=False)
    assert loaded["from_the_hub=team/tagger"] == [[["济南", "LOC", 1], ["北京", "ORG", 4]]]


@pytest.mark.parametrize("command", ["tag team/other", "import team/other --output m", "train --output m --train t"])
def test_with_the_hub_out_of_reach_the_message_names_the_ways_out(lexbert, cut_off, command, tmp_path, monkeypatch):
    monkeypatch.chdir(write_records(tmp_path / "t", EIGHT_SENTENCES).parent)
    cut_off()
    result = lexbert(*command.split())
    assert (result.code, "HF_ENDPOINT" in result.err, "local folder" in result.err) == (1, True, True)


def test_with_the_hub_out_of_reach_a_whole_download_is_used_and_half_of_one_is_not(lexbert, repository, hub, cut_off):
    hub["team/half"] = Repository(True, repository.files, failing={"lexicon.corrections.txt"})
    with pytest.raises(OSError, match="could not be downloaded"):
        LexBertTokenizer.from_pretrained("team/half")
    load("team/tagger")
    cut_off()
    assert "北京" in load("team/tagger")[1].lexicon
    assert "only partly downloaded" in lexbert("lexicon", "list", "team/half").err


@pytest.mark.parametrize("model_type", ["bert", "roberta", "xlm-roberta"])
def test_a_folder_with_no_vocabulary_is_refused(lexbert, tmp_path, model_type):
    folder = save_encoder(model_type, tmp_path / "stock", ["O", "B-LOC", "I-LOC"])
    for file in folder.glob("tokenizer*"):
        file.unlink()
    data = write_records(tmp_path / "data.jsonl", EIGHT_SENTENCES)
    for command in (["import", folder], ["train", "--train", data, "--encoder", folder]):
        assert "has no vocabulary" in lexbert(*command, "--output", tmp_path / "model").err


def test_a_push_over_an_earlier_layout_leaves_only_the_present_modules(lexbert, hub, checkpoint, tmp_path):
    with tarfile.open(ROOT / "tests" / "format_2" / "stored.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    files = {file.name: file.read_bytes() for file in (tmp_path / "fused").iterdir()}
    hub["team/tagger"] = Repository(True, files | {"handler.py": b"mine"})
    assert lexbert("push", tmp_path / "fused", "team/tagger").code == 0
    assert {name for name in hub["team/tagger"].files if name.endswith(".py")} == {
        "handler.py",
        *code_files(checkpoint),
    }
