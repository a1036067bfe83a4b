"""Workbooks as other programs write them, through the readers of dictionaries and of texts."""

import io
import logging
import re
import zipfile
from datetime import date

import openpyxl
import pyarrow.parquet
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from lexbert.dictionaries import read_dictionary
from lexbert.errors import InputError
from lexbert.files.sources import Source
from lexbert.files.table_output import write_table
from lexbert.files.text_stream import open_texts, read_texts
from lexbert.jobs.tagged_tables import tagged_sheets

SHEET = "xl/worksheets/sheet1.xml"
CODES = [["编码", "名称"], [(401.9, "0.0"), "高血压"], [(401.9, "0.00"), "原发性高血压"], [(8.5, "000.0"), "肠炎"]]


def save(path, rows, merged=()):
    """A cell may be a number with its format."""
    workbook = openpyxl.Workbook()
    for row, cells in enumerate(rows, 1):
        for column, cell in enumerate(cells, 1):
            value, code = cell if isinstance(cell, tuple) else (cell, None)
            written = workbook.active.cell(row, column, value)
            written.number_format = code or written.number_format
    for cells in merged:
        workbook.active.merge_cells(cells)
    workbook.save(path)
    return path


def rewritten(path, part, pattern, replacement):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    parts[part], count = re.subn(pattern, replacement, parts[part])
    assert count
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def ids(path):
    return [entry.id for entry in read_dictionary(f"D={path}")]


def texts(path):
    with open_texts(path) as stream:
        return list(stream.texts())


@pytest.mark.parametrize("block", [50, 2**22])
@pytest.mark.parametrize(
    "change",
    [
        (SHEET, "<sheetData>", "<sheetData>"),
        (SHEET, '<dimension ref="[^"]*"', '<dimension ref="1:4"'),
        (SHEET, ' r="[A-Z]*[0-9]+"', ""),
        (SHEET, '<c (r="[^"]*") ([^>]*)>', r"<c \2 \1>"),
        (SHEET, r"<(/?)(row|c|v)\b", r"<\1x:\2"),
        (SHEET, "><(row|c|v)", r">\n  <\1"),
        ("xl/styles.xml", "<fill>.*?</fill>", "<fill/>"),
    ],
    ids=["usual", "rows as dimension", "no addresses", "address last", "prefix", "indented", "empty fill"],
)
def test_ids_are_read_as_they_are_shown(tmp_path, monkeypatch, change, block):
    monkeypatch.setattr("lexbert.files.xlsx_details.BLOCK_BYTES", block)
    assert ids(rewritten(save(tmp_path / "t.xlsx", CODES), *change)) == ["401.9", "401.90", "008.5"]


def test_formats_are_found_far_from_the_corner(tmp_path):
    rows = [[], *([None] * 26 + row for row in CODES)]
    assert ids(save(tmp_path / "t.xlsx", rows)) == ["401.9", "401.90", "008.5"]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (3.70202199003071e17, "the cell A3 has a number of over 15 digits"),
        ("=B3", "the cell A3 has a formula with no saved value"),
        (date(2024, 3, 1), "this id has become the date 2024-03-01"),
    ],
)
def test_a_lost_id_is_an_error_and_a_column_that_is_not_used_is_none(tmp_path, cell, message):
    path = save(tmp_path / "t.xlsx", [["编码", "名称"], ["P1", "张三"], [cell, "李四"]])
    with pytest.raises(InputError, match=f"t.xlsx:3: {message}"):
        ids(path)
    assert ids(f"{path}::id=") == ["", ""]


@pytest.mark.parametrize("rows", [[["text"], ["好"], ["=A2"]], [["text", "n"], ["好", "=1"], ["=A2", 2]]])
def test_a_formula_with_no_value_is_not_an_empty_text(tmp_path, rows):
    with pytest.raises(InputError, match=r"t\.xlsx:3: the cell A3 has a formula with no saved value"):
        texts(save(tmp_path / "t.xlsx", rows))


@pytest.mark.parametrize("rows", [[["=1"]], [["=1"], [None], ["好"]], [["好", "LOC"], ["=A1", "LOC"]]])
def test_a_list_of_formulas_with_no_values_is_named(tmp_path, rows):
    with pytest.raises(InputError, match=r"the cell A. has a formula with no saved value"):
        read_dictionary(save(tmp_path / "t.xlsx", rows))


