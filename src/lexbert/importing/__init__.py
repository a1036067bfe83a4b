"""Giving a stock token-classification checkpoint a dictionary, with no training."""

import os
from pathlib import Path
from typing import Any

from ..corpora.splits import Source, read_examples, with_types
from ..evaluation.predictions import predict
from ..evaluation.scoring import score
from ..hub.checkpoints import write_record
from ..hub.staging import check_free, staged
from ..hub.stock_tagger import credit, from_stock
from ..training.calibration import calibrate
from ..training.inputs import Dictionaries, add_tables, check_types, read_dictionaries
from ..training.labelling import label


def import_tagger(
    source: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    lexicon: Dictionaries = (),
    dev: Source | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Turn a stock token-classification model into a lexbert model, with no training.

    Args:
        source: Its folder or Hub id, with any `@REVISION`.
        output: The folder for the new model.
        lexicon: Dictionaries, each as `FILE` or `TYPE=FILE`, or single entries.
        dev: Labelled sentences on which to calibrate its scores.
        overwrite: Replace a model that is in `output`.

    Returns:
        The model's record, as saved in `training.json`.
    """
    output = Path(output)
    check_free(output, overwrite, Path(source) if Path(source).is_dir() else None)
    tables, examples = read_dictionaries(lexicon), None if dev is None else read_examples(dev, "dev")
    model, tokenizer = from_stock(source)
    check_types(model.config.scheme.types, tables)
    add_tables(model, tokenizer, tables)
    record: dict[str, Any] = {"imported": credit(source), "types": model.config.scheme.types}
    record["language"] = None if tokenizer.is_spaced else "zh"
    if examples is not None:
        examples = with_types(examples, model.config.scheme.types)
        calibrate(model, label(examples, tokenizer, model.config.scheme))
        scores = score([example.entities for example in examples], predict(model, tokenizer, examples))
        record |= {"sentences": {"dev": len(examples)}, "dev": scores}
    with staged(output) as staging:
        model.save_pretrained(staging)
        tokenizer.save_pretrained(staging)
        write_record(staging, record)
    return record
