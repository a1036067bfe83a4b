"""The runs behind docs/results.md, and the file of their results."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

RESULTS_FILE = Path(__file__).with_name("results.jsonl")
EDITING_FILE = RESULTS_FILE.with_name("editing.jsonl")
STARTING_FILE = RESULTS_FILE.with_name("starting.jsonl")

Result = dict[str, Any]

CORPORA = ("ecommerce", "cluener", "resume", "weibo", "cmeee")
SETTINGS: dict[str, dict[str, Any]] = {"small": {"layers": 3, "max_examples": 1000, "eval_every": 20}, "full": {}}
SYSTEMS: dict[str, dict[str, Any]] = {
    "none": {"marking": "none"},
    "v1": {"marking": "v1"},
    "v2": {"marking": "v2"},
    "default": {},
    "flat": {"marking": "v2"},  # benchmarks/flat.py
    "boundary": {"architecture": "boundary", "vectors": "google-bert/bert-base-chinese"},
}
PAPERS_SYSTEMS = ("none", "flat", "v1", "v2", "default")
AT_LOW_EFFORT = [f"{system}+low-effort" for system in PAPERS_SYSTEMS]
VARIANTS: dict[str, dict[str, Any]] = {
    "no-lexicon": {},  # what `lexbert train` does when it is given no dictionary
    "high-effort": {"effort": "high"},
    "low-effort": {"effort": "low"},
    "general-lexicon": {},  # jieba's, which is the default for a corpus with none of its own
    "random-lexicon": {},  # random pieces of its training text, with random types
    "star": {"graph_attention": False, "boundary_loss": False},
    "star-graph": {"boundary_loss": False},
    "star-boundary": {"graph_attention": False},
    "no-vectors": {"vectors": None},
    "authors": {"hidden_size": 300, "layers": 6, "lr": 1e-4, "head_lr": 1e-4, "batch_size": 10, "epochs": 50},
}


class Run(NamedTuple):
    corpus: str
    system: str
    variant: str | None
    setting: str
    seed: int

    @classmethod
    def of(cls, result: Mapping[str, Any]) -> "Run":
        return cls(*(result[field] for field in cls._fields))

    @property
    def name(self) -> str:
        return f"{self.corpus}/{self.system}{f'+{self.variant}' if self.variant else ''}/{self.setting}/{self.seed}"

    @property
    def options(self) -> dict[str, Any]:
        changed = VARIANTS[self.variant] if self.variant else {}
        return SETTINGS[self.setting] | SYSTEMS[self.system] | changed | {"seed": self.seed}


def _runs(corpus: str, setting: str, seeds: int, systems: Iterable[str]) -> list[Run]:
    parts = [system.partition("+") for system in systems]
    return [
        Run(corpus, system, variant or None, setting, seed) for system, _, variant in parts for seed in range(seeds)
    ]


MATRIX = [
    *_runs("weibo", "full", 3, ["none", "default", "none+high-effort", "default+high-effort"]),
    *_runs("weibo", "full", 1, ["boundary"]),
    *_runs("ecommerce", "full", 1, ["none"]),
    *_runs("ecommerce", "full", 3, ["default"]),
    *_runs("resume", "full", 1, ["none"]),
    *_runs("cmeee", "full", 1, ["default+no-lexicon"]),
    *(run for corpus in ("ecommerce", "weibo") for run in _runs(corpus, "small", 3, AT_LOW_EFFORT)),
    *(Run("ecommerce", system, "low-effort", "small", seed) for system in ("none", "v1") for seed in (3, 4)),
    *(run for corpus in CORPORA for run in _runs(corpus, "small", 3, ["none", "default"])),
    *_runs("ecommerce", "small", 3, ["default+general-lexicon"]),
    *_runs("ecommerce", "small", 1, ["default+random-lexicon"]),
    *_runs("weibo-parsed", "full", 3, ["boundary+star", "boundary+star-graph", "boundary+star-boundary", "boundary"]),
    *_runs("weibo-parsed", "full", 1, ["boundary+no-vectors", "boundary+authors"]),
]


def read_results(file: Path = RESULTS_FILE) -> dict[Run, Result]:
    results = map(json.loads, file.read_text().splitlines()) if file.exists() else ()
    return {Run.of(result): result for result in results}
