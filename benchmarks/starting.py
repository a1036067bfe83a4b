"""Score the ways to start with few labels or none, and append a line to starting.jsonl for each run that it lacks.

    python benchmarks/starting.py                     # all of them, on test
    python benchmarks/starting.py 'no-labels/*' --split dev --results trial.jsonl

No labelled sentence reaches a run but those that its name states. `python benchmarks/tables.py` writes the tables.
"""

import argparse
import json
import random
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from matrix import STARTING_FILE, Result
from public_data import dictionary, fetch, split_file
from transformers import pipeline

from lexbert import Entry, Lexicon, load
from lexbert.corpora.examples import Example
from lexbert.corpora.splits import read_examples
from lexbert.dictionaries.curation import longest_matches
from lexbert.evaluation.predictions import predict
from lexbert.evaluation.scoring import score
from lexbert.importing import import_tagger
from lexbert.spans import Span
from lexbert.tagging_entities import spans_of
from lexbert.train import train

HUB_TAGGER = "dslim/bert-base-NER"
WIKIGOLD_DEV = 500
TEXTS = 1000
NEW_TYPES = {"ecommerce": "HP", "resume": "EDU", "cluener": "game"}


class Bench(NamedTuple):
    corpora: Path
    split: str
    models: Path
    seed: int

    def read(self, corpus: str, split: str | None = None) -> list[Example]:
        fetch(self.corpora, corpus)
        split = split or ("dev" if corpus == "cluener" else self.split)  # its test labels are not public
        return read_examples(split_file(self.corpora, corpus, split))

    def trained(self, labelled: Iterable[Example] | None = None, **options: Any) -> tuple[Path, Result]:
        rows = None if labelled is None else [example.to_record() for example in labelled]
        folder = Path(tempfile.mkdtemp(dir=self.models))
        return folder, train(rows, output=folder, seed=self.seed, **options)


def importing(bench: Bench) -> Result:
    whole = bench.read("wikigold")
    examples = whole[:WIKIGOLD_DEV] if bench.split == "dev" else whole[WIKIGOLD_DEV:]
    import_tagger(HUB_TAGGER, bench.models / "imported")
    model, tokenizer = load(bench.models / "imported")
    predicted = predict(model, tokenizer, examples)
    result = {"f1": f1(examples, predicted)}
    stock = pipeline("ner", model=HUB_TAGGER)
    outputs = [stock.forward(next(stock.preprocess(example.text, **stock._preprocess_params))) for example in examples]
    for strategy in ("simple", "first", "average", "max"):
        options = stock._sanitize_parameters(aggregation_strategy=strategy)[2]
        found = (stock.postprocess([dict(output)], **options) for output in outputs)
        result[f"stock_{strategy}"] = f1(examples, map(spans_of, found))
    return result


def no_labels(bench: Bench, task: str) -> Result:
    texts, entries, examples = _raw_task(bench, task)
    folder, record = bench.trained(text=texts, lexicon=entries)
    model, tokenizer = load(folder)
    predicted, lexicon = predict(model, tokenizer, examples), Lexicon(entries)
    return {
        "f1": f1(examples, predicted),
        "dictionary_f1": f1(examples, (matched(lexicon, example.text).entities for example in examples)),
        "held_out_recall": record["held_out_entries"]["recall"],
    }


def unmatched_as_outside(bench: Bench, task: str) -> Result:
    texts, entries, examples = _raw_task(bench, task)
    labelled = map(partial(matched, Lexicon(entries)), texts)
    return {"f1": f1(examples, predict(*load(bench.trained(labelled, layers=3, marking="none")[0]), examples))}


def few_labels(bench: Bench, task: str, with_text: bool) -> Result:
    texts, entries, examples = _raw_task(bench, task)
    options = {"text": texts, "lexicon": entries} if with_text else {}
    folder, _ = bench.trained(bench.read(task, "train")[:100], layers=3, **options)
    return {"f1": f1(examples, predict(*load(folder), examples))}


