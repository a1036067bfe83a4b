import csv
import io
import os
import threading
from contextlib import contextmanager
from datetime import UTC, date, datetime, time
from decimal import Decimal

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from tiny import not_on_windows

from lexbert.corpora import read_corpus
from lexbert.errors import InputError
from lexbert.files import workbooks
from lexbert.files.cells import Sheet, value_of
from lexbert.files.sources import Source, open_source
from lexbert.files.table_output import unguarded, write_table
from lexbert.files.tables import read_table

HEADER = ["key", "value"]

cells = st.text("青𠮷a1,;|\t\"'= \r\n\x01\u2028<&", max_size=6)
tables = st.lists(st.tuples(cells.filter(str.strip), cells).map(list), min_size=1, max_size=5)


def rows_of(source):
    table = read_table(source, lambda row: sum(cell in HEADER for cell in row))
    return [list(map(value_of, row)) for _, row in table.rows]


@contextmanager
def unless_ambiguous():
    """A cell whose lines each look like a row is refused, and never misread."""
    try:
        yield
    except InputError as error:
        assume("each looks like a row" not in str(error))
        raise


def read(path):
    with open_source(path) as source:
        return rows_of(source)


def write(path, rows, header=HEADER):
    write_table(path, [Sheet("Data", header, lambda: rows)])
    return path


def save_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


@given(tables, st.sampled_from("\t,;|"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), st.booleans())
def test_any_csv_reads_back(rows, delimiter, quoting, titled):
    file = io.StringIO()
    rows = [["A title, with; marks", ""]] * titled + [HEADER, *rows]
    csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(rows)
    with unless_ambiguous():
        assert rows_of(Source(io.BytesIO(file.getvalue().encode("utf-8-sig")), "in")) == rows


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
@given(rows=tables)
def test_what_is_written_reads_back(tmp_path_factory, suffix, rows):
    with unless_ambiguous():
        found = read(write(tmp_path_factory.getbasetemp() / f"table{suffix}", rows))
    restore = unguarded if suffix.endswith("sv") else lambda cell: cell or ""
    assert [list(map(restore, row)) for row in found] == [HEADER, *rows]


def test_a_quotation_mark_that_opens_no_cell_is_text():
    assert rows_of(Source(io.BytesIO(b'"Blue" Fern\t1\n"a\nb"\t5"'), "in")) == [['"Blue" Fern', "1"], ["a\nb", '5"']]


def test_formulas_stay_text(tmp_path):
    rows = [["=1+1", "-5"], [" ＠a", "-1+A1"], ["{=A1}", "http://a.b"]]
    assert read(write(tmp_path / "t.csv", rows))[1:] == [["'=1+1", "-5"], ["' ＠a", "'-1+A1"], rows[2]]
    sheet = openpyxl.load_workbook(write(tmp_path / "t.xlsx", rows)).active
    assert {(cell.data_type, cell.hyperlink) for row in sheet for cell in row} == {("s", None)}


def test_a_workbook_holds_as_text_what_it_would_change(tmp_path):
    kept = [7, 1.5, True, date(2024, 1, 2), datetime(2024, 1, 2, 3, 4), time(8, 30), "007"]
    changed = {
        110101199003071234: "110101199003071234",
        Decimal("12345678901234567.89"): "12345678901234567.89",
        date(1850, 1, 1): "1850-01-01",
        datetime(2024, 1, 2, tzinfo=UTC): "2024-01-02 00:00:00+00:00",
        float("inf"): "inf",
        "\ud800": "\\ud800",
    }
    found = read(write(tmp_path / "t.xlsx", [[cell] for cell in [*kept, *changed]], ["key"]))
    assert [(cell, type(cell)) for [cell] in found[1:]] == [(cell, type(cell)) for cell in [*kept, *changed.values()]]


def test_excels_limits_lose_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_ROWS", 3)
    long = "𠮷" * 16_384 + "end"
    path = write(tmp_path / "t.xlsx", [[1, "a"], [2, "好" * 32_767], [3, "c"], [4, long]])
    assert openpyxl.load_workbook(path).sheetnames == ["Data", "Data 2", "Long cells"]
    assert read(f"{path}#Data")[2] == [2, "好" * 32_767]
    [header, _, (_, start)], [_, (*place, rest)] = read(f"{path}#Data 2"), read(f"{path}#Long cells")
    assert (header, place, start + rest) == (HEADER, ["Data 2", 3, 2], long)


