import io
import zipfile

import pytest

from lexbert.dictionaries import read_dictionary
from lexbert.errors import InputError
from lexbert.files.text_stream import open_texts


def zipped(*names):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "<a/>")
    return data.getvalue()


def texts(path):
    with open_texts(path) as stream:
        return list(stream.texts())


FILES = {
    "page.xls": ("<html><table><tr><td>名称</td></tr></table></html>".encode("gbk"), "web page.*Save As"),
    "table.xls": (b'\r\n<meta charset="utf-8">\n<table>', "web page.*Save As"),
    "archive.xls": (b"MIME-Version: 1.0\n", "web page.*Save As"),
    "old.xls": (b'<?xml version="1.0"?>\n<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet">', "Save As"),
    "terms.owl": (b'<?xml version="1.0"?>\n<rdf:RDF>', "XML document"),
    "terms.obo": (b"format-version: 1.4\n\n[Term]\nid: A:1\n", "ontology.*Export its terms as CSV"),
    "list.docx": (zipped("[Content_Types].xml", "word/document.xml"), "Word document. Copy"),
    "list.doc": (b"\xd0\xcf\x11\xe0" + bytes(600) + "WordDocument".encode("utf-16-le"), "Word document. Copy"),
    "list.rtf": (b"{\\rtf1\\ansi", "Word document. Copy"),
    "list.zip": (zipped("list.csv"), "zip archive. Unpack"),
    "scan.png": (b"\x89PNG\r\n\x1a\n" + bytes(20), "picture.*OCR"),
    "words.scel": (b"\x40\x15\0\0DCS\1" + bytes(20), "Sogou dictionary.*Convert"),
    "other.bin": (bytes(range(256)), "export it from that program"),
}


@pytest.mark.parametrize("reader", [read_dictionary, texts])
@pytest.mark.parametrize("name", FILES)
def test_another_format_is_refused_by_name(tmp_path, reader, name):
    data, advice = FILES[name]
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=f"{name}: this is .*{advice}"):
        reader(tmp_path / name)


def test_a_text_may_hold_markup(tmp_path):
    lines = ["<p>口服达喜</p>", "<br>头痛", "<html>"]
    (tmp_path / "posts.txt").write_text("\n".join(lines), "utf-8")
    assert texts(tmp_path / "posts.txt") == lines


def test_text_under_a_workbooks_name_is_a_table(tmp_path):
    (tmp_path / "export.xls").write_text("编号\t内容\n1\t口服达喜\n", "gbk")
    assert texts(tmp_path / "export.xls") == ["口服达喜"]
