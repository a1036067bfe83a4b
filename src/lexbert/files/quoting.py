"""A file's own names in the commands that messages suggest."""

import re
from collections.abc import Sequence

# What is not plain text between double quotes in a POSIX shell, cmd or PowerShell. The last also ends them at “ and ”.
_SPECIAL = re.compile(r'[$`"%!“”„]|\\(\\|\Z)')


def is_quotable(text: str) -> bool:
    """Whether every shell passes it on unchanged between double quotes, which are the only ones that cmd knows."""
    return text.isprintable() and not _SPECIAL.search(text)


def name_or_number(names: Sequence[str], index: int) -> str:
    """What names a column or a sheet between double quotes: its name or, if that could be misread, its number."""
    name = names[index]
    is_clear = name and names.count(name) == 1 and not re.search("[=#]|::", name)
    return name if is_clear and is_quotable(name) else str(index + 1)
