"""Replaces the modules of an earlier release when a model is saved over its folder."""

import filecmp
import logging
import re
import shutil
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Any

from .lexicon_files import replacing

logger = logging.getLogger(__name__)

CODE_VERSION = 4  # raise it when the modules are regrouped, or when earlier ones could not read what these write

_ENTRY_POINTS = re.compile(r"(configuration|tokenization|modeling)_(lexbert|boundary)\.py")
_IMPORT = re.compile(r"^ *from \.(\w+) import", re.MULTILINE)
_VERSION = re.compile(r"^CODE_VERSION = (\d+)", re.MULTILINE)
_THIS_FILE = Path(__file__).name


class SavesCode:
    """For the Hugging Face classes. The stock method copies only one class's modules, and removes no old ones."""

    def save_pretrained(self, save_directory: Any, *args: Any, **kwargs: Any) -> Any:
        upgrade_code(Path(save_directory))
        return super().save_pretrained(save_directory, *args, **kwargs)  # type: ignore[misc]


def code_files(folder: Path, entry_points: Iterable[str] | None = None) -> set[str]:
    """The modules that the Auto classes import, directly or not, including any that are missing from the folder."""
    given = (file.name for file in folder.glob("*.py")) if entry_points is None else entry_points
    found, waiting = set(), [name for name in given if _ENTRY_POINTS.fullmatch(name)]
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += [f"{module}.py" for module in _IMPORT.findall(_source(folder / name))]
    return found


def is_outdated(folder: Path) -> bool:
    """Whether the modules in this folder are those of an earlier release."""
    stated = _VERSION.search(_source(folder / _THIS_FILE))
    return stated is None or int(stated[1]) < CODE_VERSION


def upgrade_code(folder: Path) -> None:
    """If the folder holds the modules of an earlier release, replace them with these, and delete the unused ones."""
    here, old = Path(__file__).parent, code_files(folder)
    is_whole = all((folder / name).exists() for name in old)
    if "lexicon.py" not in old or (is_whole and not is_outdated(folder)):
        return
    # A class that transformers loaded from a checkpoint has only its own modules. The rest follow with the next save.
    new = code_files(here, (name for name in old if (here / name).exists()))
    for name in sorted(new, key=_THIS_FILE.__eq__):  # that one last, so that an unfinished upgrade is taken up again
        _install(here / name, folder / name, is_ours=name in old)
    for name in old - new:
        if not _ENTRY_POINTS.fullmatch(name):
            (folder / name).unlink(missing_ok=True)


def set_aside(path: Path) -> None:
    """Rename a file of the user's own, because the model needs its name."""
    names = (path.with_name(f"{path.stem}.kept{number or ''}{path.suffix}") for number in count())
    kept = path.rename(next(name for name in names if not name.exists()))
    logger.warning("The model needs the name %s, so your file is now %s.", path.name, kept)


def _install(source: Path, target: Path, is_ours: bool) -> None:
    if not is_ours and target.exists() and not filecmp.cmp(source, target, shallow=False):
        set_aside(target)
    with replacing(target) as draft:
        shutil.copyfile(source, draft)


def _source(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace") if file.exists() else ""
