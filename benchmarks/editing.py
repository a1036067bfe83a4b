"""What tables and single edits do to a trained model, on dev. It appends a line to editing.jsonl for each corpus.

    python benchmarks/editing.py                    # the small default models that accuracy.py has left in runs/
    python benchmarks/editing.py wikigold=MODEL     # an imported tagger, or any other model for a corpus

`table` has the corpus's training names, each under its commonest type. `clean` has those that are that entity at nine
in ten of their occurrences in train. `edits` adds each name that the model missed, by hand. Those come from the
answers, so that row measures editing and not accuracy. `forced` forces them. `random` has pieces of the training text,
with random types.
"""

import argparse
import copy
import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from matrix import CORPORA, EDITING_FILE
from public_data import fetch, split_file

from lexbert import Entry, Lexicon, load
from lexbert.corpora.examples import Example
from lexbert.corpora.splits import entity_types, read_examples
from lexbert.dictionaries.curation import longest_matches_of
from lexbert.evaluation.predictions import predict
from lexbert.evaluation.scoring import ratio
from lexbert.lexicon_entries import Strength
from lexbert.spans import Span

DEV_SENTENCES, WIKIGOLD_DEV = 1000, 500
CLEAN_SHARE = 0.9

Mentions = set[tuple[int, Span]]  # each with the index of its sentence


def mentions(spans: Sequence[Sequence[Span]]) -> Mentions:
    return {(number, span) for number, own in enumerate(spans) for span in own}


def training_names(train: Sequence[Example]) -> list[Entry]:
    types: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for example in train:
        for start, end, name in example.entities:
            types[example.text[start:end]][name] += 1
    return [Entry(word, own.most_common(1)[0][0], Strength.CURATED) for word, own in types.items() if word.strip()]


def clean_names(table: Sequence[Entry], train: Sequence[Example]) -> list[Entry]:
    is_entity = defaultdict(list)
    for example, matches in zip(train, Lexicon(table).occurrences([e.text for e in train]).matches(), strict=True):
        for start, end, entry in matches:
            is_entity[entry.word].append((start, end, entry.type) in example.entities)
    return [entry for entry in table if sum(own := is_entity[entry.word]) >= CLEAN_SHARE * len(own) > 0]


def random_entries(examples: Sequence[Example]) -> Iterator[Entry]:
    """About three for each sentence, of two to four characters."""
    rng, types = random.Random(0), entity_types(examples)
    for text in (example.text for example in rng.choices(examples, k=3 * len(examples))):
        start = rng.randrange(len(text))
        if len(word := text[start : start + rng.randint(2, 4)]) > 1 and word.isalnum():
            yield Entry(word, rng.choice(types))


def measure_editing(
    model: Any, tokenizer: Any, examples: Sequence[Example], before: Sequence[Sequence[Span]], strength: Strength
) -> dict[str, float]:
    """Add every missed name of two or more characters by hand, tag again, and compare."""
    missed = sorted(mentions([example.entities for example in examples]) - mentions(before))
    names = ((examples[number].text[start:end], name) for number, (start, end, name) in missed if end - start >= 2)
    added = [Entry(word, name, strength) for word, name in names if name in tokenizer.entity_types]
    (lexicon := copy.copy(tokenizer.lexicon)).update(added)
    return compare(examples, before, predict(model, tokenizer, examples, lexicon), added)


def measure_table(
    model: Any, tokenizer: Any, examples: Sequence[Example], before: Sequence[Sequence[Span]], table: Sequence[Entry]
) -> dict[str, float]:
    (lexicon := copy.copy(tokenizer.lexicon)).load_table("names", table)
    return compare(examples, before, predict(model, tokenizer, examples, lexicon), table)


def compare(
    examples: Sequence[Example],
    before: Sequence[Sequence[Span]],
    after: Sequence[Sequence[Span]],
    added: Sequence[Entry],
) -> dict[str, float]:
    gold, old, new = mentions([example.entities for example in examples]), mentions(before), mentions(after)
    texts, lexicon = [example.text for example in examples], Lexicon(added)
    matches = [[Span(start, end, e.type) for start, end, e in own] for own in lexicon.occurrences(texts).matches()]
    right, listed_misses = gold & old, (gold - old) & mentions(matches)
    longer = {
        (number, span)
        for number, span in right
        if any(
            span.start <= start and end <= span.end and (start, end) != span[:2] for start, end, _ in matches[number]
        )
    }
    # An occurrence is wrong if it is gold under none of the word's types, and turned down if tagged under none.
    occurrences = defaultdict(set)
    for number, longest in enumerate(longest_matches_of(lexicon, texts)):
        for start, end, entry in longest:
            occurrences[number, start].add((number, Span(start, end, entry.type)))
    wrong = [readings for readings in occurrences.values() if readings.isdisjoint(gold)]
    return {
        "f1_before": ratio(2 * len(right), len(gold) + len(old)),
        "f1": ratio(2 * len(gold & new), len(gold) + len(new)),
        "misses": len(listed_misses),
        "fixed": ratio(len(listed_misses & new), len(listed_misses)),
        "kept": ratio(len(right & new), len(right)),
        "longer_names": len(longer),
        "longer_kept": ratio(len(longer & new), len(longer)),
        "wrong_occurrences": len(wrong),
        "turned_down": ratio(sum(readings.isdisjoint(new) for readings in wrong), len(wrong)),
    }


def measure(corpus: str, folder: Path, corpora: Path) -> dict[str, Any]:
    fetch(corpora, corpus)
    train = read_examples(split_file(corpora, corpus, "train"))
    if corpus == "wikigold":  # it is one file
        dev, train = train[:WIKIGOLD_DEV], train[WIKIGOLD_DEV:]
    else:
        dev = read_examples(split_file(corpora, corpus, "dev"))[:DEV_SENTENCES]
    model, tokenizer = load(folder)
    given, table = (model, tokenizer, dev, predict(model, tokenizer, dev)), training_names(train)
    return {
        "corpus": corpus,
        "table": measure_table(*given, table),
        "bulk": measure_table(*given, [entry._replace(strength=Strength.BULK) for entry in table]),
        "clean": measure_table(*given, clean_names(table, train)),
        "random": measure_table(*given, list(random_entries(train))),
        "edits": measure_editing(*given, Strength.CURATED),
        "forced": measure_editing(*given, Strength.FORCE),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", default=[f"{name}=runs/{name}-default-small-0" for name in CORPORA])
    parser.add_argument("--corpora", type=Path, default=Path("corpora"), help="missing files are downloaded here")
    parser.add_argument("--results", type=Path, default=EDITING_FILE)
    arguments = parser.parse_args()
    for corpus, _, folder in (given.partition("=") for given in arguments.models):
        line = json.dumps(measure(corpus, Path(folder), arguments.corpora))
        with arguments.results.open("a") as file:
            file.write(line + "\n")


if __name__ == "__main__":
    main()
