"""Train and measure systems in the small setting on e-commerce, and print the tables of docs/results.md.

    python benchmarks/small_setting.py CORPORA [SYSTEM:SEED ...]

Runs that `small_setting.jsonl` already holds are skipped, and a stopped one resumes. Delete that file to start afresh.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

from editing import measure_editing

from lexbert.checkpoints import load
from lexbert.dictionaries import read_dictionary
from lexbert.evaluation import predict
from lexbert.lexicon import Entry, Lexicon, Strength
from lexbert.scoring import score
from lexbert.sources import read_examples
from lexbert.train import train

RESULTS = Path(__file__).with_suffix(".jsonl")
SMALL: dict[str, Any] = {"layers": 3, "max_examples": 1000, "epochs": 4, "eval_every": 4}
SYSTEMS: dict[str, dict[str, Any]] = {
    "none": {"marking": "none"},
    "v1": {"marking": "v1"},
    "v2-word": {"marking": "v2", "v2_repair": "word"},
    "v2-paper": {"marking": "v2", "v2_repair": "paper"},
    "fused": {"marking": "fused"},
    "fused-labels": {"marking": "fused"},  # its only dictionary is the names of its training sentences
}
RUNS = [f"{system}:0" for system in SYSTEMS] + [f"{s}:{n}" for s in ("none", "fused", "fused-labels") for n in (1, 2)]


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


def run(folder: Path, models: Path, system: str, seed: int) -> dict[str, Any]:
    output, options = models / f"{system}-{seed}", SMALL | SYSTEMS[system] | {"seed": seed}
    lexicon = dictionary(folder, system)
    train(folder / "train.txt.bieos", folder / "dev.txt.bieos", output, lexicon=lexicon, resume=True, **options)
    model, tokenizer = load(output)
    dev, test = (read_examples(folder / f"{name}.txt.bieos") for name in ("dev", "test"))
    gold = [example.entities for example in dev + test]
    predicted, cut = predict(model, tokenizer, dev + test), len(dev)
    result = {
        "system": system,
        "seed": seed,
        "dev_f1": score(gold[:cut], predicted[:cut])["f1"],
        "test_f1": score(gold[cut:], predicted[cut:])["f1"],
        "pooled_f1": score(gold, predicted)["f1"],
    }
    if system == "fused":
        result["emptied_pooled_f1"] = score(gold, predict(model, tokenizer, dev + test, Lexicon()))["f1"]
        for strength in (Strength.CURATED, Strength.FORCE):
            result[strength.value] = measure_editing(model, tokenizer, test, predicted[cut:], strength)
    return result


def read_results() -> list[dict[str, Any]]:
    return [json.loads(line) for line in RESULTS.read_text().splitlines()] if RESULTS.exists() else []


def print_tables(results: Sequence[dict[str, Any]]) -> None:
    by_system = defaultdict(list)
    for result in sorted(results, key=lambda result: (list(SYSTEMS).index(result["system"]), result["seed"])):
        by_system[result["system"]].append(result)
    print("| System | Seeds | Dev | Test | Pooled | Pooled, by seed |\n|---|---|---|---|---|---|")
    for system, runs in by_system.items():
        means = (_percent(run[f"{split}_f1"] for run in runs) for split in ("dev", "test", "pooled"))
        print(f"| `{system}` | {len(runs)} | {' | '.join(means)} | {_each(run['pooled_f1'] for run in runs)} |")
    if runs := by_system["fused"]:
        emptied = [run["emptied_pooled_f1"] for run in runs]
        print(f"| `fused`, lexicon emptied | {len(runs)} | | | {_percent(emptied)} | {_each(emptied)} |")
        print("\n| Added as | Misses fixed | Right answers kept | Wrong occurrences turned down |\n|---|---|---|---|")
        for strength in ("curated", "force"):
            columns = [[run[strength][name] for run in runs] for name in ("fixed", "kept", "turned_down")]
            print(f"| {strength} | " + " | ".join(f"{_percent(values)} ({_each(values)})" for values in columns) + " |")


def _percent(values: Iterable[float]) -> str:
    return f"{100 * mean(values):.1f}"


def _each(values: Iterable[float]) -> str:
    return ", ".join(_percent([value]) for value in values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path, help="the folder that holds ecommerce/")
    parser.add_argument("runs", nargs="*", default=RUNS, metavar="SYSTEM:SEED", help=f"of {', '.join(SYSTEMS)}")
    parser.add_argument("--models", type=Path, default=Path("runs"), help="where to keep the trained models")
    arguments = parser.parse_args()
    for name in arguments.runs:
        if name not in {f"{result['system']}:{result['seed']}" for result in read_results()}:
            system, _, seed = name.partition(":")
            result = run(arguments.corpora / "ecommerce", arguments.models, system, int(seed))
            with RESULTS.open("a") as file:
                file.write(json.dumps(result) + "\n")
    print_tables(read_results())


if __name__ == "__main__":
    main()