def test_a_saved_value_is_read_unless_it_only_holds_the_place(tmp_path):
    def with_value(value):
        with xlsxwriter.Workbook(tmp_path / "t.xlsx") as workbook:
            sheet = workbook.add_worksheet()
            sheet.write_column(0, 0, ["text", "好"])
            sheet.write_formula(2, 0, "=A2", None, value)
        return tmp_path / "t.xlsx"

    assert texts(with_value("好")) == ["好", "好"]
    assert texts(rewritten(with_value("空"), SHEET, "空", "")) == ["好"]
    assert texts(rewritten(with_value(0), "xl/workbook.xml", 'fullCalcOnLoad="1"', "")) == ["好", "0"]
    with pytest.raises(InputError, match="the cell A3 has a formula with no saved value"):
        texts(with_value(0))


def test_a_tagged_table_keeps_its_numbers_and_their_zeros(tmp_path):
    rows = [["code", "text"], [(401.9, "0.00"), "好"], [(3.14159, "0.00"), "好"]]
    with open_texts(save(tmp_path / "in.xlsx", rows)) as stream:
        lines = [stream.with_entities(line, stream.read(line)[0], []) for line in stream.lines()]
        for suffix in ("xlsx", "csv", "parquet"):
            write_table(tmp_path / f"out.{suffix}", tagged_sheets(lambda: lines, stream))
    assert lines[0].startswith('{"code": 401.9,')
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx")["Texts"]["A2"]
    assert (cell.value, cell.number_format) == (401.9, "0.00")
    assert re.findall(r"\d+\.\d+", (tmp_path / "out.csv").read_text("utf-8")) == ["401.90", "3.14159"]
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet")["code"].to_pylist() == [401.9, 3.14159]


def test_a_heading_of_aliases_can_be_merged_across_columns(tmp_path):
    rows = [["药品表"], ["名称", "别名", None, "备注"], ["布洛芬", "芬必得", "美林", "退烧"]]
    entries = read_dictionary(f"D={save(tmp_path / 't.xlsx', rows, ['A1:D1', 'B2:C2'])}")
    assert [entry.word for entry in entries] == ["布洛芬", "芬必得", "美林"]


def test_a_header_of_two_rows_is_never_data(tmp_path):
    rows = [["编码", "内容", "别名", None], [None, None, "中文", "英文"], ["D1", "布洛芬", "美林", "Advil"]]
    path = save(tmp_path / "t.xlsx", rows, ["A1:A2", "B1:B2", "C1:D1"])
    with pytest.raises(InputError, match="this header has two rows"):
        ids(path)
    with open_texts(path) as stream:
        assert (stream.columns, list(stream.texts())) == (["编码", "内容", "中文", "英文"], ["布洛芬"])


def test_a_workbook_whose_formats_cannot_be_read_says_so(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("lexbert.files.workbooks.is_xlsx", lambda _: False)
    with caplog.at_level(logging.WARNING, "lexbert"):
        assert ids(save(tmp_path / "t.xlsx", CODES)) == ["401.9", "401.9", "8.5"]
    assert caplog.text.count("save the workbook as .xlsx") == 1


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return save(tmp_path_factory.mktemp("sound") / "t.xlsx", [["n", "text"], [(7, "000"), "好"]]).read_bytes()


@pytest.mark.parametrize("place", [-5, -4, -3])
def test_a_workbook_whose_index_points_nowhere_is_refused(sound, tmp_path, place):
    (tmp_path / "t.xlsx").write_bytes(sound[:place] + b"\xff" + sound[place + 1 :])
    with pytest.raises(InputError, match=r"t\.xlsx: "):
        texts(tmp_path / "t.xlsx")


@given(st.data())
def test_a_damaged_workbook_is_read_rightly_or_refused(sound, data):
    place = data.draw(st.integers(4, len(sound) - 1))
    damaged = sound[:place] + bytes([sound[place] ^ data.draw(st.integers(1, 255))]) + sound[place + 1 :]
    try:
        found = list(read_texts(Source(io.BytesIO(damaged), "in")).texts())
    except InputError:
        found = None
    assert found in (None, ["好"])
