import json
import subprocess
import sys

import pytest

from lexbert.files import workbooks
from lexbert.files.sources import open_source
from lexbert.files.table_output import write_table
from lexbert.jobs.counting import Count, count_mentions, read_mentions
from lexbert.jobs.tagged_tables import tagged_sheets


def entity(word, kind="DRUG", **more):
    return {"start": 0, "end": len(word), "entity_group": kind, "word": word, "score": 0.5} | more


ASPIRIN = {"id": "007", "name": "阿司匹林"}
NEAR = [{"word": "阿司匹林", "similarity": 0.8} | ASPIRIN]
RECORDS = [
    {"text": "a", "entities": [entity("拜阿司匹灵", **ASPIRIN), entity("拜阿司匹灵", **ASPIRIN), entity("CRV", "CAR")]},
    {
        "text": "a",
        "entities": [entity("阿司匹林", **ASPIRIN), entity("ｃｒｖ", "car"), entity("APC", ids=["007", "8"])],
    },
    {"text": "b", "entities": []},
    {"line": 4, "error": "bad", "input": "{"},
    {"text": "c", "entities": [entity("阿斯匹林", near=NEAR), entity("=1", name="甲"), entity("甲", name="甲")]},
]
COUNTS = [
    Count("DRUG", "007", "阿司匹林", 3, 2, "拜阿司匹灵 (2) | 阿司匹林 (1)", ""),
    Count("CAR", "", "CRV", 2, 2, "CRV (1) | ｃｒｖ (1)", ""),
    Count("DRUG", "", "甲", 2, 1, "=1 (1) | 甲 (1)", ""),
    Count("DRUG", "", "APC", 1, 1, "APC (1)", "007 | 8"),
    Count("DRUG", "", "阿斯匹林", 1, 1, "阿斯匹林 (1)", ""),
]


@pytest.fixture
def tagged(tmp_path):
    path = tmp_path / "tagged.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in RECORDS))
    return path


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".tsv", ".xlsx", ".parquet"])
def test_every_output_of_tag_gives_the_same_counts(tagged, monkeypatch, suffix):
    monkeypatch.setattr(workbooks, "MAX_ROWS", 6)
    if suffix != ".jsonl":
        write_table(tagged.with_suffix(suffix), tagged_sheets(tagged.read_text().splitlines))
    with open_source(tagged.with_suffix(suffix)) as source:
        assert count_mentions(read_mentions(source)) == COUNTS


def test_counts_as_text_and_as_a_table(lexbert, tagged):
    assert lexbert("count", stdin=tagged.read_bytes()).out.splitlines()[:3] == [
        "type  id   name      mentions  texts  variants                       possible_ids",
        "DRUG  007  阿司匹林  3         2      拜阿司匹灵 (2) | 阿司匹林 (1)",
        "CAR        CRV       2         2      CRV (1) | ｃｒｖ (1)",
    ]
    lexbert("count", tagged, "--output", tagged.with_suffix(".xlsx"))
    with open_source(tagged.with_suffix(".xlsx")) as source:
        assert list(workbooks.rows(source))[1] == (2, [*COUNTS[0][:6], None])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "a"}', ':1: this record needs "entities"'),
        ('{"entities": []}\n{"entities": [{"word": 1, "entity_group": "A"}]}', ":2: this record needs"),
        ('{"entities": []}\n{"entities": [', ":2: this is not valid JSON"),
        ("id,text\n1,a", ":1: this table lacks the columns 'text_number'"),
        ("text_number,entity_word,entity_group\n1,a", ":2: this entity lacks"),
    ],
)
def test_other_files_are_refused(lexbert, content, message):
    result = lexbert("count", stdin=content.encode())
    assert (result.code, result.out, message in result.err) == (1, "", True)


def test_counting_needs_no_torch(tagged):
    command = [sys.executable, "-X", "importtime", "-m", "lexbert", "count", tagged]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert ("lexbert.jobs.counting" in imports, " torch" in imports) == (True, False)
