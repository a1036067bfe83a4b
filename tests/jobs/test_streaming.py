import json
import re

import pytest
from filelock import FileLock
from tiny import EIGHT_SENTENCES, killed_after, launch_two, spans, write_records

from lexbert.jobs import streaming as jobs


def write_texts(path, count):
    rows = ({"id": n, "text": EIGHT_SENTENCES[n % 8][0] + "好" * (n % 5)} for n in range(count))
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    return path


@pytest.fixture
def stopped(lexbert, checkpoint, tmp_path, monkeypatch):
    """The arguments of a job of 10 lines, the third of them bad, that was stopped after 6."""
    source = write_texts(tmp_path / "in.jsonl", 10)
    source.write_text(source.read_text("utf-8").replace('{"id": 2', '{"id" 2'), "utf-8")
    arguments = ["tag", checkpoint, source, "--output", tmp_path / "out.jsonl"]
    monkeypatch.setattr(jobs, "LINES_PER_CHUNK", 3)
    with monkeypatch.context() as patch:
        calls, tag = iter([False, False, True]), jobs.tag

        def tag_until_stopped(*args, **kwargs):
            if next(calls):
                raise KeyboardInterrupt
            return tag(*args, **kwargs)

        patch.setattr(jobs, "tag", tag_until_stopped)
        assert lexbert(*arguments).code != 0
    assert not (tmp_path / "out.jsonl").exists()
    return arguments


def test_other_fields_are_kept_and_a_bad_record_costs_only_itself(lexbert, checkpoint):
    lines = ['{"id": 12345678901234567890, "body": "去青岛", "x": ["\\ud800"]}', "", "{oops", '{"body": "济南"}']
    result = lexbert("tag", checkpoint, "--field", "body", stdin="\n".join(lines).encode())
    first, bad, last = map(json.loads, result.out.splitlines())
    assert (spans(first.pop("entities")), first) == ([(1, 3, "LOC")], json.loads(lines[0]))
    assert (bad["line"], spans(last["entities"]), result.code) == (3, [(0, 2, "LOC")], 1)
    assert "standard input:3: this is not valid JSON" in result.err


def test_no_field_is_lost(lexbert, checkpoint):
    lines = [
        '{"text": "好", "sum": 12345678901234567.89}',
        '{"text": "好", "entities": {"urls": 1}}',
        '{"text": null, "id": 3}',
    ]
    exact, renamed, bad = lexbert("tag", checkpoint, stdin="\n".join(lines).encode()).out.splitlines()
    assert exact == lines[0][:-1] + ', "entities": []}'
    assert json.loads(renamed) == {"text": "好", "input_entities": {"urls": 1}, "entities": []}
    assert json.loads(bad)["input"] == lines[2]


def test_a_users_folder_is_not_taken_for_a_stopped_job(lexbert, checkpoint, tmp_path):
    (tmp_path / "out.partial").mkdir()
    (tmp_path / "out.partial" / "notes.txt").write_text("mine")
    assert "other files" in lexbert("tag", checkpoint, "--output", tmp_path / "out", stdin=b"text").err
    assert (tmp_path / "out.partial" / "notes.txt").exists()


def test_a_stopped_job_continues(lexbert, stopped, tmp_path):
    with (tmp_path / "out.jsonl.partial" / "records.jsonl").open("a") as records:
        records.write('{"id": 6, "te')  # written, but not yet counted
    result = lexbert(*stopped)
    assert "after its first 6 records" in result.err
    assert (result.code, "could not be read: 1." in result.err) == (1, True)
    assert (tmp_path / "out.jsonl").read_text("utf-8") == lexbert(*stopped[:3]).out
    assert not (tmp_path / "out.jsonl.partial").exists()


@pytest.mark.parametrize("change", ["input", "lexicon", "options", "weights"])
def test_a_stopped_job_is_not_mixed_with_another(lexbert, stopped, checkpoint, tmp_path, change):
    done = (tmp_path / "out.jsonl.partial" / "records.jsonl").read_bytes()
    if change == "input":
        write_texts(stopped[2], 10)
    elif change == "lexicon":
        lexbert("lexicon", "add", checkpoint, "北京", "LOC")
    elif change == "weights":
        (checkpoint / "model.safetensors").touch()
    assert "delete this folder" in lexbert(*stopped, *["--explain"] * (change == "options")).err
    assert (tmp_path / "out.jsonl.partial" / "records.jsonl").read_bytes() == done


def test_two_jobs_do_not_share_an_output(lexbert, stopped, tmp_path):
    with FileLock(tmp_path / "out.jsonl.partial" / "lock"):
        assert "another job is writing" in lexbert(*stopped).err


def test_a_killed_job_continued_by_two_processes_gives_the_file_of_one(lexbert, checkpoint, tmp_path):
    arguments = ["tag", checkpoint, write_texts(tmp_path / "in.jsonl", 6000), "--output"]
    killed_after("lexbert.jobs.partial_output:PartialOutput.append", *arguments, tmp_path / "two.jsonl")
    assert "Continuing a stopped job" in launch_two("-m", "lexbert", *arguments, tmp_path / "two.jsonl").stderr
    lexbert(*arguments, tmp_path / "one.jsonl")
    one = (tmp_path / "one.jsonl").read_text("utf-8")
    assert [json.loads(line)["id"] for line in one.splitlines()] == [*range(6000)]
    assert (tmp_path / "two.jsonl").read_text("utf-8") == one


def test_processes_leave_their_group_before_the_interpreter_shuts_down(tmp_path):
    """Gloo's threads end only once nothing holds the group, as a module that is imported after it can."""
    (tmp_path / "job.py").write_text(
        "import atexit, pathlib, torch\n"
        "def threads(): return sum('gloo' in f.read_text() for f in pathlib.Path('/proc/self/task').glob('*/comm'))\n"
        "atexit.register(lambda: print(f'left {threads()}'))\n"  # registered first, so it runs last
        "from lexbert.jobs.parallel import processes\n"
        "assert processes().num_processes == 2 and threads()\n"
        "import torch.distributed.nn.functional, lexbert.modeling_lexbert\n"
    )
    assert re.findall(r"left\s*(\d+)", launch_two(tmp_path / "job.py").stdout) == ["0", "0"]


def test_two_processes_count_each_example_once(lexbert, checkpoint, tmp_path):
    arguments = ["evaluate", checkpoint, write_records(tmp_path / "gold.jsonl", EIGHT_SENTENCES[:7]), "--json"]
    assert (
        launch_two("-m", "lexbert", *arguments, "--lexicon-report").stdout
        == lexbert(*arguments, "--lexicon-report").out
    )


def test_colour_shows_entities_and_disarms_control_characters(lexbert, checkpoint):
    shown = lexbert("tag", checkpoint, "--color", stdin="\x1b[2J[bold]去青岛".encode()).out
    assert shown.startswith("␛[2J[bold]去\x1b[")
    assert "[青岛 LOC 0." in shown
