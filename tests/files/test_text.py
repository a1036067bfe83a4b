import gzip
import io
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny import not_on_windows

from lexbert.errors import InputError
from lexbert.files import text as files
from lexbert.files.sources import Source
from lexbert.files.text import decode, read_text, split_lines

SHORT_TEXTS = [
    "",
    "a",
    "青",
    "青岛",
    "联通",
    "蓝蕨,BRAND\r\n",
    "青\tO\n \tO\n",
    "他住在𠮷安镇",
    "aspirin,DRUG\n" * 30 + "达喜,DRUG\n",
    "# coding: gb18030\n青岛",
]


@pytest.mark.parametrize("text", SHORT_TEXTS)
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("", "gb18030"), *(("\ufeff", name) for name in ("utf-8", "utf-16-le", "utf-16-be", "gb18030"))],
)
def test_very_short_files_decode(text, mark, encoding):
    assert decode((mark + text).encode(encoding), "stdin") == text


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_valid_utf8_is_utf8_however_noisy(text):
    assert decode(text.encode(), "stdin") == text


@pytest.mark.parametrize(
    ("data", "advice"),
    [
        (b"PK\x03\x04" + b"xl/workbook.xml", "Save the sheet as CSV"),
        (gzip.compress(b"word", mtime=0), "Unpack it"),
        (bytes(range(256)), "Save it again as UTF-8"),
        ("word\tLOC".encode("utf-16-le"), "Save it again as UTF-8"),
        ("台北市\n高雄市\n中華電信".encode("big5"), "Save it again as UTF-8"),
        ("Müller\tPER\nZürich\tLOC".encode("latin-1"), "Save it again as UTF-8"),
        (("créée,X\n" + "Paris,LOC\n" * 20).encode("cp1252"), "Save it again as UTF-8"),
        (("Paris,LOC\n" * 20 + "Zürich,LOC\n").encode("cp1252"), "Save it again as UTF-8"),
    ],
)
def test_other_bytes_are_refused(data, advice):
    with pytest.raises(InputError, match=f"^stdin: .*{advice}"):
        decode(data, "stdin")


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(InputError, match=r"absent\.txt: there is no such file"):
        read_text(tmp_path / "absent.txt")
    with pytest.raises(InputError, match="is a folder"):
        read_text(tmp_path)


@not_on_windows
def test_size_limit_holds_for_files_and_pipes(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 4)
    path = tmp_path / "words.txt"
    path.write_bytes(b"ab\r\n")
    assert read_text(path) == "ab\r\n"

    path.write_bytes(b"abcde")
    reader, writer = os.pipe()
    os.write(writer, b"abcde")
    os.close(writer)
    for source in (path, f"/dev/fd/{reader}"):
        with pytest.raises(InputError, match="over the limit of 4 bytes"):
            read_text(source)
    os.close(reader)


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("", []),
        ("a\n", ["a"]),
        ("a\n\n", ["a", ""]),
        ("a\r\nb\rc\nd", ["a", "b", "c", "d"]),
        ("a\x85b\u2028c\x0cd", ["a\x85b\u2028c\x0cd"]),
    ],
)
def test_lines_end_only_at_lf_and_cr(text, lines):
    assert split_lines(text) == lines


@pytest.mark.parametrize("text", ["药品,价格\r\n布洛芬,€12\r\n", "售价5€", "name,price\naspirin,€12\n", "纮€纮,亐"])
def test_the_euro_of_windows_gbk(text):
    data = b"\x80".join(part.encode("gbk") for part in text.split("€"))
    assert decode(data, "in") == Source(io.BytesIO(data), "in").text().read() == text
