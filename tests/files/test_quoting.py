import re
import subprocess

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import not_on_windows

from lexbert.dictionaries import read_dictionary
from lexbert.errors import InputError
from lexbert.files.quoting import name_or_number
from lexbert.files.text_stream import open_texts

AWKWARD = ["a $(b)", "it's `b`", 'a "b"', "%PATH%", "a!", "“甲”", "a\\", "甲\x1b[2J乙", "a,id=b"]


@not_on_windows
@given(st.text("甲a '\"$`()\\!%*&;<~\n", min_size=1, max_size=5))
def test_a_shell_passes_on_what_is_suggested(heading):
    command = f'printf %s "{name_or_number([heading], 0)}"'
    assert subprocess.check_output(["sh", "-c", command]).decode() in (heading, "1")


def test_an_ordinary_heading_is_given_by_name():
    header = ["主诉（必填）", "patient's notes", "R&D"]
    assert [name_or_number(header, index) for index in range(3)] == header


@pytest.mark.parametrize("heading", AWKWARD)
def test_a_heading_that_a_shell_would_change_is_given_by_its_number(tmp_path, heading):
    quoted = heading.replace('"', '""')
    (path := tmp_path / "t.csv").write_text(f'名称,"{quoted}"\n咳嗽,患者咳嗽三天\n', "utf-8")
    with pytest.raises(InputError, match=r'--field "2"\.$'), open_texts(path):
        pass
    with pytest.raises(InputError, match='--columns "type=2" or "FILE::type=2"'):
        read_dictionary(path)

    path.write_text(f'"{quoted}"\n咳嗽\n', "utf-8")
    with pytest.raises(InputError) as error:
        read_dictionary(path)
    assert re.findall('--columns "(.*?)"', str(error.value)) == ["word=1"]


def test_so_is_a_sheet(tmp_path):
    workbook = openpyxl.Workbook()
    for name in ("a $(b)", "other"):
        workbook.create_sheet(name).append(["id", "word"])
    workbook.save(tmp_path / "$(c).xlsx")
    with pytest.raises(InputError, match='after the file: "FILE#2"'):
        read_dictionary(tmp_path / "$(c).xlsx")
