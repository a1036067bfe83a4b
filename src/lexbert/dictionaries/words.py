"""From the text of a cell to a word or an id."""

import re

from ..errors import InputError
from ..lexicon_entries import MAX_WORD_LENGTH
from ..text import LINE_BREAK, SURROGATE, UNSPACED

PLACEHOLDERS = frozenset(["", "-", "--", "—", "/", "无", "暂无", "N/A", "n/a", "#N/A", "NULL", "null", "None", "nan"])
MAX_LINES = 3  # of a name that was wrapped to fit its column

_CHINESE = "[\u3400-\u9fff\U00020000-\U000323af]"
_TWO_TOGETHER = re.compile(_CHINESE * 2)
_PADDING = re.compile(rf"(?<={_CHINESE})\s+(?={_CHINESE})")
_FORMULA_ERRORS = frozenset(["#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#SPILL!"])
_EXPONENT = re.compile(r"\d(\.\d+)?[eE]\+\d+")


def word_of(cell: str) -> str:
    if not cell.isalnum():
        if SURROGATE.search(cell):
            raise InputError(
                "this row has bytes that are not in the file's encoding. Save it again as UTF-8.", code="bad_encoding"
            )
        cell = cell.replace("\ufeff", "").replace("\0", "").strip()
        cell = unpadded(" ".join((cell if cell.isprintable() else _unwrapped(cell)).split()))
    if len(cell) > MAX_WORD_LENGTH:
        raise InputError(
            f"this word has over {MAX_WORD_LENGTH:,} characters. Put one word on each line.",
            code="bad_word",
            limit=MAX_WORD_LENGTH,
        )
    return cell


def id_of(cell: str) -> str:
    if (cell := cell.strip()) in PLACEHOLDERS:
        return ""
    if "\n" in cell:
        raise InputError(
            f"the id {cell[:40]!r} runs over several lines. Give each id a row of its own.",
            code="several_lines",
            cell=cell[:40],
        )
    if cell in _FORMULA_ERRORS:
        raise InputError(
            f"the id {cell} is the error of a formula. Correct the formula, or clear the cell.",
            code="id_is_error",
            cell=cell,
        )
    if "+" in cell and _EXPONENT.fullmatch(cell):
        raise InputError(
            f"the id {cell!r} is a long number that has been rounded. "
            "Export the table again from its source, with the ids as text.",
            code="rounded_number",
            cell=cell,
        )
    return word_of(cell)


def unpadded(text: str) -> str:
    """Close up a name whose Chinese characters are all spaced out to fill a width, as exchanges write `五 粮 液`."""
    return text if " " not in text or _TWO_TOGETHER.search(text) else _PADDING.sub("", text)


def _unwrapped(cell: str) -> str:
    """A line break is a space, except beside a script that has none."""
    text, *lines = filter(None, map(str.strip, LINE_BREAK.split(cell)))
    if len(lines) >= MAX_LINES:
        raise InputError(
            f"{cell[:40]!r} runs over several lines. Give each word a row, or check the quotation marks.",
            code="several_lines",
            cell=cell[:40],
        )
    for line in lines:
        text += line if UNSPACED.search(text[-1] + line[0]) else f" {line}"
    return text
