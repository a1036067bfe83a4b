"""The linker on three public sets, beside RapidFuzz and a TF-IDF linker of scispaCy's kind.

    python benchmarks/linking.py                      # every table, on test where a set has one
    python benchmarks/linking.py accuracy --split dev

A set's training names become aliases, as corrections. Where a name has several answers, it is an alias of each.
The TF-IDF linker needs scikit-learn.
"""

import copy
import random
import time
import tracemalloc
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from linking_data import SETS, Mention, concepts, mentions
from timing import command_line, print_header, print_row, processor

from lexbert import Entry, Lexicon, load, tag
from lexbert.corpora.examples import Example
from lexbert.dictionaries.confirming import questions
from lexbert.evaluation.scoring import score
from lexbert.lexicon_entries import UNTYPED, Strength
from lexbert.linker import Linkers
from lexbert.spans import ScoredSpan, Span
from lexbert.tagging_entities import Entity, entities_of_batch, link_entities, spans_of
from lexbert.text import key_of
from lexbert.train import train

SEVERAL_ANSWERS_CUT_OFF = 0.25  # chosen on the last 1,000 training names of `diagnoses`
REMOVED_SHARE = 0.2
TAGGER = Path("runs/ncbi-disease")

Rows = Iterator[Sequence[object]]


def with_aliases(table: Sequence[Entry], confirmed: Sequence[Mention]) -> Lexicon:
    """Answers that the table lacks are left out."""
    lexicon, known = Lexicon(table), {entry.id for entry in table}
    pairs = dict.fromkeys(
        (m.word, min(sorted(ids & known), key=len)) for m in confirmed for ids in m.ids if ids & known
    )
    lexicon.update(Entry(word, UNTYPED, Strength.CURATED, own) for word, own in pairs)
    return lexicon


def linked(lexicon: Lexicon, given: Sequence[Mention], link: bool | float = True) -> list[Entity]:
    """The mentions of one text are linked together, as its entities would be."""
    by_text = defaultdict(set)
    for mention in given:
        by_text[mention.text].add(ScoredSpan(mention.start, mention.end, UNTYPED, 1.0))
    texts = list(by_text)
    found = entities_of_batch(texts, [sorted(spans) for spans in by_text.values()], lexicon)
    link_entities(texts, found, lexicon, near=1, link=link)
    entities = {(text, e["start"], e["end"]): e for text, own in zip(texts, found, strict=True) for e in own}
    return [entities[mention[:3]] for mention in given]


def ids_of(entity: Entity) -> list[str]:
    return [entity["id"]] if "id" in entity else entity.get("ids", [])


def first_guess(entity: Entity) -> str:
    return next(iter([near["id"] for near in entity.get("near", ())] or ids_of(entity)), "")


def is_right(guess: str, mention: Mention) -> bool:
    return any(guess in ids for ids in mention.ids)


def first_guess_accuracy(guesses: Sequence[str], given: Sequence[Mention]) -> float:
    """Over the names that have one answer."""
    return 100 * np.mean([is_right(*pair) for pair in zip(guesses, given, strict=True) if len(pair[1].ids) == 1])


def rapidfuzz_guesses(entries: Sequence[Entry], words: Sequence[str]) -> list[str]:
    from rapidfuzz import distance, process

    keys, scorer = [entry.key for entry in entries], distance.Indel.normalized_similarity
    return [entries[process.extractOne(key_of(word), keys, scorer=scorer)[2]].id for word in words]


