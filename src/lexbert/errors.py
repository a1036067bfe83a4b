"""The error that users can fix themselves."""

from importlib.util import find_spec

from .text import UserError


class InputError(UserError):
    """Bad input. The command line prints it without a traceback."""


class NoLabelsError(InputError):
    """A file that should be labelled seems to be raw text."""


def require(extra: str, *modules: str) -> None:
    """Refuse to go on without the modules of an optional extra."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(f'This needs {missing[0]}. In your clone of lexbert, run: pip install ".[{extra}]"')
