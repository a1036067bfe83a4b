"""`count --by`."""

import datetime
import json
import re

import openpyxl
import pytest

VISITS = [
    ("patient", "ward", "date", "text"),
    ("007", "内科", datetime.datetime(2024, 1, 5), "青岛，青岛，济南"),
    ("007", "内科", "20240120083000", "青岛"),
    ("008", "外科", "2024年12月1日", "青岛，QRX科技"),
    ("009", None, "不详", "济南"),
]


@pytest.fixture(params=["xlsx", "csv", "jsonl"])
def count(request, lexbert, checkpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    workbook = openpyxl.Workbook()
    for row in VISITS:
        workbook.active.append(row)
    workbook.save("visits.xlsx")
    (tmp_path / "cities.csv").write_text("城市表\n\nid,name,省\n01,青岛,山东\n02,济南,山东\n", "gb18030")
    lexbert("lexicon", "add", checkpoint, "--from", "LOC=cities.csv")
    lexbert("tag", checkpoint, "visits.xlsx", "--output", tagged := f"tagged.{request.param}")

    def count(*options, keys=""):
        if not keys:
            return lexbert("count", tagged, *options)
        assert lexbert("count", tagged, *options, "--output", "counts.jsonl").code == 0
        rows = map(json.loads, (tmp_path / "counts.jsonl").read_text("utf-8").splitlines())
        return [" ".join(str(row[key]) for key in keys.split(",")) for row in rows]

    return count


def test_counts_by_columns_by_month_and_by_the_master_table(count, tmp_path):
    assert count(
        "--by", "ward", "--by", "date:month", "--distinct", "patient", keys="ward,date,name,texts,distinct patient"
    ) == [
        "(blank) (no date) 济南 1 1",
        "内科 2024-01 青岛 2 1",
        "内科 2024-01 济南 1 1",
        "外科 2024-12 青岛 1 1",
        "外科 2024-12 QRX科技 1 1",
    ]
    by_province = "--by", "省", "--table", "cities.csv", "--totals"
    assert count(*by_province, keys="省,type,mentions,texts") == ["(blank) ORG 1 1", "山东 LOC 6 4"]
    (tmp_path / "cities.csv").write_text("id,省\n01,山东\n02,山东\n02,河北\n", "utf-8")
    assert count(*by_province, keys="省,mentions")[1:] == ["山东 4", "山东 | 河北 2"]
    assert "no column 'wrad'" in count("--by", "wrad").err
    assert "ward:month has no date" in count("--by", "ward:month").err

    count("--by", "ward", "--output", "report.xlsx")
    report = openpyxl.load_workbook("report.xlsx")
    assert list(report["By group"].values)[:2] == [
        ("name", "type", "id", "mentions", "(blank)", "内科", "外科"),
        ("青岛", "LOC", "01", 4, None, 3, 1),
    ]
    assert [len(chart.series) for chart in report["By group"]._charts] == [3]
    assert [row[2] for row in report["Names with no id"].values] == ["name", "QRX科技"]


def test_typed_dates_are_in_their_own_order(lexbert, tmp_path):
    days, entity = ["2024/1/4", "2024/1/10", "2024/10/1"], {"word": "青岛", "entity_group": "LOC", "start": 0, "end": 2}
    rows = (json.dumps({"day": day, "text": "青岛", "entities": [entity]}) for day in reversed(days))
    (tmp_path / "tagged.jsonl").write_text("\n".join(rows))
    assert re.findall(r"2024[/\d]+", lexbert("count", tmp_path / "tagged.jsonl", "--by", "day").out) == days