def tfidf_guesses(entries: Sequence[Entry], words: Sequence[str]) -> list[str]:
    """The nearest spelling by character trigrams, or by 1- and 2-grams in Chinese. The search is exact."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3) if words[0].isascii() else (1, 2))
    table = vectorizer.fit_transform([entry.key for entry in entries]).T.tocsr()
    batches = (vectorizer.transform(map(key_of, words[first : first + 100])) for first in range(0, len(words), 100))
    return [entries[best].id for batch in batches for best in (batch @ table).toarray().argmax(axis=1)]


def _split(name: str, split: str) -> str:
    return "dev" if name == "diagnoses" else split  # its test answers are not public


def accuracy(corpora: Path, split: str) -> Rows:
    yield "Set", "Aliases", "Exact match", "RapidFuzz", "TF-IDF", "lexbert", "Linked or exact", "Links that are right"
    for name, sizes in zip(SETS, ([0, 300, None], [None], [0, None]), strict=True):
        table, known, given = (
            concepts(corpora, name),
            mentions(corpora, name, "train"),
            mentions(corpora, name, _split(name, split)),
        )
        for size in sizes:
            lexicon = with_aliases(table, known if size is None else random.Random(0).sample(known, size))
            entries, words, found = list(lexicon), [mention.word for mention in given], linked(lexicon, given)
            exact = [next((entry.id for entry in lexicon.lookup(word)), "") for word in words]
            systems = (
                exact,
                rapidfuzz_guesses(entries, words),
                tfidf_guesses(entries, words),
                [*map(first_guess, found)],
            )
            scores = (f"{first_guess_accuracy(guesses, given):.1f}" for guesses in systems)
            yield name, "all" if size is None else size, *scores, _coded(found), _precision(found, given)


def several(corpora: Path, _: str) -> Rows:
    """CBLUE's F1 counts pairs of a name and an answer."""
    yield "Cut-off", "Precision", "Recall", "F1"
    lexicon = with_aliases(concepts(corpora, "diagnoses"), mentions(corpora, "diagnoses", "train"))
    given = mentions(corpora, "diagnoses", "dev")
    for cut_off in (SEVERAL_ANSWERS_CUT_OFF, 0.9):
        pairs = zip(linked(lexicon, given, cut_off), given, strict=True)
        right = [is_right(own, mention) for entity, mention in pairs for own in ids_of(entity)]
        wanted = sum(len(mention.ids) for mention in given)
        yield cut_off, *(f"{100 * sum(right) / whole:.1f}" for whole in (len(right), wanted, (len(right) + wanted) / 2))


def unlisted(corpora: Path, split: str) -> Rows:
    yield "Set", "Linked", "Linked or exact", "Links that are right"
    for name in SETS:
        table, given = concepts(corpora, name), mentions(corpora, name, _split(name, split))
        ids = list(dict.fromkeys(entry.id for entry in table))
        removed = set(random.Random(0).sample(ids, int(REMOVED_SHARE * len(ids))))
        found = linked(with_aliases([e for e in table if e.id not in removed], mentions(corpora, name, "train")), given)
        yield name, f"{100 * np.mean(['link_score' in e for e in found]):.1f}", _coded(found), _precision(found, given)


def confirming(corpora: Path, _: str) -> Rows:
    """A person answers 100 questions at a time about a file, and the right answers stand for that person."""
    steps = (0, 100, 300, 600, 1000)
    yield "Set", "Order", *(f"{count} answers" for count in steps)
    for name in ("procedures", "ncbi-disease"):
        table, given = concepts(corpora, name), mentions(corpora, name, "train")
        by_word = {" ".join(mention.word.split()): mention for mention in given}
        for order in ("suggest", "random"):
            confirmed, shares, rng = list[Mention](), [], random.Random(0)
            for count in range(0, steps[-1] + 1, 100):
                found = linked(lexicon := with_aliases(table, confirmed), given)
                right = (any(is_right(own, m) for own in ids_of(e)[:1]) for e, m in zip(found, given, strict=True))
                shares += [f"{100 * np.mean(list(right)):.1f}"] * (count in steps)
                asked = [by_word[question.word] for question in questions(lexicon, ((e, "") for e in found))]
                asked = [mention for mention in asked if mention not in confirmed]
                confirmed += (asked if order == "suggest" else rng.sample(asked, len(asked)))[:100]
            yield name, order, *shares


