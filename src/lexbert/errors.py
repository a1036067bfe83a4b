"""The error that users can fix themselves."""

import os


class InputError(ValueError):
    """Bad input. The message names the cause and the fix, and the command line prints it without a traceback."""

    def __init__(self, message: str, path: str | os.PathLike[str] | None = None, line: int | None = None) -> None:
        place = "".join(f"{part}:" for part in (path, line) if part is not None)
        super().__init__(f"{place} {message}" if place else message)
