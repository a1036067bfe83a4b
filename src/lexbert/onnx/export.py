"""Writing a Lex-BERT checkpoint as an export."""

import json
import os
from pathlib import Path

import torch

from ..checkpoint_code import code_files
from ..errors import InputError, require
from ..hub.checkpoints import ONNX_FILE, Model, is_export, lineage, load_checkpoint, locate, read_record, write_record
from ..hub.staging import check_free, staged
from ..hub.standalone import add_standalone_code
from ..lexicon_files import LEXICON_FILE
from ..linker import Linkers
from ..modeling_lexbert import LexBertForTokenClassification
from .graph import trace
from .quantization import quantize
from .runtime import FORMAT_VERSION, METADATA_KEY

MIN_TORCH = "2.9"  # stated here and not as a requirement, for which pip would replace the torch that a user has


def check_can_export() -> None:
    require("onnx", "onnxruntime", "onnxscript")
    if torch.__version__ < MIN_TORCH:
        raise InputError(f"Exporting needs torch {MIN_TORCH} or later, and this is {torch.__version__}. Upgrade it.")


def export(model: Model, output: str | os.PathLike[str], int8: bool = False, overwrite: bool = False) -> None:
    """Convert a Lex-BERT model to ONNX, with a copy of its lexicon.

    Args:
        model: The model's folder or Hub id.
        output: The folder to write. `lexbert.load` and the commands take it as a model.
        int8: Multiply in 8 bits, which is much faster and nearly as accurate.
        overwrite: Replace a model that is in `output`.
    """
    check_can_export()
    source, output = locate(model), Path(output)
    check_free(output, overwrite, source)
    advice = "Give a Lex-BERT model from `lexbert train` or `lexbert distill`."
    if is_export(source):
        raise InputError(f"this is already an export. {advice}", model)
    tagger, tokenizer = load_checkpoint(source, "cpu")
    if not isinstance(tagger, LexBertForTokenClassification):
        raise InputError(f"this is a boundary model. {advice}", model)
    if int8:
        quantize(tagger, tokenizer)
    program = trace(tagger, tokenizer)
    transitions = None if tagger.crf is None else tagger.crf.transitions.tolist()
    program.model.metadata_props[METADATA_KEY] = json.dumps({"format": FORMAT_VERSION, "transitions": transitions})
    with staged(output, source) as staging:
        program.save(staging / ONNX_FILE)
        tagger.config.save_pretrained(staging)
        tokenizer.lexicon.refresh(source / LEXICON_FILE)  # it may have been edited meanwhile
        Linkers.of(tokenizer.lexicon).learn_all()
        tokenizer.save_pretrained(staging)
        for name in code_files(staging):  # that of the Auto classes
            (staging / name).unlink(missing_ok=True)
        add_standalone_code(staging)
        write_record(
            staging, read_record(source) | {"export": "int8" if int8 else "fp32", "ancestors": lineage(source)}
        )
