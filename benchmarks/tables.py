"""Rewrite the tables of docs/results.md from results.jsonl, editing.jsonl and starting.jsonl.

    python benchmarks/tables.py

A table stands between the comments `<!-- table: NAME -->` and `<!-- end -->`, where NAME is a function of this file.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from statistics import mean, stdev

import numpy as np
from matrix import EDITING_FILE, MATRIX, PAPERS_SYSTEMS, STARTING_FILE, Result, Run, read_results

from lexbert.evaluation.scoring import ERROR_KINDS

PAGE = Path(__file__).parents[1] / "docs" / "results.md"
RESAMPLES = 10_000
SCORE_RANGES = {"below 0.7": slice(7), "0.7 to 0.9": slice(7, 9), "0.9 and above": slice(9, 10)}  # of the ten bins
CORPORA = {"weibo": "Weibo", "ecommerce": "E-commerce", "resume": "Resume", "cluener": "CLUENER", "cmeee": "CMeEE"}
RAW_TASKS = {
    "dsner-ec": ("3,657 shoppers' queries", "Their own, of 927 entries"),
    "ecommerce": ("1,000 e-commerce titles", "Half of the other sentences' names"),
    "resume": ("1,000 sentences of Resume", "Half of the other sentences' names"),
    "gazetteers": ("1,000 e-commerce titles", "The noisy gazetteers"),
}

Key = tuple[str, str, str | None, str]  # a run without its seed
Groups = Mapping[Key, Sequence[Result]]
Rows = Iterator[Sequence[object]]


def full(groups: Groups) -> Rows:
    yield "Corpus", "System", "Seeds", "Dev", "Test", "Gain over `none` on test", "95% interval"
    for (corpus, system, variant, setting), runs in groups.items():
        if setting == "full" and system != "boundary":
            gain, effort = ["", ""], variant if variant == "high-effort" else None
            if system != "none" and (baseline := groups.get((corpus, "none", effort, "full"))):
                low, high = paired_interval(runs, baseline)
                gain = [
                    _signed(_mean(runs, "test_f1") - _mean(baseline, "test_f1")),
                    f"{_signed(low)} to {_signed(high)}",
                ]
            yield CORPORA[corpus], _title(runs), len(runs), *_both_splits(runs), *gain


def small(groups: Groups) -> Rows:
    yield "Corpus", "System", "Seeds", "Dev", "Test", "Gain over `none`: dev, test"
    for corpus, system in product(("ecommerce", "weibo"), PAPERS_SYSTEMS):
        if (runs := groups.get((corpus, system, "low-effort", "small"))) and (
            none := groups.get((corpus, "none", "low-effort", "small"))
        ):
            baseline = none[: len(runs)]  # with the same seeds
            gains = (_signed(_mean(runs, key) - _mean(baseline, key)) for key in ("dev_f1", "test_f1"))
            yield (
                CORPORA[corpus],
                f"`{system}`",
                len(runs),
                *_both_splits(runs),
                "" if runs is none else ", ".join(gains),
            )


def pooled(groups: Groups) -> Rows:
    yield "Dev F1", "Seeds", *CORPORA.values(), "Mean"
    for title, system, variants in (
        ("`none`", "none", [None]),
        ("jieba's dictionary", "default", ["general-lexicon", None]),
    ):
        found = [next(filter(None, (groups.get((c, system, v, "small")) for v in variants))) for c in CORPORA]
        means = [100 * _mean(runs, "dev_f1") for runs in found]
        yield title, len(found[0]), *(f"{value:.1f}" for value in (*means, mean(means)))


def effort(groups: Groups) -> Rows:
    yield "Corpus", "Layers", "System", "Dev F1 at low effort", "At high effort"
    for corpus, system in product(CORPORA, ("none", "default")):
        for layers, setting, variants in ((3, "small", ("low-effort", None)), (12, "full", (None, "high-effort"))):
            sides = [groups.get((corpus, system, variant, setting), ())[:3] for variant in variants]
            if all(sides):
                yield (
                    CORPORA[corpus],
                    layers,
                    f"`{system}`",
                    *(_spread(run["dev_f1"] for run in side) for side in sides),
                )


def tables(_: Groups) -> Rows:
    yield "Corpus", "F1", "With the training names", "With them as bulk", "With random words", "Longer names kept"
    rows = {
        title: [
            run["table"]["f1_before"],
            *(run[kind]["f1"] for kind in ("table", "bulk", "random")),
            run["table"]["longer_kept"],
        ]
        for title, run in _editing_runs().items()
    }
    yield from _with_mean(rows, digits=1)


def editing(_: Groups) -> Rows:
    edits = "Misses fixed", "Right answers kept", "Longer names kept", "Wrong occurrences turned down"
    yield "Corpus", *edits, "Misses fixed by forcing", "Misses fixed by a clean table"
    rows = {
        title: [
            *(run["edits"][key] for key in ("fixed", "kept", "longer_kept", "turned_down")),
            *(run[kind]["fixed"] for kind in ("forced", "clean")),
        ]
        for title, run in _editing_runs().items()
    }
    yield from _with_mean(rows, digits=0)


def nested(groups: Groups) -> Rows:
    yield "Setting", "System", "Seeds", "Dev F1", "Inner entities found", "Whole nests found"
    for (corpus, *_, setting), runs in groups.items():
        if corpus == "cmeee":
            scores = (_spread(run[key] for run in runs) for key in ("dev_f1", "dev_inner", "dev_nests"))
            yield setting.title(), _title(runs), len(runs), *scores


def imported(_: Groups) -> Rows:
    run = _starting("import/wikigold")
    yield "Decoding", "F1"
    yield from ((f"The stock pipeline, `{key[6:]}`", _percent(run, key)) for key in run if key.startswith("stock_"))
    yield "Imported", _percent(run, "f1")


def no_labels(_: Groups) -> Rows:
    yield "Text", "Dictionary", "It alone", "Unmatched text as `O`", "`train --text`", "Recall on held-out entries"
    for task, titles in RAW_TASKS.items():
        run, as_outside = _starting(f"no-labels/{task}"), _starting(f"unmatched-as-outside/{task}")
        scores = _percent(run, "dictionary_f1"), _percent(as_outside, "f1"), _percent(run, "f1")
        yield *titles, *scores, _percent(run, "held_out_recall")


def few_labels(_: Groups) -> Rows:
    yield "Corpus", "100 labelled sentences", "With the raw text and the dictionary"
    for task in ("ecommerce", "resume"):
        yield CORPORA[task], *(_percent(_starting(f"few-labels{more}/{task}"), "f1") for more in ("", "-and-text"))


def continuing(_: Groups) -> Rows:
    yield "Corpus", "Old types before", "Only the new type labelled: old, new", "All types labelled: old, new"
    for corpus in ("ecommerce", "resume", "cluener"):
        run = _starting(f"continuing/{corpus}")
        after = (
            ", ".join(_percent(run, f"{how}_labelled_{side}") for side in ("old", "new")) for how in ("new", "all")
        )
        yield CORPORA[corpus], _percent(run, "before_old"), *after


def calibration(groups: Groups) -> Rows:
    yield "Corpus", "Temperature", "Threshold", "Scores", "Entities", "Mean score", "Share right"
    for (corpus, system, _, setting), runs in groups.items():
        if (system, setting) == ("default", "full") and "calibration" in runs[0] and not _dagger(runs):
            fitted = f"{_mean(runs, 'temperature'):.1f}", f"{_mean(runs, 'threshold'):.2f}"
            bins = np.sum([run["calibration"] for run in runs], axis=0)
            for name, part in SCORE_RANGES.items():
                count, total, right = bins[part].sum(axis=0)
                shares = (f"{value / max(count, 1):.2f}" for value in (total, right))
                yield CORPORA[corpus], *fitted, name, f"{count:.0f}", *shares


def boundary(groups: Groups) -> Rows:
    yield "Model", "Seeds", "Dev", "Test", "Named", "Nominal", *map(str.title, ERROR_KINDS)
    titles = {
        ("weibo-parsed", "star"): "Star",
        ("weibo-parsed", "star-graph"): "With graph attention",
        ("weibo-parsed", "star-boundary"): "With the boundary task",
        ("weibo-parsed", None): "With both",
        ("weibo-parsed", "no-vectors"): "With both, no word vectors",
        ("weibo-parsed", "authors"): "With both, in the authors' recipe",
        ("weibo", None): "With both, from raw text",
    }
    for (corpus, variant), title in titles.items():
        if runs := groups.get((corpus, "boundary", variant, "full")):
            kinds = (f"{100 * mean(run['test_groups'][group] for run in runs):.1f}" for group in ("NAM", "NOM"))
            errors = (f"{mean(run['test_errors'][kind] for run in runs):.0f}" for kind in ERROR_KINDS)
            yield title, len(runs), *_both_splits(runs), *kinds, *errors


TABLES: dict[str, Callable[[Groups], Rows]] = {
    table.__name__: table
    for table in (
        full,
        small,
        pooled,
        tables,
        editing,
        nested,
        effort,
        calibration,
        boundary,
        imported,
        no_labels,
        few_labels,
        continuing,
    )
}


def paired_interval(runs: Sequence[Result], baseline: Sequence[Result]) -> tuple[float, float]:
    """The gain in mean F1, over resamplings of the test sentences that both sides share. Seeds are not resampled."""
    count = len(runs[0]["by_sentence"]["right"])
    draws = np.random.default_rng(0).multinomial(count, [1 / count] * count, RESAMPLES)

    def f1(side: Sequence[Result]) -> np.ndarray:
        counts = (run["by_sentence"] for run in side)
        return np.mean([2 * (draws @ each["right"]) / (draws @ each["both"]) for each in counts], axis=0)

    low, high = np.quantile(f1(runs) - f1(baseline), (0.025, 0.975))
    return low, high


def grouped(results: Mapping[Run, Result]) -> Groups:
    groups = defaultdict(list)
    for run in sorted(results, key=MATRIX.index):
        groups[run[:4]].append(results[run])
    return dict(groups)


def with_tables(page: str, groups: Groups) -> str:
    def table(found: re.Match[str]) -> str:
        header, *rows = TABLES[found[1]](groups)
        lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, *rows)]
        lines.insert(1, "|---" * len(header) + "|")
        return "\n\n".join([f"<!-- table: {found[1]} -->", "\n".join(lines), "<!-- end -->"])

    return re.sub(r"<!-- table: (\w+) -->.*?<!-- end -->", table, page, flags=re.DOTALL)


def _editing_runs() -> dict[str, Result]:
    runs = map(json.loads, EDITING_FILE.read_text().splitlines())
    return {CORPORA.get(run["corpus"], run["corpus"].title()): run for run in runs}


def _with_mean(rows: Mapping[str, Sequence[float]], digits: int) -> Rows:
    for title, shares in (*rows.items(), ("Mean", map(mean, zip(*rows.values(), strict=True)))):
        yield title, *(f"{100 * share:.{digits}f}" for share in shares)


def _starting(name: str) -> Result:
    return next((run for run in map(json.loads, STARTING_FILE.read_text().splitlines()) if run["run"] == name), {})


def _percent(run: Result, key: str) -> str:
    return _spread([run[key]]) if run else ""


def _title(runs: Sequence[Result]) -> str:
    return f"`{'+'.join(filter(None, (runs[0]['system'], runs[0]['variant'])))}`{_dagger(runs)}"


def _dagger(runs: Sequence[Result]) -> str:
    return " †" * any(run.get("curated_throughout") for run in runs)


def _mean(runs: Sequence[Result], key: str) -> float:
    return mean(run[key] for run in runs)


def _both_splits(runs: Sequence[Result]) -> list[str]:
    return [_spread(run[key] for run in runs) if key in runs[0] else "" for key in ("dev_f1", "test_f1")]


def _spread(fractions: Iterable[float]) -> str:
    values = [100 * fraction for fraction in fractions]
    return f"{mean(values):.1f}" + (f" ± {stdev(values):.1f}" if len(values) > 1 else "")


def _signed(fraction: float) -> str:
    return f"{100 * fraction:+z.1f}".replace("-", "−")


if __name__ == "__main__":
    PAGE.write_text(with_tables(PAGE.read_text("utf-8"), grouped(read_results())), "utf-8")
