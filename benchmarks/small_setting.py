"""Train and measure systems in the small setting on e-commerce, and print the tables of docs/results.md.

    python benchmarks/small_setting.py CORPORA [SYSTEM:SEED ...]

Runs that `small_setting.jsonl` already holds are skipped, and a stopped one resumes. Delete that file to start afresh.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from editing import measure_editing
from runner import Result, percent, run_benchmark

from lexbert.checkpoints import load
from lexbert.dictionaries import read_dictionary
from lexbert.evaluation import predict
from lexbert.lexicon import Entry, Lexicon, Strength
from lexbert.scoring import score
from lexbert.sources import read_examples
from lexbert.train import train

SMALL: dict[str, Any] = {"layers": 3, "max_examples": 1000, "epochs": 4, "eval_every": 4}
SYSTEMS: dict[str, dict[str, Any]] = {
    "none": {"marking": "none"},
    "v1": {"marking": "v1"},
    "v2-word": {"marking": "v2", "v2_repair": "word"},
    "v2-paper": {"marking": "v2", "v2_repair": "paper"},
    "fused": {"marking": "fused"},
    "fused-crf": {"marking": "fused", "crf": True},
    "fused-boundary": {"marking": "fused", "boundary_loss": True},
    "fused-labels": {"marking": "fused"},  # its only dictionary is the names of its training sentences
}


def dictionary(folder: Path, system: str) -> list[Entry]:
    if system == "none":
        return []
    if system == "fused-labels":
        examples = read_examples(folder / "train.txt.bieos")[: SMALL["max_examples"]]
        names = (Entry(e.text[start:end], name) for e in examples for start, end, name in e.entities)
        return [entry for entry in names if entry.word.strip()]
    files = sorted((folder / "gazetteers").glob("*.dic"))
    specs = (f"{'HP' if file.name.startswith('brand') else 'HC'}={file}" for file in files)
    return [entry for spec in specs for entry in read_dictionary(spec) if len(entry.word) > 1]


def run(corpora: Path, output: Path, system: str, seed: int) -> Result:
    folder, options = corpora / "ecommerce", SMALL | SYSTEMS[system] | {"seed": seed}
    lexicon = dictionary(folder, system)
    train(folder / "train.txt.bieos", folder / "dev.txt.bieos", output, lexicon=lexicon, resume=True, **options)
    model, tokenizer = load(output)
    dev, test = (read_examples(folder / f"{name}.txt.bieos") for name in ("dev", "test"))
    gold = [example.entities for example in dev + test]
    predicted, cut = predict(model, tokenizer, dev + test), len(dev)
    result = {
        "dev_f1": score(gold[:cut], predicted[:cut])["f1"],
        "test_f1": score(gold[cut:], predicted[cut:])["f1"],
        "pooled_f1": score(gold, predicted)["f1"],
    }
    if system == "fused":
        result["emptied_pooled_f1"] = score(gold, predict(model, tokenizer, dev + test, Lexicon()))["f1"]
        for strength in (Strength.CURATED, Strength.FORCE):
            result[strength.value] = measure_editing(model, tokenizer, test, predicted[cut:], strength)
    return result


def print_tables(by_system: dict[str, list[Result]]) -> None:
    print("| System | Seeds | Dev | Test | Pooled | Pooled, by seed |\n|---|---|---|---|---|---|")
    for system, runs in by_system.items():
        means = (percent(run[f"{split}_f1"] for run in runs) for split in ("dev", "test", "pooled"))
        print(f"| `{system}` | {len(runs)} | {' | '.join(means)} | {_each(run['pooled_f1'] for run in runs)} |")
    if runs := by_system.get("fused"):
        emptied = [run["emptied_pooled_f1"] for run in runs]
        print(f"| `fused`, lexicon emptied | {len(runs)} | | | {percent(emptied)} | {_each(emptied)} |")
        print("\n| Added as | Misses fixed | Right answers kept | Wrong occurrences turned down |\n|---|---|---|---|")
        for strength in ("curated", "force"):
            columns = [[run[strength][name] for run in runs] for name in ("fixed", "kept", "turned_down")]
            print(f"| {strength} | " + " | ".join(f"{percent(values)} ({_each(values)})" for values in columns) + " |")


def _each(values: Iterable[float]) -> str:
    return ", ".join(percent([value]) for value in values)


if __name__ == "__main__":
    run_benchmark(__doc__, Path(__file__).with_suffix(".jsonl"), list(SYSTEMS), run, print_tables)
