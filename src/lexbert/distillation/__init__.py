"""Training a small student from a model and unlabelled text."""

import os
import random
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ..corpora.examples import Example
from ..corpora.splits import Source, held_out, read_examples, with_types
from ..errors import InputError
from ..evaluation.scoring import score
from ..hub.card import is_edited, write_card
from ..hub.checkpoints import Model, lineage, locate, read_record, weights_stamp, write_record
from ..hub.staging import check_free
from ..jobs.parallel import map_shards, process_index, processes
from ..lexicon_files import LEXICON_FILE
from ..loading import load
from ..modeling_lexbert import LexBertForTokenClassification
from ..onnx.export import check_can_export, export
from ..spans import Span
from ..tagging import Reader, Tagger, find_spans, tag
from ..tagging_entities import spans_of
from ..tokenization_lexbert import LexBertTokenizer
from ..training.calibration import calibrate
from ..training.inputs import Splits, Texts, read_texts
from ..training.labelling import label
from ..training.loop import Epochs
from ..training.progress import ProgressBars, Reporter, tracked
from ..training.run import Run, Trained
from ..training.run_folder import RunFolder
from ..training.settings import Settings
from .comparison import speedup
from .imitation import Imitation
from .pruning import inherit
from .shape import Shape, student_shape

TEXTS_PER_CALL = 1024
HELD_OUT_SHARE, MAX_HELD_OUT = 0.05, 500
LEARNING_RATE = 2e-4


