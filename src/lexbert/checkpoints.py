"""Opening a MODEL, which is a folder or a Hub id."""

import json
import os
import re
from pathlib import Path
from typing import Any

from .errors import InputError
from .lexicon import LEXICON_FILE, Lexicon

Model = str | os.PathLike[str]

_REQUIRED_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", LEXICON_FILE)


def locate(model: Model, weights: bool = True) -> Path:
    """The folder of a checkpoint, downloaded if need be."""
    folder = Path(model)
    if re.fullmatch(r"\w[\w.-]*/[\w.-]+", str(model), re.ASCII) and not folder.exists():
        folder = _download(str(model), weights)
    if not folder.is_dir():
        raise InputError("there is no such model folder. Give the --output of `lexbert train`, or a Hub id.", model)
    if missing := [name for name in _REQUIRED_FILES if not (folder / name).exists()]:
        fix = (
            "Finish its training with --resume."
            if (folder / ".training").exists()
            else "Make one with `lexbert train`."
        )
        raise InputError(f"this is not a whole lexbert model: it has no {missing[0]}. {fix}", model)
    return folder


def _download(repository: str, weights: bool) -> Path:
    from huggingface_hub import snapshot_download

    try:
        patterns = ["*.json", LEXICON_FILE, *(["*.safetensors"] if weights else [])]
        return Path(snapshot_download(repository, allow_patterns=patterns))
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"there is no such folder, and the Hub gave no such model ({reason}).", repository) from error


def load(model: Model) -> tuple[Any, Any]:
    """The model, on a GPU if there is one, and its tokenizer. The code is this package's, never the checkpoint's."""
    folder = locate(model)

    import torch
    from safetensors import SafetensorError
    from transformers.utils.logging import disable_progress_bar

    from .configuration_boundary import BoundaryConfig
    from .modeling_boundary import BoundaryForTokenClassification
    from .modeling_lexbert import LexBertForTokenClassification
    from .tokenization_boundary import BoundaryTokenizer
    from .tokenization_lexbert import LexBertTokenizer

    disable_progress_bar()
    try:
        is_boundary = json.loads((folder / "config.json").read_bytes()).get("model_type") == BoundaryConfig.model_type
        tokenizer = (BoundaryTokenizer if is_boundary else LexBertTokenizer).from_pretrained(folder)
        tagger = (BoundaryForTokenClassification if is_boundary else LexBertForTokenClassification).from_pretrained(
            folder
        )
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(f"cannot load this model: {error}", model) from error
    if not tagger.config.scheme.types:
        raise InputError("this model's labels are not tags. Train it with labels such as O, B-PER and I-PER.", model)
    return tagger.to(torch.accelerator.current_accelerator(check_available=True) or "cpu"), tokenizer


def load_lexicon(folder: Path) -> tuple[Lexicon, str]:
    """A checkpoint's lexicon and its marking, without the cost of importing torch."""
    path = folder / "tokenizer_config.json"
    try:
        config = json.loads(path.read_bytes())
        types, entity_types, marking = config["lexicon_types"], config["entity_types"], config["marking"]
    except (ValueError, KeyError) as error:
        raise InputError(f"this file is damaged ({error}). Restore it from a copy of the model.", path) from error
    return Lexicon.load(folder / LEXICON_FILE, types, entity_types), marking
