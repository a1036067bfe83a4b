"""Running an export on ONNX Runtime, with neither torch nor transformers."""

import json
import os
import shutil
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from ..errors import InputError, require
from ..hub.checkpoints import (
    BACKEND_FILE,
    CONFIG_FILE,
    ONNX_FILE,
    TOKENIZER_FILE,
    Model,
    load_lexicon,
    locate,
    read_json,
)
from ..hub.standalone import save_lexicon
from ..spans import Floats
from ..tagging import LexBertTaggingSettings
from ..tagging_decode import Decode
from ..tagging_read import LexiconReader, Tokens
from ..tagging_windows import CPU_PASS

FORMAT_VERSION = 1
METADATA_KEY = "lexbert"

_UNSTATED_AT_FIRST = {"bulk_bonus": None, "by_word": False, "nests": None, "unmarked_types": ()}


def load_export(model: Model) -> tuple["ExportedTagger", "ExportedTokenizer"]:
    """Load an export's model and tokenizer, as `lexbert.tag` takes them.

    Args:
        model: The export's folder.
    """
    folder = locate(model)
    try:
        return ExportedTagger(folder), ExportedTokenizer(folder)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load this model: {error}", model) from error


class ExportedConfig(LexBertTaggingSettings):
    """The values of `config.json`, as attributes."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values
        vars(self).update(_UNSTATED_AT_FIRST, **values)
        try:
            self.id2label = {int(key): label for key, label in self.id2label.items()}
            self.encoder_config = SimpleNamespace(**self.encoder_config)
            self.check_format()
            self.check_and_complete()
        except (AttributeError, TypeError) as error:
            raise ValueError(f"{CONFIG_FILE} is damaged ({error}). Export the model again.") from error

    def to_json_string(self) -> str:
        return json.dumps(self._values, indent=2, sort_keys=True)


class ExportedTokenizer(LexiconReader):
    """A `tagging.Reader`. Its types are fixed, as the graph's are."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()
        self._lexicon, self.marking = load_lexicon(folder)
        self.lexicon_types = list(self._lexicon.types or ())
        self.entity_types = list(self._lexicon.entity_types or ())
        stored = read_json(folder / TOKENIZER_FILE)
        self.by_character = stored["by_character"]
        self.joins_words = bool(stored.get("is_spaced") and read_json(folder / CONFIG_FILE).get("by_word"))
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / BACKEND_FILE))
        except Exception as error:  # it raises nothing narrower
            raise ValueError(f"{BACKEND_FILE} is damaged ({error}). Export the model again.") from error
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # `[SEP]` in a text is only text

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._tokenizer.encode_special_tokens = True  # it is not pickled

    def follow(self, config: Any) -> None:
        if config.scheme.types != self.entity_types or list(config.lexicon_types) != self.lexicon_types:
            raise ValueError("This tokenizer is from an export with other types. Use the model's own.")

    def save_pretrained(self, save_directory: str | os.PathLike[str]) -> None:
        """Save the lexicon and, in another folder than the export's own, the vocabulary too."""
        (folder := Path(save_directory)).mkdir(parents=True, exist_ok=True)
        save_lexicon(self._lexicon, folder)
        if folder.resolve() != self._folder.resolve():
            for name in (BACKEND_FILE, TOKENIZER_FILE):
                shutil.copyfile(self._folder / name, folder / name)


class ExportedTagger:
    """A `tagging.Tagger` whose windows are scored by an exported graph."""

    def __init__(self, folder: Path) -> None:
        require("onnx", "onnxruntime")
        self._folder, self.config = folder.absolute(), ExportedConfig(read_json(folder / CONFIG_FILE))
        self._session = _open_session(folder, threads := _threads())
        self._cores = threads or os.cpu_count() or 1
        self._one_core_session = _open_session(folder, 1) if self._cores > 1 else self._session
        stated = json.loads(self._session.get_modelmeta().custom_metadata_map.get(METADATA_KEY, "{}"))
        if stated.get("format") != FORMAT_VERSION:
            raise ValueError(f"{ONNX_FILE} is not from this version of `lexbert export`. Upgrade lexbert to read it.")
        self._transitions = None if stated["transitions"] is None else np.array(stated["transitions"])
        self._inputs = [given.name for given in self._session.get_inputs()]

    def __reduce__(self) -> tuple[Any, ...]:
        """A session cannot be pickled, so a worker opens the same folder."""
        return type(self), (self._folder,), {"config": self.config}

    def score_tokens(self, tokens: Tokens) -> Floats:
        windows = self.config.cutter.cut(tokens, CPU_PASS)
        feeds = [{name: getattr(batch, name) for name in self._inputs} for batch in windows.batches]
        if len(feeds) >= self._cores > 1:  # parts of a pass use one core, so the cores do better on a pass each
            with ThreadPoolExecutor(self._cores) as pool:
                results = [output[0] for output in pool.map(partial(self._one_core_session.run, None), feeds)]
        else:
            results = [self._session.run(None, feed)[0] for feed in feeds]
        scores: Floats = np.concatenate([result.reshape(-1, result.shape[2]) for result in results])
        return scores.take(windows.of_tokens, axis=0)

    def decoder(self) -> Decode:
        return self.config.span_decoder(self._transitions).decode


def _open_session(folder: Path, threads: int) -> Any:
    import onnxruntime
    from onnxruntime.capi import onnxruntime_pybind11_state as failures

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Between passes the cores are needed for matching and decoding.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.enable_mem_pattern = False  # it would keep a plan for every shape of batch
    try:
        return onnxruntime.InferenceSession(folder / ONNX_FILE, options, ["CPUExecutionProvider"])
    except (failures.Fail, failures.InvalidArgument, failures.InvalidGraph, failures.InvalidProtobuf) as error:
        raise ValueError(f"{ONNX_FILE} is damaged. Export the model again.") from error


def _threads() -> int:
    """As many as torch has or would have. With 0, ONNX Runtime takes every physical core, even one that is not ours."""
    if torch := sys.modules.get("torch"):
        return int(torch.get_num_threads())
    if (stated := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return int(stated)
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 0
    return allowed if allowed != os.cpu_count() else 0
