"""What calamine does not tell about an .xlsx file: the formats of its numbers, and its formulas with no value.

openpyxl tells both, but is several times slower and fails on styles that Excel accepts. So a sheet's XML is searched
for just these cells.
"""

import io
import posixpath
import re
from collections.abc import Iterator
from typing import IO, NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

from .number_formats import changes_digits

BLOCK_BYTES = 2**22

_WORKBOOK, _LINKS, _STYLES = "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/styles.xml"
# The formats that a file gives only by their number, less those of dates and exponents.
_BUILT_IN_FORMATS = {
    **{"1": "0", "2": "0.00", "3": "#,##0", "4": "#,##0.00", "9": "0%", "10": "0.00%"},
    **dict.fromkeys(["37", "38"], "#,##0;(#,##0)"),
    **dict.fromkeys(["39", "40"], "#,##0.00;(#,##0.00)"),
}

_UNUSABLE_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="(?![A-Z]+\d+(?::[A-Z]+\d+)?")[^"]*"\s*/>')
_ROW_END = re.compile(rb"(?s:.*)</(?:\w+:)?row>")
_UNUSUAL_CELL = re.compile(rb'<c(?! r=")[\s/>]')
_PREFIX = re.compile(rb"(</?)\w+:")
_ROW_OR_CELL = re.compile(rb"<(row|c)(?=[\s/>])([^>]*)>")
_ADDRESS = re.compile(rb'\sr="([A-Z]*)(\d+)"')
_CELL = rb'<c r="([A-Z]+)(\d+)"'
_FORMULA = re.compile(_CELL + rb"([^>]*)(?<!/)>\s*<f\b[^>]*(?:/>|>[^<]*</f>)\s*(<v\b[^>]*>)?([^<]*)")

Place = tuple[int, int]  # a row and a column, from 0


class Details(NamedTuple):
    formats: dict[int, dict[int, str]]  # those that change digits, by row and column
    unsaved: list[Place]  # the formulas that have no saved value


def is_xlsx(stream: IO[bytes]) -> bool:
    return is_zipfile(stream) and {_WORKBOOK, _LINKS} <= set(ZipFile(stream).namelist())


def without_unusable_dimensions(stream: IO[bytes]) -> IO[bytes]:
    """Some programs state a sheet's size by its rows alone, as in `1:3`. Excel ignores that, and calamine stops."""
    archive = ZipFile(stream)
    sheets = [name for name in archive.namelist() if name.startswith("xl/worksheets/")]
    if not (faulty := [name for name in sheets if _UNUSABLE_DIMENSION.search(archive.open(name).read(4096))]):
        return stream
    with ZipFile(repaired := io.BytesIO(), "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            content = archive.read(name)
            copy.writestr(name, _UNUSABLE_DIMENSION.sub(b"", content, 1) if name in faulty else content)
    return repaired


def read_details(stream: IO[bytes], sheet: str) -> Details:
    archive = ZipFile(stream)
    workbook = ElementTree.fromstring(archive.read(_WORKBOOK))
    # A program that cannot calculate may save 0 for every formula, and ask Excel to calculate when it opens the file.
    is_calculated = all(asked.get("fullCalcOnLoad") not in ("1", "true") for asked in workbook.iterfind("{*}calcPr"))
    codes = _formats_by_style(archive)
    formatted = re.compile(_CELL + rb'[^>]*? s="(%b)"' % b"|".join(codes))
    details, columns = Details({}, []), _ColumnIndices()
    with archive.open(_sheet_file(archive, workbook, sheet)) as file:
        for block in _with_addresses(_whole_rows(file)):
            for letters, row, style in formatted.findall(block) if codes else ():
                details.formats.setdefault(int(row) - 1, {})[columns[letters]] = codes[style]
            for letters, row, attributes, tag, value in _FORMULA.findall(block) if b"<f" in block else ():
                is_text = bool(tag) and b't="str"' in attributes  # which may be empty
                if not is_text and (not value.strip() or (value == b"0" and not is_calculated)):
                    details.unsaved.append((int(row) - 1, columns[letters]))
    return details


def column_letters(index: int) -> str:
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


class _ColumnIndices(dict[bytes, int]):
    def __missing__(self, letters: bytes) -> int:
        self[letters] = sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1])) - 1
        return self[letters]


def _sheet_file(archive: ZipFile, workbook: ElementTree.Element, name: str) -> str:
    sheets = {sheet.get("name"): sheet.attrib for sheet in workbook.iterfind("{*}sheets/{*}sheet")}
    link = {key.rpartition("}")[2]: value for key, value in sheets[name].items()}["id"]
    targets = {each.get("Id"): each.get("Target", "") for each in ElementTree.fromstring(archive.read(_LINKS))}
    path = "xl/" + posixpath.normpath(targets[link]).lstrip("/").removeprefix("xl/")
    return {file.lower(): file for file in archive.namelist()}[path.lower()]


def _formats_by_style(archive: ZipFile) -> dict[bytes, str]:
    if _STYLES not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read(_STYLES))
    own = {each.get("numFmtId", ""): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/{*}numFmt")}
    known = {number: code for number, code in (_BUILT_IN_FORMATS | own).items() if changes_digits(code)}
    numbers = (style.get("numFmtId", "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % style: known[number] for style, number in enumerate(numbers) if number in known}


def _whole_rows(file: IO[bytes]) -> Iterator[bytes]:
    """The XML in blocks that cut no row, since it is many times the size of its cells."""
    rest = b""
    while block := file.read(BLOCK_BYTES):
        end = found.end() if (found := _ROW_END.match(block)) else 0
        if end:
            yield rest + block[:end]
            rest = b""
        rest += block[end:]
    yield rest


def _with_addresses(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Each cell as Excel writes it, `<c r="A1"`. Other programs add a prefix, or put the address later or nowhere."""
    row, column, columns = 0, -1, _ColumnIndices()

    def addressed(tag: re.Match[bytes]) -> bytes:
        nonlocal row, column
        stated = _ADDRESS.search(tag[2])
        if tag[1] == b"row":
            row, column = int(stated[2]) if stated else row + 1, -1
            return tag[0]
        row, column = (int(stated[2]), columns[stated[1]]) if stated else (row, column + 1)
        return b'<c r="%b%d"%b>' % (column_letters(column).encode(), row, tag[2])

    for block in blocks:
        is_usual = block.endswith(b"</row>") and not _UNUSUAL_CELL.search(block)
        yield block if is_usual else _ROW_OR_CELL.sub(addressed, _PREFIX.sub(rb"\1", block))
