"""`train --text` from a list of 20 names of each type, and after a person's verdicts on its suggestions.

    python benchmarks/short_lists.py                  # on test, where a corpus has one
    python benchmarks/short_lists.py ecommerce --split dev --lists 0 1 2

The text is a corpus's first 3,000 training sentences. List 0 has their commonest names. The others are drawn from
their mentions at random. The labels of those sentences stand for the person, who judges 50 names three times,
and then reviews the 50 texts that the model doubts most.
"""

import random
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from starting import WIKIGOLD_DEV, f1, matched
from timing import ENCODER, command_line, examples, print_header, print_row, processor

from lexbert import Entry, Lexicon, load
from lexbert.corpora.examples import Example
from lexbert.corpora.splits import entity_types
from lexbert.dictionaries.verdicts import stored_suggestions
from lexbert.evaluation.doubt import doubt
from lexbert.evaluation.predictions import predict, tag_examples
from lexbert.hub.checkpoints import load_lexicon
from lexbert.hub.standalone import save_lexicon
from lexbert.text import key_of
from lexbert.train import train

CORPORA = ("ecommerce", "resume", "cluener", "wikigold")
TEXTS, SCORED, NAMES, VERDICTS, ROUNDS, REVIEWS = 3000, 700, 20, 50, 3, 50


def splits(corpora: Path, corpus: str, split: str) -> tuple[list[Example], list[Example]]:
    """Wikigold is one file. Its first sentences are dev, and its last ones test. All the others are the text."""
    if corpus != "wikigold":
        return examples(corpora, corpus, "train")[:TEXTS], examples(
            corpora, corpus, "dev" if corpus == "cluener" else split
        )[:SCORED]
    whole = examples(corpora, corpus)
    if split == "dev":
        return whole[WIKIGOLD_DEV:], whole[:WIKIGOLD_DEV]
    return whole[:-WIKIGOLD_DEV], whole[-WIKIGOLD_DEV:]


def short_list(sentences: Sequence[Example], number: int) -> list[Entry]:
    entries = []
    for kind in entity_types(sentences):
        words = [
            e.text[start:end] for e in sentences for start, end, own in e.entities if own == kind and end > start + 1
        ]
        if number:
            random.Random(number).shuffle(words)
        chosen = list(dict.fromkeys(words)) if number else [word for word, _ in Counter(words).most_common()]
        entries += (Entry(word, kind) for word in chosen[:NAMES])
    return entries


def judge(folder: Path, sentences: Sequence[Example]) -> float:
    """Say yes to each suggestion that is an entity of its type somewhere in the text. Return the share of those."""
    names = {(key_of(e.text[start:end]), kind) for e in sentences for start, end, kind in e.entities}
    lexicon = load_lexicon(folder)[0]
    asked = stored_suggestions(folder, lexicon).suggestions[:VERDICTS]
    right = [(key_of(item.word), item.type) in names for item in asked]
    lexicon.update((*item[:2], "curated" if own else "block") for item, own in zip(asked, right, strict=True))
    save_lexicon(lexicon, folder)
    return sum(right) / len(right)


def review(folder: Path, sentences: Sequence[Example]) -> list[dict[str, Any]]:
    """The least certain of the first sentences, with their labels."""
    first = sentences[:SCORED]
    doubts = dict(zip(first, map(doubt, tag_examples(*load(folder), first)), strict=True))
    return [example.to_record() for example in sorted(doubts, key=doubts.__getitem__)[-REVIEWS:]]


def measure(corpus: str, sentences: Sequence[Example], scored: Sequence[Example], number: int, work: Path) -> list[str]:
    entries, encoder = short_list(sentences, number), "google-bert/bert-base-cased" if corpus == "wikigold" else ENCODER
    lexicon, start = Lexicon(entries), time.process_time()
    train(text=[e.text for e in sentences], lexicon=entries, encoder=encoder, output=work / "0")
    first_seconds, shares = time.process_time() - start, []
    scores = [
        f1(scored, (matched(lexicon, e.text).entities for e in scored)),
        f1(scored, predict(*load(work / "0"), scored)),
    ]
    for done in range(ROUNDS):
        shares.append(judge(work / str(done), sentences))
        start = time.process_time()
        train(start=work / str(done), output=work / str(done + 1))
    seconds = first_seconds, time.process_time() - start
    judged = work / str(ROUNDS)
    train(review(judged, sentences), start=judged, output=work / "reviewed")
    scores += [*(f1(scored, predict(*load(folder), scored)) for folder in (judged, work / "reviewed")), shares[0]]
    return [*(f"{100 * score:.1f}" for score in scores), *(f"{own:.0f}" for own in seconds)]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("names", nargs="*", default=CORPORA, metavar="CORPUS")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--lists", type=int, nargs="+", default=[0])
    arguments = parser.parse_args()
    print(processor())
    scores = "The list alone", "`train --text`", f"After {ROUNDS * VERDICTS} verdicts", f"And {REVIEWS} reviews"
    print_header("Corpus", "List", *scores, "Right among the first 50", "First run, s", "A later one, s")
    for corpus in arguments.names:
        for number in arguments.lists:
            with tempfile.TemporaryDirectory() as work:
                print_row(
                    corpus,
                    number,
                    *measure(corpus, *splits(arguments.corpora, corpus, arguments.split), number, Path(work)),
                )


if __name__ == "__main__":
    main()
