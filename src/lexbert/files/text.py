"""From a user's file to its text and lines."""

import codecs
import io
import math
import os
import re
from typing import Any

from charset_normalizer import CharsetMatch, from_bytes

from ..errors import InputError
from .other_formats import binary_format

StrPath = str | os.PathLike[str]

MAX_BYTES = 2**30

# On charset-normalizer's scale, lists of rare names stay below 0.15, and Big5 read as GB18030 is far above.
# Windows-1252 is listed only so that its accents are not taken for GB18030's ideographs.
_MAX_CHAOS = {"utf_8": math.inf, "utf_16": math.inf, "gb18030": 0.3, "cp1252": -math.inf}
# The common Chinese characters are two high bytes. Accents mostly come alone, or else between two letters.
_LIKE_ACCENTS = re.compile(rb"(?<![\x80-\xff])(?:[\x80-\xff]{2})*+[\x80-\xff]|[a-z][\x80-\xff]{2}[a-z]")

# The name of an error handler. A surrogate can come from no valid bytes, so it marks the lines that had others.
MARK_DAMAGE = "lexbert-mark"
_WINDOWS_EURO = b"\x80"  # Windows writes € so in GBK, and Python's codec lacks it


def _mark_damage(error: Any) -> tuple[str, int]:
    if error.encoding == "gb18030" and error.object.startswith(_WINDOWS_EURO, error.start):
        return "€", error.start + 1
    return "\udfff", error.end


codecs.register_error(MARK_DAMAGE, _mark_damage)


def open_file(path: StrPath) -> io.BufferedReader:
    try:
        return open(path, "rb")
    except FileNotFoundError:
        raise InputError("there is no such file. Check the path.", path, code="unreadable") from None
    except IsADirectoryError:
        raise InputError("this is a folder. Name a file in it.", path, code="unreadable") from None
    except OSError as error:
        raise InputError(
            f"cannot read this file: {error.strerror}. Check its path and permissions.", path, code="unreadable"
        ) from None


def read_bytes(path: StrPath) -> bytes:
    """The contents of a file or a pipe of at most `MAX_BYTES`."""
    data = bytearray()
    with open_file(path) as file:
        size = os.fstat(file.fileno()).st_size
        # A pipe reports no size, so it is measured as it is read.
        while size <= MAX_BYTES and (block := file.read(2**20)):
            data += block
            size = max(size, len(data))
    if size > MAX_BYTES:
        raise InputError(
            f"this file is over the limit of {MAX_BYTES:,} bytes. Split it into smaller ones.",
            path,
            code="file_too_large",
            limit=MAX_BYTES,
        )
    return bytes(data)


def read_text(path: StrPath) -> str:
    """The text of a file in UTF-8, UTF-16 or GB18030, with its line ends as they are."""
    return decode(read_bytes(path), os.fspath(path))


def decode(data: bytes, name: str) -> str:
    """Turn UTF-8, UTF-16 or GB18030 into text without a byte order mark. `name` says in errors where it came from."""
    return data.decode(encoding_of(data, name), MARK_DAMAGE).removeprefix("\ufeff")


def encoding_of(data: bytes, name: str) -> str:
    if advice := binary_format(data):
        raise InputError(f"this is not text but {advice}.", name, code="not_text")
    # Most byte strings are valid in the older encodings, while few are valid Unicode by accident.
    if (match := _best_match(data, ["utf_8", "utf_16"])) is None:
        # In GBK, `@` is valid wherever the byte of the euro is: by itself, and as the second of a character.
        plain = data.replace(_WINDOWS_EURO, b"@")
        match = _best_match(plain, ["gb18030", "cp1252"] if _LIKE_ACCENTS.search(plain) else ["gb18030"])
    if match is None or match.chaos > _MAX_CHAOS[match.encoding] or 10 * str(match).count("\0") > len(data):
        raise InputError(
            "this is not text in UTF-8, UTF-16 or GB18030, or it is damaged. Save it again as UTF-8. "
            "If it is in a program's own format, export it from that program as CSV or plain text.",
            name,
            code="bad_encoding",
        )
    return match.encoding


def _best_match(data: bytes, encodings: list[str]) -> CharsetMatch | None:
    # Tag columns and emoji look like noise beside prose, and the default threshold would turn down their valid UTF-8.
    return from_bytes(data, cp_isolation=encodings, threshold=math.inf, preemptive_behaviour=False).best()


def split_lines(text: str) -> list[str]:
    """Split at LF, CRLF and CR. Unlike `str.splitlines`, this leaves U+0085, U+2028 and the like in the text."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if not lines[-1]:
        lines.pop()
    return lines