def continuing(bench: Bench, corpus: str) -> Result:
    """A model that lacks a type goes on with 50 sentences that have it, labelled for that type or for all."""
    new, sentences, examples = NEW_TYPES[corpus], bench.read(corpus, "train"), bench.read(corpus)
    start, _ = bench.trained(_only(sentences[:TEXTS], new.__ne__), layers=3, effort="low", eval_every=20)
    few = random.Random(bench.seed).sample([e for e in _only(sentences, new.__eq__)[TEXTS:] if e.entities], 50)
    whole = {example.text: example for example in sentences}
    models = {
        "before": start,
        "new_labelled": bench.trained(few, start=start)[0],
        "all_labelled": bench.trained((whole[example.text] for example in few), start=start)[0],
    }
    result = {}
    for name, folder in models.items():
        predicted = predict(*load(folder), examples)
        for side, wanted in (("old", new.__ne__), ("new", new.__eq__)):
            found = ([span for span in spans if wanted(span.type)] for spans in predicted)
            result[f"{name}_{side}"] = f1(_only(examples, wanted), found)
    return result


HALVES = ("ecommerce", "resume")
RUNS: dict[str, Callable[[Bench], Result]] = {
    "import/wikigold": importing,
    **{f"no-labels/{task}": partial(no_labels, task=task) for task in ("dsner-ec", *HALVES, "gazetteers")},
    **{f"unmatched-as-outside/{task}": partial(unmatched_as_outside, task=task) for task in HALVES},
    **{f"few-labels/{task}": partial(few_labels, task=task, with_text=False) for task in HALVES},
    **{f"few-labels-and-text/{task}": partial(few_labels, task=task, with_text=True) for task in HALVES},
    **{f"continuing/{corpus}": partial(continuing, corpus=corpus) for corpus in NEW_TYPES},
}


def f1(examples: Sequence[Example], predicted: Iterable[Sequence[Span]]) -> float:
    return float(score([example.entities for example in examples], predicted)["f1"])


def _raw_task(bench: Bench, task: str) -> tuple[list[str], list[Entry], list[Example]]:
    """The texts, the dictionary and the sentences to score."""
    corpus = "ecommerce" if task == "gazetteers" else task
    sentences = bench.read(corpus, "train")
    if corpus == "dsner-ec":
        texts = [example.text for example in sentences + bench.read(corpus, "ds_fa")]
    else:
        texts = [example.text for example in sentences[:TEXTS]]
    if task not in HALVES:
        return texts, dictionary(bench.corpora, corpus), bench.read(corpus)
    names = {Entry(e.text[start:end], name) for e in sentences[TEXTS:] for start, end, name in e.entities}
    listed = sorted(entry for entry in names if entry.word.strip())
    return texts, random.Random(0).sample(listed, len(listed) // 2), bench.read(corpus)


def matched(lexicon: Lexicon, text: str) -> Example:
    """The longest matches. A word of several types takes its first."""
    types = {(start, end): entry.type for start, end, entry in reversed(longest_matches(lexicon, text))}
    return Example(text, tuple(Span(*edges, name) for edges, name in types.items()))


def _only(examples: Iterable[Example], wanted: Callable[[str], bool]) -> list[Example]:
    return [replace(e, entities=tuple(span for span in e.entities if wanted(span.type))) for e in examples]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("patterns", nargs="*", default=["*"], metavar="RUN", help=" ".join(RUNS))
    parser.add_argument("--corpora", type=Path, default=Path("corpora"), help="missing files are downloaded here")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--results", type=Path, default=STARTING_FILE)
    arguments = parser.parse_args()
    arguments.results.touch()
    for name in (name for pattern in arguments.patterns for name in RUNS if fnmatch(name, pattern)):
        key = {"run": name, "split": arguments.split, "seed": arguments.seed}
        if not any(json.loads(line).items() >= key.items() for line in arguments.results.read_text().splitlines()):
            with tempfile.TemporaryDirectory() as models:
                result = RUNS[name](Bench(arguments.corpora, arguments.split, Path(models), arguments.seed))
            with arguments.results.open("a") as file:
                file.write(json.dumps(key | result) + "\n")


if __name__ == "__main__":
    main()
