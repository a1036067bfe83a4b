"""Opening a MODEL, which is a folder or a Hub id, as `OWNER/NAME` or `OWNER/NAME@REVISION`."""

import hashlib
import json
import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from ..checkpoint_code import code_files, is_outdated
from ..errors import InputError
from ..lexicon import Lexicon
from ..lexicon_entries import Entry
from ..lexicon_files import CORRECTIONS_FILE, LEXICON_FILE, LINKER_FILE, LexiconFiles
from ..spans import followed_types
from .reach import reachable

Model = str | os.PathLike[str]

CARD_FILE = "README.md"
PLOT_FILE = "training.svg"
ONNX_FILE = "model.onnx"
RECORD_FILE = "training.json"
CONFIG_FILE = "config.json"
BACKEND_FILE, TOKENIZER_FILE = "tokenizer.json", "tokenizer_config.json"
SAFETENSORS = ("model.safetensors", "model-*-of-*.safetensors", "model.safetensors.index.json")
GRAPH = (ONNX_FILE, f"{ONNX_FILE}.data")
# What lets an export run without this package.
SCRIPT_FILE, REQUIREMENTS_FILE, CORE = "tag.py", "requirements.txt", "lexbert_core"
REQUIRED_FILES = (CONFIG_FILE, BACKEND_FILE, TOKENIZER_FILE, LEXICON_FILE)
OPTIONAL_FILES = (*SAFETENSORS, *GRAPH, CORRECTIONS_FILE, LINKER_FILE, RECORD_FILE, PLOT_FILE)
SAMPLE_BYTES, SAMPLE_EVERY = 2**18, 2**23  # of the weights, for their digest
BOUNDARY_TYPE, BOUNDARY_FILE = "lexbert-boundary", "words.json"


def locate(model: Model, weights: bool = True) -> Path:
    """The folder of a checkpoint, downloaded if need be."""
    folder = Path(model)
    if re.fullmatch(r"\w[\w.-]*/[\w.-]+(@[\w./-]+)?", str(model), re.ASCII) and not folder.exists():
        folder = _download(str(model), weights)
    if not folder.is_dir():
        raise InputError("there is no such model folder. Give the --output of `lexbert train`, or a Hub id.", model)
    if missing := [name for name in REQUIRED_FILES if not (folder / name).exists()]:
        fix = (
            "Finish its training with --resume."
            if (folder / ".training").exists()
            else "Make one with `lexbert train`."
        )
        raise InputError(f"this is not a whole lexbert model: it has no {missing[0]}. {fix}", model)
    return folder


def _download(repository: str, weights: bool) -> Path:
    from huggingface_hub import snapshot_download

    name, _, revision = repository.partition("@")
    everything = ["*.py", REQUIREMENTS_FILE, CARD_FILE, BOUNDARY_FILE, *OPTIONAL_FILES]
    others = everything if weights else [CORRECTIONS_FILE, LINKER_FILE]
    is_offline = reachable(name, revision or None) != name
    try:  # also from the cache, since this refuses a download that was left unfinished
        options: dict[str, Any] = {"allow_patterns": [*REQUIRED_FILES, *others], "local_files_only": is_offline}
        folder = Path(snapshot_download(name, revision=revision or None, **options))
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"there is no such folder, and the Hub did not give this model ({reason}).", repository
        ) from error
    if is_offline and LexiconFiles(folder / LEXICON_FILE).lacks_corrections():
        raise InputError("the Hub cannot be reached, and this model was only partly downloaded.", repository)
    return folder


def load_checkpoint(folder: Path, device: Any = None) -> tuple[Any, Any]:
    """The torch model of either architecture, and its tokenizer."""
    is_boundary = read_json(folder / CONFIG_FILE).get("model_type") == BOUNDARY_TYPE  # before the wait for torch

    import torch
    from safetensors import SafetensorError
    from transformers.utils.logging import disable_progress_bar

    from ..modeling_boundary import BoundaryForTokenClassification
    from ..modeling_lexbert import LexBertForTokenClassification
    from ..tokenization_boundary import BoundaryTokenizer
    from ..tokenization_lexbert import LexBertTokenizer

    disable_progress_bar()
    device = device or (torch.accelerator.current_accelerator() if torch.accelerator.is_available() else "cpu")
    architecture = BoundaryForTokenClassification if is_boundary else LexBertForTokenClassification
    try:
        tokenizer = (BoundaryTokenizer if is_boundary else LexBertTokenizer).from_pretrained(folder)
        model = architecture.from_pretrained(folder).to(device)
    except (OSError, SafetensorError, ValueError) as error:
        raise InputError(f"cannot load this model: {error}", folder) from error
    if not model.config.scheme.types:
        raise InputError("this model's labels are not tags. Train it with labels such as O, B-PER and I-PER.", folder)
    return model, tokenizer


