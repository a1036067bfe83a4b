"""Files that are mistaken for tables or text: what each is, and how to get its contents out."""

import re

from ..errors import InputError

_WORD = "a Word document. Copy its table into Excel and save that as .xlsx, or save it as plain text (.txt)"
_IN_EXCEL = "Open it in Excel, and use Save As with the type Excel Workbook (.xlsx)"

# By how a file starts. The first that fits counts.
_BINARY = {
    rb"PK\x03\x04.*word/document\.xml": _WORD,
    rb"PK\x03\x04.*ppt/presentation\.xml": "a PowerPoint presentation. Copy its table or text into Excel",
    rb"PK\x03\x04.*(xl/|\.spreadsheet)": "an Excel workbook. Save the sheet as CSV",
    rb"PK\x03\x04": "a zip archive. Unpack it first",
    rb"\xd0\xcf\x11\xe0.*W\0o\0r\0d\0D\0o\0c\0u\0m\0e\0n\0t\0": _WORD,
    rb"\xd0\xcf\x11\xe0": "an Excel workbook. Save the sheet as CSV",
    rb"\x1f\x8b|Rar!\x1a|7z\xbc\xaf|\xfd7zXZ|BZh\d1AY": "a compressed archive. Unpack it first",
    rb"%PDF-": "a PDF document. Copy its text into a text file, or its table into Excel",
    rb"\x89PNG\r|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|BM....\0\0\0\0": (
        "a picture. Get the table that it shows as a file, or turn it into text with an OCR program"
    ),
    rb"\x40\x15\0\0": "a Sogou dictionary (.scel). Convert it to one word a line, as 深蓝词库转换 can",
    rb"SQLite format 3\0": "an SQLite database. Export its table as CSV",
}
_MARKUP = {
    r"(<\?xml[^>]*>\s*)?<(!doctype html|html|head|meta|style|table)\b|MIME-Version:": (
        f"a web page (HTML), whatever its name says. {_IN_EXCEL}"
    ),
    r"<\?xml\b.*urn:schemas-microsoft-com:office:spreadsheet": f"a spreadsheet in XML. {_IN_EXCEL}",
    r"<\?xml\b|<rdf:RDF\b": "an XML document. Export what you need from it as a table, in CSV or .xlsx",
    r"\{\\rtf": _WORD,
    r"format-version: *\d|\[Term\]\s+id:|@prefix\s": (
        "an ontology (OBO or Turtle). Export its terms as CSV, with the columns id, name and synonyms"
    ),
}


def binary_format(data: bytes) -> str | None:
    """What these bytes are, with advice, if it is known."""
    return next((advice for start, advice in _BINARY.items() if re.match(start, data, re.DOTALL)), None)


def refuse_markup(start: str, name: str) -> None:
    """Its lines would otherwise pass for words or texts."""
    for pattern, advice in _MARKUP.items():
        if re.match(pattern, start[:2000].lstrip(), re.IGNORECASE | re.DOTALL):
            raise InputError(f"this is {advice}.", name, code="markup")