def test_parquet_has_a_type_for_each_column(tmp_path):
    rows = [[1, 1, 1, 2**60 + 1, date(2024, 1, 2), None], [2, 0.5, "a", 0.5, None, None]]
    assert pyarrow.parquet.read_table(write(tmp_path / "t.parquet", rows, "abcdef")).to_pydict() == {
        "a": [1, 2],
        "b": [1.0, 0.5],
        "c": ["1", "a"],
        "d": [str(2**60 + 1), "0.5"],
        "e": [date(2024, 1, 2), None],
        "f": [None, None],
    }


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [[], [None, *HEADER], [None, 7, "merged"], [None, 1.5e17], [None, "#N/A", "last"]]:
        workbook.active.append(row)
    workbook.active["B3"].number_format = "000"
    workbook.active.merge_cells("C3:C4")
    workbook.save(tmp_path / "t.xlsx")
    assert read(tmp_path / "t.xlsx") == [HEADER, ["007", "merged"], [15 * 10**16, "merged"], ["#N/A", "last"]]


def test_a_sheet_is_chosen_only_if_the_others_are_notes(tmp_path):
    assert read(save_workbook(tmp_path / "t.xlsx", notes=[["Read me"]], data=[HEADER])) == [HEADER]
    path = save_workbook(tmp_path / "a#b.xlsx", old=[HEADER], new=[HEADER, [1, 2]])
    assert read(f"{path}#new") == [HEADER, [1, 2]]
    with pytest.raises(InputError, match=r"which sheet to read.*'old', 'new'.*a#b.xlsx#old"):
        read(path)
    assert read(f"{path}#3") == read(f"{path}#new")
    with pytest.raises(InputError, match="there is no sheet 'newer'"):
        read(f"{path}#newer")


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
@not_on_windows
def test_a_binary_table_from_a_pipe_or_cut_short(tmp_path, suffix):
    data = write(tmp_path / f"t{suffix}", [["a", 1]]).read_bytes()
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[data]).start()
    assert read(tmp_path / "pipe") == [HEADER, ["a", 1]]
    with pytest.raises(InputError, match=r"^cut: .* again"):
        rows_of(Source(io.BytesIO(data[:-40]), "cut"))


@pytest.mark.parametrize(
    "text",
    [
        'key\tvalue\n1\t"咳嗽\n2\t口服达喜\n3\t伤口长2"\n',
        'key,value\r\nA9,"咳嗽\r\n\r\nA10,口服达喜\r\nA11,伤口长2"\r\n',
        'value\tkey\n"咳嗽\t内科\n伤口长2"\t外科\n',
    ],
)
def test_two_stray_quotation_marks_do_not_swallow_rows(text):
    with pytest.raises(InputError, match=r"^in:2: a quotation mark makes one row of the lines 2 to"):
        rows_of(Source(io.BytesIO(text.encode()), "in"))


@pytest.mark.parametrize("cell", ["Dear Ann,\nThanks", "Fever\nNo cough, no rash", "咳嗽\n发热\t三天\n无皮疹"])
@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
def test_a_text_of_several_lines_is_one_cell(tmp_path, cell, suffix):
    assert read(write(tmp_path / f"t{suffix}", [["1", cell]])) == [HEADER, ["1", cell]]


def test_a_huge_cell_is_named():
    data = b"key,value\n1," + b"a" * (csv.field_size_limit() + 1)
    with pytest.raises(InputError, match=r"^in:2: a cell has over 5,000,000 characters"):
        rows_of(Source(io.BytesIO(data), "in"))


@pytest.mark.parametrize("reader", [read, read_corpus])
@pytest.mark.parametrize("kind", [pyarrow.date32(), pyarrow.timestamp("s")])
def test_a_parquet_date_out_of_range_is_named(tmp_path, reader, kind):
    far = pyarrow.array([2 ** (kind.bit_width // 2 + 10)], kind)
    pyarrow.parquet.write_table(pyarrow.table({"text": ["好"], "until": far}), tmp_path / "t.parquet")
    with pytest.raises(InputError, match=r"t\.parquet: the column 'until' has a value that cannot be read"):
        reader(tmp_path / "t.parquet")