def end_to_end(corpora: Path, split: str) -> Rows:
    """From NCBI's abstracts to their sets of ids, with a tagger that is trained once, into runs/."""
    yield "Mentions' F1", "Ids", "Precision", "Recall", "F1"
    splits = {name: defaultdict(list) for name in ("train", "dev", split)}
    for name, by_text in splits.items():
        for mention in mentions(corpora, "ncbi-disease", name):
            by_text[mention.text].append(mention)
    labelled = {
        name: [Example(text, tuple(Span(m.start, m.end, "DISEASE") for m in own)) for text, own in by_text.items()]
        for name, by_text in splits.items()
    }
    rows = ([example.to_record() for example in labelled[name]] for name in ("train", "dev"))
    train(*rows, TAGGER, encoder="google-bert/bert-base-cased", layers=4, epochs=2, resume=True)
    model, tokenizer = load(TAGGER)
    aliased = with_aliases(concepts(corpora, "ncbi-disease"), mentions(corpora, "ncbi-disease", "train"))
    tokenizer.lexicon.load_table("medic", (entry._replace(type="DISEASE") for entry in aliased))
    texts = list(splits[split])
    for title, options in (
        ("Exact", {}),
        ("`--link`", {"link": True}),
        ("Every first guess", {"link": True, "near": 1}),
    ):
        found = tag(model, tokenizer, texts, **options)
        given = [{first_guess(entity) for entity in own} - {""} for own in found]
        wanted = [{ids for mention in own for ids in mention.ids} for own in splits[split].values()]
        precision = np.mean(
            [any(i in ids for ids in gold) for own, gold in zip(given, wanted, strict=True) for i in own]
        )
        recall = np.mean([bool(ids & own) for own, gold in zip(given, wanted, strict=True) for ids in gold])
        spans_f1 = score([example.entities for example in labelled[split]], map(spans_of, found))["f1"]
        shares = precision, recall, 2 * precision * recall / (precision + recall)
        yield f"{100 * spans_f1:.1f}", title, *(f"{100 * share:.1f}" for share in shares)


def _coded(found: Sequence[Entity]) -> str:
    return f"{100 * np.mean([bool('id' in entity or 'link_score' in entity) for entity in found]):.1f}"


def _precision(found: Sequence[Entity], given: Sequence[Mention]) -> str:
    pairs = (pair for pair in zip(found, given, strict=True) if "link_score" in pair[0])
    right = [is_right(own, mention) for entity, mention in pairs for own in ids_of(entity)]
    return f"{100 * np.mean(right):.1f}" if right else ""


def speed(corpora: Path, _: str) -> Rows:
    """The million entries are pairs of real names, joined."""
    yield processor(), "Index, s", "Learning, s", "Names a second", "RapidFuzz", "TF-IDF", "Peak memory, MB"
    table, known = concepts(corpora, "diagnoses"), mentions(corpora, "diagnoses", "train")[:4000]
    words, rng = list(dict.fromkeys(m.word for m in mentions(corpora, "diagnoses", "dev"))), random.Random(0)
    joined = (rng.choice(table).word[:5] + rng.choice(table).word[-5:] for _ in range(10**6 - len(table)))
    for entries in (table, [*table, *(Entry(word, id=f"X{n}") for n, word in enumerate(joined))]):
        lexicon = with_aliases(entries, known)
        whole = _seconds(lambda: Linkers.of(lexicon).for_type(UNTYPED))  # noqa: B023
        stored = copy.copy(lexicon)
        index = _seconds(lambda: Linkers.of(stored).for_type(UNTYPED))  # noqa: B023
        rates = [len(words) / _seconds(lambda: linked(lexicon, [Mention(w, 0, len(w), ()) for w in words]))]  # noqa: B023
        for peer in (rapidfuzz_guesses, tfidf_guesses) if entries is table else ():
            rates.append(
                len(words) / (_seconds(partial(peer, table, words)) - _seconds(partial(peer, table, words[:1])))
            )
        tracemalloc.start()
        Linkers.of(with_aliases(entries, known)).for_type(UNTYPED).guess(words)
        peak = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        cells = [*(f"{rate:,.0f}" for rate in rates), "", ""][:3]
        yield f"{len(entries):,} entries", f"{index:.1f}", f"{whole - index:.1f}", *cells, f"{peak:.0f}"


def _seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


TABLES = {table.__name__: table for table in (accuracy, several, unlisted, confirming, end_to_end, speed)}


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLES), metavar="TABLE", help=" ".join(TABLES))
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    arguments = parser.parse_args()
    for name in arguments.tables:
        rows = TABLES[name](arguments.corpora, arguments.split)
        print_header(*next(rows))
        for row in rows:
            print_row(*row)


if __name__ == "__main__":
    main()