def distill(
    teacher: Model,
    text: Texts,
    output: str | os.PathLike[str],
    *,
    size: float | None = None,
    dev: Source | None = None,
    field: str = "text",
    int8: bool = False,
    resume: bool = False,
    overwrite: bool = False,
    on_progress: Reporter | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Train a smaller, faster copy of a model on unlabelled text.

    Args:
        teacher: The model's folder or Hub id.
        text: Text like that which the student will tag: a file as `lexbert tag` takes it, or the texts.
        output: The folder for the student.
        size: The share of the weights in the teacher's layers to keep. By default, a sixth.
        dev: Labelled sentences on which to choose the epoch and calibrate. Without them, the epoch is chosen by
            agreement with the teacher on held-out texts.
        field: The column or field of the texts in their file.
        int8: Write the student as an int8 export, which is the fastest kind. The scores are then the export's.
        resume: Continue a run that was stopped or cancelled in `output`.
        overwrite: Replace a model that is in `output`.
        on_progress: As for `lexbert.train.train`.
        options: Fields of `Settings`, such as `layers`.

    Returns:
        The record of the run's settings and scores, as saved in `training.json`.
    """
    settings, source = Settings(**options), locate(teacher)
    if int8:
        check_can_export()
        check_free(Path(output), overwrite, source)
    folder = RunFolder(Path(f"{Path(output).resolve()}.partial") if int8 else Path(output), resume, overwrite, source)
    if len(texts := read_texts(text, field, settings.max_examples)) < 2:
        raise InputError("Distilling needs many texts, one on each line. This has fewer than two.")
    labelled = None if dev is None else read_examples(dev, "dev")
    model, tokenizer = load(source, processes().device)
    if not isinstance(model, LexBertForTokenClassification):
        raise InputError("a teacher must be a Lex-BERT model, not an export or a boundary model.", teacher)
    shape, rate = student_shape(model.config, size, settings.layers), settings.lr or LEARNING_RATE

    taught = read_record(source)
    inherited = {name: getattr(model.config, name) for name in ("marking", "v2_repair", "crf", "boundary_loss")}
    inherited |= {"encoder": taught.get("settings", {}).get("encoder", ""), "language": taught.get("language")}
    settings = replace(settings, layers=shape.layers, lr=rate, head_lr=rate, **inherited)
    with ProgressBars(hidden=process_index() > 0) as bars:
        report = on_progress or bars
        splits, overlap = _splits(list(_labelled_by(model, tokenizer, texts, report)), labelled, model)
        run = Run(settings, folder, splits, (weights_stamp(source), tokenizer.lexicon.digest(), shape), report)
        recipe = partial(
            from_a_teacher, teacher=Teacher(model, tokenizer, source), shape=shape, dev_is_labelled=labelled is not None
        )
        record = run.follow(recipe, overlap={"dev": overlap}, ancestors=lineage(source))
    if int8 and process_index() == 0:
        export(folder.path, output, int8=True, overwrite=overwrite)
        shutil.rmtree(folder.path)
        return _measure_export(Path(output), (model, tokenizer), splits)
    return record


class Teacher(NamedTuple):
    model: LexBertForTokenClassification
    tokenizer: LexBertTokenizer
    folder: Path


def from_a_teacher(run: Run, teacher: Teacher, shape: Shape, dev_is_labelled: bool) -> Trained:
    """The recipe: a narrower model inherits the teacher's most useful weights, and learns to imitate it."""
    config, tokenizer, splits = shape.applied_to(teacher.model.config), teacher.tokenizer, run.splits
    student = LexBertForTokenClassification(config)
    for fixed in filter(None, (student.get_input_embeddings(), student.crf, student.edge_classifier)):
        fixed.requires_grad_(False)
    train, dev = (label(split, tokenizer, config.scheme, depth=config.depth) for split in (splits.train, splits.dev))
    student.sampler.survey(train, dev)
    objective = Imitation(student, teacher.model, train.tokens.ids)
    inherit(student, teacher.model, objective.samples(train))

    student = run.fit(objective, tokenizer, Epochs(train), run.settings)
    if dev_is_labelled:
        calibrate(student, dev)
    distilled = asdict(shape) | {
        "size": round(shape.share_of(teacher.model.config), 4),
        "teacher_layers": teacher.model.config.num_hidden_layers,
        "dev_is_labelled": dev_is_labelled,
        "teacher_f1": run.evaluate(teacher.model, splits.dev)["f1"] if dev_is_labelled else None,
        "speedup": round(speedup((student, tokenizer), (teacher.model, tokenizer), splits.train), 1),
    }
    tokenizer.lexicon.refresh(teacher.folder / LEXICON_FILE)  # it may have been edited meanwhile
    return Trained(student, {"distilled": distilled})


def _measure_export(
    folder: Path, teacher: tuple[LexBertForTokenClassification, Reader], splits: Splits
) -> dict[str, Any]:
    """Put the export's own score and speed into its record."""
    fast, record = load(folder), read_record(folder)
    found = map(spans_of, tag(*fast, [example.text for example in splits.dev]))
    record["dev"] = score([example.entities for example in splits.dev], list(found))
    record["distilled"]["speedup"] = round(speedup(fast, teacher, splits.train), 1)
    write_record(folder, record)
    if not is_edited(folder):
        write_card(folder)
    return record


def _labelled_by(teacher: Tagger, tokenizer: Reader, texts: Sequence[str], report: Reporter) -> Iterator[Example]:
    for start in tracked(range(0, len(texts), TEXTS_PER_CALL), "Asking the teacher", report):
        part = texts[start : start + TEXTS_PER_CALL]
        found = map_shards(lambda share: find_spans(teacher, tokenizer.read(share)) if share else [], part)
        for text, spans in zip(part, found, strict=True):
            yield Example(text, tuple(Span(*span[:3]) for span in spans))


def _splits(examples: list[Example], dev: Sequence[Example] | None, teacher: Tagger) -> tuple[Splits, dict[str, int]]:
    """The texts that the teacher labelled, and a dev split. Also how far the two overlapped."""
    if not any(example.entities for example in examples):
        raise InputError("The teacher finds no entity in these texts. Give text like that which you will tag.")
    if dev is None:
        random.Random(0).shuffle(examples)
        count = min(max(int(HELD_OUT_SHARE * len(examples)), 1), MAX_HELD_OUT)
        examples, dev = examples[count:], examples[:count]
    else:
        dev = with_types(dev, teacher.config.scheme.types)
    dev, overlap = held_out(dev, examples, "dev")
    return Splits(examples, dev), overlap
