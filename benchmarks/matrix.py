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
    "boundary": {"architecture": "boundary", "vectors": "google-bert/bert-base-chinese"},
}
VARIANTS: dict[str, dict[str, Any]] = {
    "paper-repair": {"v2_repair": "paper"},
    "no-boundary-loss": {"boundary_loss": False},
    "no-crf": {"crf": False},
    "label-lexicon": {},  # its only dictionary is the names of its training sentences
    "no-lexicon": {},  # what `lexbert train` does when it is given no dictionary
    "general-lexicon": {},  # jieba's, which is the default for a corpus with none of its own
    "random-lexicon": {},  # random pieces of its training text, with random types
    "low-effort": {"effort": "low"},
    "no-lexicon-low-effort": {"effort": "low"},
    "100": {"max_examples": 100},
    "300": {"max_examples": 300},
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
    *_runs("weibo", "full", 3, ["none", "default", "default+no-lexicon"]),
    *_runs("weibo", "full", 1, ["v1", "v2"]),
    *_runs("weibo", "full", 3, ["none+low-effort", "default+low-effort"]),
    *_runs("weibo", "full", 1, ["boundary"]),
    *_runs("ecommerce", "full", 1, ["none"]),
    *_runs("ecommerce", "full", 3, ["default"]),
    *_runs("ecommerce", "full", 1, ["none+low-effort", "v1+low-effort", "v2+low-effort"]),
    *_runs("ecommerce", "full", 3, ["default+low-effort"]),
    *_runs("resume", "full", 3, ["default"]),
    *_runs("resume", "full", 1, ["none+low-effort", "default+low-effort"]),
    *_runs("cluener", "full", 1, ["default+no-lexicon"]),
    *_runs("cmeee", "full", 1, ["default+no-lexicon-low-effort"]),
    *(run for corpus in CORPORA for run in _runs(corpus, "small", 3, ["none", "default", "default+no-lexicon"])),
    *_runs("ecommerce", "small", 3, ["default+general-lexicon", "v1", "v2", "default+low-effort"]),
    *_runs("ecommerce", "small", 1, ["v2+paper-repair", "default+no-crf", "default+no-boundary-loss"]),
    *_runs("ecommerce", "small", 1, ["default+random-lexicon"]),
    *_runs("ecommerce", "small", 1, ["default+label-lexicon", "none+100", "default+100", "none+300", "default+300"]),
    *_runs("weibo-parsed", "full", 3, ["boundary+star", "boundary+star-graph", "boundary+star-boundary", "boundary"]),
    *_runs("weibo-parsed", "full", 1, ["boundary+no-vectors", "boundary+authors"]),
]


def read_results(file: Path = RESULTS_FILE) -> dict[Run, Result]:
    results = map(json.loads, file.read_text().splitlines()) if file.exists() else ()
    return {Run.of(result): result for result in results}
