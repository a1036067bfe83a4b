"""Running a matrix of systems and seeds, with one line of results for each."""

import argparse
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

Result = dict[str, Any]


def run_benchmark(
    description: str,
    results_file: Path,
    systems: Sequence[str],
    run: Callable[[Path, Path, str, int], Result],
    print_tables: Callable[[dict[str, list[Result]]], None],
) -> None:
    """Call `run(corpora, model folder, system, seed)` for each run that has no result yet, and print the tables."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path, help="the folder of public corpora")
    parser.add_argument("runs", nargs="*", metavar="SYSTEM:SEED", help=f"by default, 3 seeds of {', '.join(systems)}")
    parser.add_argument("--models", type=Path, default=Path("runs"), help="where to keep the trained models")
    arguments = parser.parse_args()

    def results() -> list[Result]:
        return list(map(json.loads, results_file.read_text().splitlines())) if results_file.exists() else []

    for name in arguments.runs or [f"{system}:{seed}" for seed in range(3) for system in systems]:
        system, _, seed = name.partition(":")
        if system not in systems or not seed.isdecimal():
            parser.error(f"cannot read {name!r}. Write SYSTEM:SEED, with one of: {', '.join(systems)}")
        key = {"system": system, "seed": int(seed)}
        if not any(key.items() <= result.items() for result in results()):
            result = key | run(arguments.corpora, arguments.models / f"{system}-{seed}", system, int(seed))
            with results_file.open("a") as file:
                file.write(json.dumps(result) + "\n")
    ordered = sorted(results(), key=lambda result: result["seed"])
    print_tables({system: runs for system in systems if (runs := [r for r in ordered if r["system"] == system])})


def percent(values: Iterable[float]) -> str:
    return f"{100 * mean(values):.1f}"
