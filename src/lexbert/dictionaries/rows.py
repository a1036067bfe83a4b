"""What every dictionary format is reduced to."""

import re

# A line number, a word, its type and its strength, as written. The last two may be empty.
Row = tuple[int, str, str, str]

# How a comment or a code fence starts. The space keeps hashtags and names such as `#9` as words.
COMMENTS = ("# ", "```")

_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?%?")


def is_number(cell: str) -> bool:
    return cell.isdecimal() or (not cell.isalpha() and _NUMBER.fullmatch(cell) is not None)
