"""Train and score the runs that results.jsonl lacks, and append a line for each. A stopped run resumes.

    python benchmarks/accuracy.py                          # all of them
    python benchmarks/accuracy.py 'weibo/default/full/*'   # CORPUS/SYSTEM[+VARIANT]/SETTING/SEED

Then `python benchmarks/tables.py` writes the tables. To repeat a run, delete its line or name another --results file.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, get_args
from unittest.mock import patch

import torch
from editing import random_entries
from flat import Flat
from matrix import MATRIX, RESULTS_FILE, Result, Run, read_results
from public_data import dictionary, fetch, split_file

from lexbert import LexBertTokenizer, load
from lexbert.corpora.examples import Example
from lexbert.corpora.splits import read_examples
from lexbert.dictionaries import general_dictionary
from lexbert.errors import InputError
from lexbert.evaluation.predictions import predict, tag_examples
from lexbert.evaluation.scoring import ratio, score
from lexbert.lexicon_entries import Entry
from lexbert.tagging_entities import Entity, spans_of
from lexbert.tokenization_boundary import find_pipeline, parse
from lexbert.train import train
from lexbert.training import lexbert_steps
from lexbert.training.settings import Precision

SCORE_BINS = 10
SMALL_DEV = 1000
WITHOUT_TEST = ("cluener", "cmeee")  # their test labels are not public


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("patterns", nargs="*", default=["*"], metavar="RUN")
    parser.add_argument("--corpora", type=Path, default=Path("corpora"), help="missing files are downloaded here")
    parser.add_argument("--models", type=Path, default=Path("runs"), help="where to keep the trained models")
    parser.add_argument("--results", type=Path, default=RESULTS_FILE)
    parser.add_argument("--mixed-precision", choices=get_args(Precision), help="for Lex-BERT, as in `lexbert train`")
    arguments = parser.parse_args()
    chosen = {pattern: [run for run in MATRIX if fnmatch(run.name, pattern)] for pattern in arguments.patterns}
    if unknown := [pattern for pattern, runs in chosen.items() if not runs]:
        parser.error(f"no run is named {unknown[0]}. They are: {' '.join(run.name for run in MATRIX)}")
    git = ["git", "-C", str(Path(__file__).parent), "rev-parse", "HEAD"]
    commit = subprocess.run(git, capture_output=True, text=True, check=False).stdout.strip() or None
    for run in (run for runs in chosen.values() for run in runs):
        if run not in read_results(arguments.results):
            fetch(arguments.corpora, run.corpus)
            precision = None if run.system == "boundary" else arguments.mixed_precision
            option = f" --mixed-precision {precision}" if precision else ""
            origin = {"command": f"python benchmarks/accuracy.py{option} {run.name}", "commit": commit}
            measured = measure(run, arguments.corpora, arguments.models / run.name.replace("/", "-"), precision)
            with arguments.results.open("a") as file:
                file.write(json.dumps(run._asdict() | origin | measured) + "\n")


def measure(run: Run, corpora: Path, folder: Path, precision: Precision | None) -> Result:
    """Every dev and test sentence is scored, as in published results, also those that train has too."""
    dev = read_examples(split_file(corpora, run.corpus, "dev"))[: SMALL_DEV if run.setting == "small" else None]
    options = run.options | {"lexicon": _lexicon(run, corpora), "mixed_precision": precision}
    is_parsed = any(example.words for example in dev)
    chosen_on = split_file(corpora, run.corpus, "dev") if is_parsed else [example.to_record() for example in dev]
    with patch.object(lexbert_steps, "LexBertForTokenClassification", Flat) if run.system == "flat" else nullcontext():
        record = train(split_file(corpora, run.corpus, "train"), chosen_on, folder, resume=True, **options)
    if run.system == "flat":
        return _scores(
            run, corpora, dev, Flat.from_pretrained(folder), LexBertTokenizer.from_pretrained(folder), record
        )
    return _scores(run, corpora, dev, *load(folder), record)


def _scores(run: Run, corpora: Path, dev: Sequence[Example], model: Any, tokenizer: Any, record: Result) -> Result:
    on_dev = predict(model, tokenizer, dev)
    dev_scores = score([example.entities for example in dev], on_dev)
    result = {
        "dev_f1": dev_scores["f1"],
        "best_epoch": record["best_epoch"],
        "precision": record["settings"]["mixed_precision"],
        "ignored_types": record.get("ignored_types"),
        "device": torch.cuda.get_device_name() if torch.cuda.is_available() else "CPU",
        **{f"dev_{part}": row["recall"] for part, row in dev_scores.get("nested", {}).items()},
    }
    if run.system == "boundary":
        result |= _boundary_limits(tokenizer, dev)
    if run.corpus in WITHOUT_TEST:
        return result
    test = read_examples(split_file(corpora, run.corpus, "test"))
    found = tag_examples(model, tokenizer, test)
    scores = score([example.entities for example in test], list(map(spans_of, found)))
    result |= {"test_f1": scores["f1"], "test_errors": scores["errors"]}
    result["test_groups"] = {group: row["f1"] for group, row in scores["groups"].items()}
    if run.setting == "full" and run.system != "boundary":
        result |= {"temperature": model.config.temperature, "threshold": model.config.threshold}
        result |= {"calibration": _calibration(test, found), "by_sentence": _by_sentence(test, found)}
    return result


def _lexicon(run: Run, corpora: Path) -> list[Entry]:
    if run.variant == "general-lexicon":
        return general_dictionary()
    if run.variant == "random-lexicon":
        return list(random_entries(read_examples(split_file(corpora, run.corpus, "train"))))
    if run.system in ("none", "boundary") or run.variant == "no-lexicon":
        return []
    return dictionary(corpora, run.corpus)


def _by_sentence(examples: Sequence[Example], found: Sequence[Sequence[Entity]]) -> dict[str, list[int]]:
    """F1 is twice the sum of `right`, over the sum of `both`."""
    pairs = [
        (set(example.entities), set(spans_of(entities))) for example, entities in zip(examples, found, strict=True)
    ]
    return {
        "right": [len(gold & predicted) for gold, predicted in pairs],
        "both": [len(gold) + len(predicted) for gold, predicted in pairs],
    }


def _calibration(examples: Sequence[Example], found: Sequence[Sequence[Entity]]) -> list[list[float]]:
    """For each tenth of the range of scores: the entities found, the sum of their scores, and the right ones."""
    bins: list[list[float]] = [[0, 0.0, 0] for _ in range(SCORE_BINS)]
    for example, entities in zip(examples, found, strict=True):
        for entity, span in zip(entities, spans_of(entities), strict=True):
            counts = bins[min(int(entity["score"] * SCORE_BINS), SCORE_BINS - 1)]
            counts[:] = counts[0] + 1, round(counts[1] + entity["score"], 4), counts[2] + (span in example.entities)
    return bins


def _boundary_limits(tokenizer: Any, dev: Sequence[Example]) -> Result:
    """Two causes of misses: entities that cut across a word, and entities with a word that the model does not know."""
    parses: Any = [example.words for example in dev]
    if tokenizer.parser is not None:
        parses = parse(find_pipeline(tokenizer.parser), [example.text for example in dev])
    cut, unknown = [], []
    for example, words in zip(dev, parses, strict=True):
        for start, end, _ in example.entities:
            inside = [word for word in words if word.start < end and start < word.end]
            cut.append((inside[0].start, inside[-1].end) != (start, end))
            unknown.append(any(example.text[word.start : word.end] not in tokenizer.word_rows for word in inside))
    return {"dev_cut": ratio(sum(cut), len(cut)), "dev_unknown_word": ratio(sum(unknown), len(cut))}


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(f"Error: {error}")