def load_lexicon(folder: Path, only: Collection[Entry] | None = None) -> tuple[Lexicon, str]:
    """A checkpoint's lexicon and its marking, without the cost of importing torch."""
    path = folder / TOKENIZER_FILE
    config = read_json(path)
    if not {"lexicon_types", "entity_types", "marking", "by_character"} <= config.keys():
        raise InputError("this is not a lexbert tokenizer. Restore it from a copy of the model.", path)
    types, entity_types = followed_types(read_json(folder / CONFIG_FILE), config["lexicon_types"])
    types, entity_types = types or config["lexicon_types"], entity_types or config["entity_types"]
    is_spaced = config.get("is_spaced", not config["by_character"])
    return Lexicon.load(folder / LEXICON_FILE, types, entity_types, is_spaced, only), config["marking"]


def is_export(folder: Path) -> bool:
    return (folder / ONNX_FILE).exists() and not any(any(folder.glob(pattern)) for pattern in SAFETENSORS)


def own_files(folder: Path) -> list[Path]:
    """The files of the model in this folder, if there is one, but for its README. All others are the user's."""
    try:
        model_type = str(read_json(folder / CONFIG_FILE).get("model_type"))
    except (InputError, OSError):
        return []
    patterns = [*REQUIRED_FILES, *OPTIONAL_FILES, *code_files(folder), *[BOUNDARY_FILE] * (model_type == BOUNDARY_TYPE)]
    patterns = [pattern for pattern in patterns if pattern not in GRAPH or is_export(folder)]
    files = [file for pattern in patterns for file in folder.glob(pattern)] + standalone_files(folder)
    return files if model_type.startswith("lexbert") else []


def current_code(folder: Path) -> dict[str, Path]:
    """A checkpoint's modules by name. In place of those of an earlier release, this package's."""
    names = code_files(folder)
    if is_outdated(folder):
        folder = Path(__file__).parents[1]
        names = code_files(folder, names)
    return {name: folder / name for name in sorted(names)}


def standalone_files(folder: Path) -> list[Path]:
    """The code that an export carries, and its requirements. Those of the first release have none."""
    patterns = (SCRIPT_FILE, REQUIREMENTS_FILE, f"{CORE}/**/*.py") if (folder / CORE).is_dir() else ()
    return [file for pattern in patterns for file in folder.glob(pattern)]


def weights_stamp(folder: Path) -> list[tuple[int, int]]:
    """What tells these weights from others that the folder held before, without reading them."""
    files = sorted(file for pattern in SAFETENSORS + GRAPH for file in folder.glob(pattern))
    return [(file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def lineage(folder: Path) -> list[str]:
    """A short digest of the model's weights, and then those of the models that it was made from."""
    digest = hashlib.sha256()
    for file in sorted(file for pattern in SAFETENSORS + GRAPH for file in folder.glob(pattern)):
        with file.open("rb") as weights:
            for start in range(0, file.stat().st_size, SAMPLE_EVERY):
                weights.seek(start)
                digest.update(weights.read(SAMPLE_BYTES))
    return [digest.hexdigest()[:16], *read_record(folder).get("ancestors", ())]


def read_record(folder: Path) -> dict[str, Any]:
    """How the model was made. One that the stock `Trainer` saved has no record."""
    return read_json(folder / RECORD_FILE) if (folder / RECORD_FILE).exists() else {}


def write_record(folder: Path, record: Mapping[str, Any]) -> None:
    (folder / RECORD_FILE).write_text(json.dumps(record, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (TypeError, ValueError) as error:
        raise InputError(f"cannot load this model: the file is damaged ({error}). Restore it.", path) from error
