"""Keeping two jobs from writing the same output."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import InputError


@contextmanager
def exclusive(lock_file: Path, output: Path) -> Iterator[None]:
    """Refuse to write an `output` that another program is writing. The lock never outlasts its process."""
    lock = FileLock(lock_file)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError("another job is writing here. Wait for it, or choose another --output.", output) from None
    try:
        yield
    finally:
        lock.release()
