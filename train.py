"""Train a tagger. `python train.py` and `accelerate launch train.py` take the options of `lexbert train`."""

import logging
import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from lexbert.corpora.splits import Source
from lexbert.dictionaries.verdicts import read_verdicts
from lexbert.errors import InputError
from lexbert.hub.checkpoints import lineage
from lexbert.jobs.parallel import process_index
from lexbert.training import lessons, recipes
from lexbert.training.continuing import Start
from lexbert.training.inputs import Dictionaries, Texts, read_inputs
from lexbert.training.progress import ProgressBars, Reporter
from lexbert.training.run import Run
from lexbert.training.run_folder import RunFolder
from lexbert.training.settings import Settings

logger = logging.getLogger("lexbert.train")


def train(
    train: Source | Iterable[Source] | None = None,
    dev: Source | None = None,
    output: str | os.PathLike[str] | None = None,
    *,
    test: Source | None = None,
    text: Texts | None = None,
    field: str = "text",
    start: str | os.PathLike[str] | None = None,
    lexicon: Dictionaries = (),
    verdicts: str | os.PathLike[str] | None = None,
    forget: bool = False,
    resume: bool = False,
    overwrite: bool = False,
    on_progress: Reporter | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Train a tagger from labelled sentences, from raw text and a dictionary, or from both.

    Args:
        train: Labelled sentences: a file, a `datasets.Dataset`, or a list of those.
        dev: Labelled sentences on which to choose the epoch and calibrate. By default, a tenth of `train`.
        output: The folder for the model.
        test: Labelled sentences to score once, at the end.
        text: Raw text for the dictionaries to label: a file as `lexbert tag` takes it, or the texts.
        field: The column or field of the texts in that file.
        start: A lexbert model or a stock tagger to continue from.
        lexicon: Dictionaries, each as `FILE` or `TYPE=FILE`, or single entries. Or the entries of each table, by name.
        verdicts: With `start`, a table from `lexbert lexicon suggest` with a person's yes or no to its names.
        forget: With `start`, a model from a list forgets the labelled sentences of its earlier rounds.
        resume: Continue a run that was stopped or cancelled in `output`.
        overwrite: Replace a model that is in `output`.
        on_progress: Called with a `Progress` after each step, in place of the progress bars. To stop the run, raise
            `Cancelled` from it. Both are in `lexbert.training.progress`.
        options: Fields of `Settings`, which are the other options of `lexbert train`.

    Returns:
        The record of the run's settings and scores, as saved in `training.json`.
    """
    if output is None:
        raise InputError("Give an --output folder for the model.")
    settings = Settings(**options)
    if unused := settings.unused_options():
        logger.warning("The %s architecture does not use %s.", settings.architecture, ", ".join(unused))
    if settings.architecture == "boundary" and not (text is None and start is None):
        raise InputError("--text and --from are for Lex-BERT. The boundary model learns from --train alone.")
    origin = None if start is None else Start.open(start, settings)
    folder = RunFolder(Path(output), resume, overwrite, None if origin is None else origin.folder)
    known = () if origin is None else origin.model.config.scheme.types
    keeps_encoder = not settings.asks_for_fine_tuning
    relearns = keeps_encoder and origin is not None and origin.is_from_a_list
    inputs = read_inputs(train, dev, test, text, field, lexicon, known, settings, may_lack_text=relearns)
    if origin is not None and inputs.splits.train:
        relearns = relearns and lessons.suit(inputs.splits.train, origin.folder)
    if verdicts is not None:
        if origin is None:
            raise InputError("--verdicts are about a model's suggestions. Give that model as --from.")
        origin.tokenizer.lexicon.update(read_verdicts(verdicts, origin.tokenizer.lexicon))
    if origin is not None and relearns:
        recipe = partial(recipes.from_corrections, inputs=inputs, start=origin, forget=forget)
    elif origin is not None:
        recipe = partial(recipes.from_a_model, inputs=inputs, start=origin)
    elif settings.architecture == "boundary":
        recipe = partial(recipes.boundary_from_labels, inputs=inputs)
    elif inputs.splits.train:
        recipe = partial(recipes.from_labels, inputs=inputs)
    else:
        recipe = partial(recipes.from_a_list if keeps_encoder else recipes.fine_tuned_on_raw_text, inputs=inputs)
    facts: dict[str, Any] = {"overlap": inputs.overlap} | ({} if origin is None else {"started_from": origin.credit})
    if origin is not None and origin.folder is not None:
        facts["ancestors"] = lineage(origin.folder)
    edits = origin and relearns and origin.tokenizer.lexicon.digest()
    with ProgressBars(hidden=process_index() > 0) as bars:
        return Run(settings, folder, inputs.splits, (inputs, origin, edits), on_progress or bars).follow(
            recipe, **facts
        )


if __name__ == "__main__":
    from lexbert.cli import train_main

    train_main()
