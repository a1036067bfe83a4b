"""F1 against speed on e-commerce: spaCy's NER, the stock pipeline, and each of lexbert's paths.

    python benchmarks/peers.py MODEL MODEL_INT8 STUDENT STUDENT_INT8

spaCy is trained on the same sentences, once, into --spacy. The stock pipeline is timed on an untrained head, and has
the F1 that results.jsonl holds for the same encoder with no lexicon.
"""

import random
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

import spacy
from matplotlib.figure import Figure
from matrix import read_results
from spacy.cli.init_config import init_config
from spacy.training import Example as Annotation
from speed import first_texts, stock_pipeline
from timing import command_line, examples, interleaved, print_header, print_row, processor

from lexbert import load, tag
from lexbert.corpora.examples import Example
from lexbert.evaluation.scoring import score
from lexbert.spans import Span
from lexbert.tagging_entities import spans_of
from lexbert.training.plots import save_figure

PLOT = Path(__file__).parents[1] / "docs" / "peers.svg"
PATHS = ("lexbert, fp32", "lexbert, int8", "lexbert distilled, fp32", "lexbert distilled, int8")
EPOCHS, BATCH, DROPOUT = 10, 32, 0.1

Finder = Callable[[Sequence[str]], list[list[Span]]]


class Point(NamedTuple):
    speed: float  # characters a second
    f1: float


def f1(find: Finder, gold: Sequence[Example]) -> float:
    return 100 * score([example.entities for example in gold], find([example.text for example in gold]))["f1"]


def by_spacy(nlp: Any, texts: Sequence[str]) -> list[list[Span]]:
    return [[Span(span.start_char, span.end_char, span.label_) for span in doc.ents] for doc in nlp.pipe(texts)]


def by_lexbert(pair: tuple[Any, Any], texts: Sequence[str]) -> list[list[Span]]:
    return list(map(spans_of, tag(*pair, texts)))


def train_spacy(train: Sequence[Example], dev: Sequence[Example], folder: Path) -> None:
    """Its default for a CPU, by character and with no word vectors. The epoch is chosen on dev."""
    spacy.util.fix_random_seed(0)
    nlp = spacy.util.load_model_from_config(init_config(lang="zh", pipeline=["ner"]), auto_fill=True)
    warnings.filterwarnings("ignore", r"\[W030\]")  # it cannot learn the few entities that start or end on a space
    rows = [Annotation.from_dict(nlp.make_doc(row.text), {"entities": list(map(tuple, row.entities))}) for row in train]
    optimizer, best, weights = nlp.initialize(lambda: rows), -1.0, b""
    for epoch in range(1, EPOCHS + 1):
        for batch in spacy.util.minibatch(random.sample(rows, len(rows)), BATCH):
            nlp.update(batch, drop=DROPOUT, sgd=optimizer)
        print(f"spaCy, epoch {epoch}: dev F1 {(now := f1(partial(by_spacy, nlp), dev)):.1f}", flush=True)
        if now > best:
            best, weights = now, nlp.to_bytes()
    folder.parent.mkdir(parents=True, exist_ok=True)
    nlp.from_bytes(weights).to_disk(folder)


def plot(points: Mapping[str, Point]) -> Figure:
    """Points whose names start alike share a colour and a line."""
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for system in dict.fromkeys(name.partition(", ")[0] for name in points):
        own = {name.partition(", ")[2]: point for name, point in points.items() if name.partition(", ")[0] == system}
        axes.plot(*zip(*own.values(), strict=True), marker="o", label=system)
        for number, (name, point) in enumerate(own.items()):
            axes.annotate(name, point, (0, -14 if number % 2 else 7), textcoords="offset points", ha="center", size=9)
    axes.set(xscale="log", xlabel="Characters a second", ylabel="Test F1", title=processor())
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(0.12)
    axes.legend(loc="lower left")
    return figure


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("models", nargs=len(PATHS), type=Path)
    parser.add_argument("--spacy", type=Path, default=Path("runs", "ecommerce-spacy"))
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    train, dev, test = (examples(arguments.corpora, "ecommerce", split) for split in ("train", "dev", "test"))
    if not arguments.spacy.exists():
        train_spacy(train, dev, arguments.spacy)
    finders: dict[str, Finder] = {"spaCy": partial(by_spacy, spacy.load(arguments.spacy))}
    for name, model in zip(PATHS, arguments.models, strict=True):
        finders[name] = partial(by_lexbert, load(model, "cpu"))

    texts, stock = first_texts(test), stock_pipeline()
    jobs = {
        "Stock pipeline, default": partial(stock, texts),
        "Stock pipeline, sorted batches": partial(stock, sorted(texts, key=len), batch_size=16),
    }
    plain = [result for run, result in read_results().items() if run[:4] == ("ecommerce", "none", None, "full")]
    scores = dict.fromkeys(jobs, 100 * mean(result["test_f1"] for result in plain))
    scores |= {name: f1(find, test) for name, find in finders.items()}
    times = interleaved(jobs | {name: partial(find, texts) for name, find in finders.items()}, arguments.rounds)
    points = {name: Point(sum(map(len, texts)) / seconds, scores[name]) for name, seconds in times.items()}

    print(processor())
    print_header("System", "Test F1", "Characters a second", "Against the stock pipeline")
    for name, point in points.items():
        print_row(name, f"{point.f1:.1f}", f"{point.speed:,.0f}", f"{next(iter(times.values())) / times[name]:.1f}×")
    save_figure(plot(points), PLOT)


if __name__ == "__main__":
    main()
