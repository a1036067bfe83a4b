"""The code that an export carries so that it runs without this package, and keeping a folder's code up to date."""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.util import resolve_name
from pathlib import Path

from ..checkpoint_code import is_outdated, upgrade_code
from ..lexicon import Lexicon
from ..lexicon_files import LEXICON_FILE, LexiconFiles, replacing
from .checkpoints import CORE, REQUIREMENTS_FILE, SCRIPT_FILE

PACKAGE = Path(__file__).parents[1]
ENTRY_POINTS = ("onnx.runtime", "onnx.script")
LIBRARIES = (
    *("charset-normalizer", "filelock", "numpy", "onnxruntime", "python-calamine"),
    *("regex", "tokenizers", "tqdm"),
)

_FRONT = '''"""The part of lexbert that runs an export. It is a copy, which `lexbert export` writes."""

from .lexicon import Lexicon
from .lexicon_entries import Entry
from .onnx.runtime import load_export as load
from .tagging import tag

__all__ = ["Entry", "Lexicon", "load", "tag"]
'''
_SCRIPT = f'''"""Tag texts with this model: python {SCRIPT_FILE} [FILE]. It needs only {REQUIREMENTS_FILE}."""

import sys
from pathlib import Path

if __name__ == "__main__":
    folder = Path(__file__).absolute().parent
    sys.path.insert(0, str(folder))  # Python's own choice follows links, as in the Hub's cache
    from {CORE}.onnx.script import main

    main(folder)
'''


def add_standalone_code(folder: Path) -> None:
    _write(folder, core_files() | {SCRIPT_FILE: _SCRIPT.encode(), REQUIREMENTS_FILE: "".join(_requirements()).encode()})


def core_files() -> dict[str, bytes]:
    """By their paths in an export's folder."""
    files = {f"{CORE}/{file.relative_to(PACKAGE).as_posix()}": file.read_bytes() for file in sorted(_modules())}
    return files | {f"{CORE}/__init__.py": _FRONT.encode()}


def has_outdated_core(folder: Path) -> bool:
    return (folder / CORE).is_dir() and is_outdated(folder / CORE)


def save_lexicon(lexicon: Lexicon, folder: Path) -> None:
    """Save it in the folder of a checkpoint or an export. Code there that is too old to read it is replaced."""
    upgrade_code(folder)
    if has_outdated_core(folder):
        files = core_files()
        for file in set((folder / CORE).rglob("*.py")).difference(folder / name for name in files):
            file.unlink()
        _write(folder, files)
    lexicon.save(folder / LEXICON_FILE)


def keep_linker(lexicon: Lexicon, folder: Path) -> None:
    """Store what the linker has learned. If the folder cannot be written to, it only learns again next time."""
    with suppress(OSError):
        LexiconFiles(folder / LEXICON_FILE).write_linker(lexicon.linker_json)


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    for name in sorted(files, key=lambda name: name.endswith("checkpoint_code.py")):  # that one states the version
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with replacing(folder / name) as draft:
            draft.write_bytes(files[name])


def _modules() -> set[Path]:
    """The entry points and all that they import on starting. What only a function imports is not for exports."""
    found, waiting = set(), list(ENTRY_POINTS)
    while waiting:
        path = PACKAGE.joinpath(*(name := waiting.pop()).split("."))
        file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
        if name and file.exists() and file not in found:
            found.add(file)
            package = name if path.is_dir() else name.rpartition(".")[0]
            waiting += [package, *_imports(file, package)]
    return found


def _imports(file: Path, package: str) -> Iterator[str]:
    for node in ast.parse(file.read_bytes()).body:
        if isinstance(node, ast.ImportFrom) and node.level:
            module = resolve_name("." * node.level + (node.module or ""), f"{CORE}.{package}".rstrip("."))
            names = [module] if node.module else [f"{module}.{alias.name}" for alias in node.names]
            yield from (name.removeprefix(f"{CORE}.") for name in names)


def _requirements() -> Iterator[str]:
    """From the least version that this package states, to before the next that may break it. A copy gets no fixes."""
    from importlib.metadata import requires, version  # slow to import, and an edit needs none

    stated = {re.split(r"[^\w-]", line)[0]: re.findall(r">=[\d.]+", line) for line in requires("lexbert") or ()}
    for name in LIBRARIES:
        major, minor = map(int, re.findall(r"\d+", version(name))[:2])
        limits = [*stated.get(name, ()), f"<{major + 1}" if major else f"<0.{minor + 1}"]
        yield f"{name}{','.join(limits)}\n"
