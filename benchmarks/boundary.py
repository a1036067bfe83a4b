"""Boundary-Enhanced NER on Weibo: the four rows of the paper's Table 1, and the full model from raw text.

    python benchmarks/boundary.py CORPORA [SYSTEM:SEED ...]

Runs that `boundary.jsonl` already holds are skipped, and a stopped one resumes. Delete that file to start afresh.
"""

from pathlib import Path
from typing import Any

from runner import Result, percent, run_benchmark

from lexbert.checkpoints import load
from lexbert.parsing import find_pipeline, parse
from lexbert.scoring import ERROR_KINDS, ratio
from lexbert.settings import DEFAULT_PARSER
from lexbert.sources import read_examples
from lexbert.train import train

SYSTEMS: dict[str, dict[str, Any]] = {
    "star": {"graph_attention": False, "boundary_loss": False},
    "star-graph": {"boundary_loss": False},
    "star-boundary": {"graph_attention": False},
    "full": {},
    "full-raw": {},
}


def run(corpora: Path, output: Path, system: str, seed: int) -> Result:
    name = "weibo/weiboNER_2nd_conll.{}" if system == "full-raw" else "weibo-parsed/{}_word_bmes_pos_ddenp.txt"
    train_file, dev, test = (corpora / name.format(split) for split in ("train", "dev", "test"))
    options = SYSTEMS[system] | {"architecture": "boundary", "vectors": DEFAULT_PARSER, "seed": seed}
    record = train(train_file, dev, output, test=test, resume=True, **options)
    return {
        "best_epoch": record["best_epoch"],
        "dev_f1": record["dev"]["f1"],
        "test_f1": record["test"]["f1"],
        "test_groups": {group: scores["f1"] for group, scores in record["test"]["groups"].items()},
        "test_errors": record["test"]["errors"],
    } | limits(output, dev)


def limits(model: Path, file: Path) -> Result:
    """Two causes of misses, on dev: entities that cut across a word, and words of entities that have no vector."""
    examples, known = read_examples(file), load(model)[1].word_rows
    parses: Any = [example.words for example in examples]
    if None in parses:
        parses = parse(find_pipeline(DEFAULT_PARSER), [example.text for example in examples])
    cut, without_vector = [], []
    for example, words in zip(examples, parses, strict=True):
        for start, end, _ in example.entities:
            inside = [word for word in words if word.start < end and start < word.end]
            cut.append((inside[0].start, inside[-1].end) != (start, end))
            without_vector.append(any(example.text[word.start : word.end] not in known for word in inside))
    return {"dev_cut": ratio(sum(cut), len(cut)), "dev_without_vector": ratio(sum(without_vector), len(cut))}


def print_tables(by_system: dict[str, list[Result]]) -> None:
    print(f"| System | Seeds | Dev | Test | Named | Nominal | {' | '.join(map(str.title, ERROR_KINDS))} |")
    print("|---" * 10 + "|")
    for system, runs in by_system.items():
        scores = [percent(run[name] for run in runs) for name in ("dev_f1", "test_f1")]
        scores += [percent(run["test_groups"][group] for run in runs) for group in ("NAM", "NOM")]
        errors = [f"{sum(run['test_errors'][kind] for run in runs) / len(runs):.0f}" for kind in ERROR_KINDS]
        print(f"| `{system}` | {len(runs)} | {' | '.join(scores + errors)} |")


if __name__ == "__main__":
    run_benchmark(__doc__, Path(__file__).with_suffix(".jsonl"), list(SYSTEMS), run, print_tables)
