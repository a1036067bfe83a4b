"""The layout that docs/contributing.md describes."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
from tiny import ROOT

import lexbert
from lexbert.hub.card import READING_ORDER, WRITERS

PACKAGE = Path(lexbert.__file__).parent
FLAT = {file.stem for file in PACKAGE.glob("*.py")} - {"__init__", "__main__", "errors", "train"}
CORE = ["tagging", "lexicon", "modeling_sampling", "checkpoint_code"]
ARCHITECTURES = ["lexbert", "boundary"]
MAX_MODULES = 22


def imports(module):
    """Those of the project, with their leading dots, and the names of other packages."""
    found = set()
    for node in ast.walk(ast.parse((PACKAGE / f"{module}.py").read_text("utf-8"))):
        if isinstance(node, ast.Import):
            found.update(alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            found.add("." * node.level + (node.module or "") if node.level else node.module.partition(".")[0])
    return found


def reached(*modules):
    found, waiting = set(), [f".{module}" for module in modules]
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += imports(name[1:]) if name.startswith(".") else ()
    return found


def test_the_top_level_has_five_files_which_the_package_links_to():
    names = {"configuration_lexbert.py", "tokenization_lexbert.py", "modeling_lexbert.py", "train.py", "model_card.md"}
    assert {file.name for file in ROOT.glob("*.py")} | {"model_card.md"} == names
    for name in names:
        link = ROOT / "src" / "lexbert" / name
        assert (link.readlink().as_posix() if link.is_symlink() else link.read_text()) == f"../../{name}"


@pytest.mark.parametrize("module", sorted(FLAT))
def test_a_flat_module_imports_only_flat_modules(module):
    assert {name for name in imports(module) if re.match(r"\.|lexbert$", name)} <= {f".{name}" for name in FLAT}


def test_every_flat_module_ships_in_a_checkpoint():
    shipped = reached("modeling_lexbert", "modeling_boundary")
    assert {name[1:] for name in shipped if name.startswith(".")} == FLAT


def test_the_core_needs_neither_torch_nor_transformers():
    assert not reached(*CORE) & {"torch", "transformers"}


def test_only_the_entry_points_import_the_command_line():
    users = {f.name for f in PACKAGE.rglob("*.py") if re.search(r"from (\.+|lexbert\.)cli\b", f.read_text("utf-8"))}
    assert users == {"__main__.py", "train.py"}


def modules(*names):
    return {name[1:] for name in reached(*names) if name.startswith(".")}


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_checkpoint_has_few_modules(architecture):
    assert len(modules(f"modeling_{architecture}")) <= MAX_MODULES


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("part", ["configuration", "tokenization", "modeling"])
def test_an_entry_point_names_each_module_that_the_config_has_not_brought(architecture, part):
    """After an interrupted download, transformers looks only for the direct imports of the module that it loads."""
    entry, config = f"{part}_{architecture}", f"configuration_{architecture}"
    named = {entry, *(name[1:] for name in imports(entry)), *(modules(config) if entry != config else ())}
    assert modules(entry) <= named


def test_the_card_lists_every_module_and_says_which_write():
    assert sorted(READING_ORDER) == sorted(FLAT)
    writing = re.compile(r"\.(write_\w+|write(lines)?|unlink|rename|mkdir|touch)\((?!self)|shutil\.|open\(\"[wa]")
    assert {name for name in FLAT if writing.search((PACKAGE / f"{name}.py").read_text("utf-8"))} == set(WRITERS)
    assert not reached(*FLAT) & {"subprocess", "socket", "urllib", "http", "requests", "httpx", "httpx2"}


def test_no_sub_packages_import_each_other_in_a_circle():
    packages = {folder.name: set() for folder in PACKAGE.iterdir() if (folder / "__init__.py").exists()}
    for name, used in packages.items():
        for file in (PACKAGE / name).glob("*.py"):
            used.update(other[2:].partition(".")[0] for other in imports(f"{name}/{file.stem}") if other[:2] == "..")
    order = list(TopologicalSorter(packages).static_order())
    assert order.index("hub") < order.index("onnx")
