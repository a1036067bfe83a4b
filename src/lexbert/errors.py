"""The error that users can fix themselves."""

import os
from importlib.util import find_spec


class InputError(ValueError):
    """Bad input. The message names the cause and the fix, and the command line prints it without a traceback."""

    def __init__(self, message: str, path: str | os.PathLike[str] | None = None, line: int | None = None) -> None:
        place = "".join(f"{part}:" for part in (path, line) if part is not None)
        super().__init__(f"{place} {message}" if place else message)


class NoLabelsError(InputError):
    """A file that should be labelled seems to be raw text."""


def require(extra: str, *modules: str) -> None:
    """Refuse to go on without the modules of an optional extra."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(f'This needs {missing[0]}. In your clone of lexbert, run: pip install ".[{extra}]"')
