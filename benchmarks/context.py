"""How well the built-in cues find denials, on gold mentions, and what they cost.

    python benchmarks/context.py [--split dev] [--model STUDENT]

negspacy runs beside them on the English set, with its clinical terms. With a model, tagging is timed with and without
cues, on the Chinese set.
"""

import copy
import csv
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from public_data import fetch
from timing import command_line, interleaved, print_header, print_row, processor

from lexbert import Lexicon, load, tag
from lexbert.spans import ScoredSpan
from lexbert.tagging_entities import entities_of

DEV_DIALOGUES, DEV_REPORTS = 300, 60


class Sentence(NamedTuple):
    text: str
    mentions: dict[tuple[int, int], bool | None]  # whether each is denied, unless it is not scored


def consultations(corpora: Path, split: str) -> Iterator[Sentence]:
    """The patients' turns. Mentions that are neither 阳性 nor 阴性 are not scored."""
    fetch(corpora, "consultations")
    lines = (corpora / "consultations" / "val.json").read_text("utf-8").splitlines()
    for line in lines[:DEV_DIALOGUES] if split == "dev" else lines[DEV_DIALOGUES:]:
        for turn in (turn for turn in json.loads(line)["dialog_info"] if turn["sender"] == "患者"):
            yield Sentence(
                turn["text"], {tuple(m["range"]): {"阳性": False, "阴性": True}.get(m["attr"]) for m in turn["ner"]}
            )


def negex(corpora: Path, split: str) -> Iterator[Sentence]:
    """A row's concept is in capitals in its sentence. One that cannot be found there counts as not denied."""
    fetch(corpora, "negex")
    with (corpora / "negex" / "Annotations-1-120.txt").open(encoding="utf-8", errors="replace", newline="") as file:
        for report, concept, sentence, verdict in list(csv.reader(file, delimiter="\t"))[1:]:
            if (int(report) <= DEV_REPORTS) == (split == "dev"):
                text, word = " ".join(sentence.split()), re.escape(" ".join(concept.split()).upper())
                found = re.search(word, text) or re.search(word, text, re.IGNORECASE)
                yield Sentence(text, {found.span() if found else (0, 0): verdict == "Negated"})


def by_cues(sentences: Sequence[Sentence]) -> Iterator[set[tuple[int, int]]]:
    (lexicon := Lexicon()).use_cues("FINDING")
    for text, mentions in sentences:
        found = entities_of(text, [ScoredSpan(*span, "FINDING", 1.0) for span in sorted(mentions)], lexicon)
        yield {(entity["start"], entity["end"]) for entity in found if "denied" in entity.get("context", ())}


def by_negspacy(sentences: Sequence[Sentence]) -> Iterator[set[tuple[int, int]]]:
    import negspacy.negation  # noqa: F401
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    negation = nlp.create_pipe("negex")
    for text, mentions in sentences:
        doc, [span] = nlp(text), mentions
        doc.ents = [own for own in [doc.char_span(*span, "FINDING", alignment_mode="expand")] if own]
        yield {span for entity in negation(doc).ents if entity._.negex}


def scores(sentences: Sequence[Sentence], denied: Iterator[set[tuple[int, int]]]) -> list[str]:
    pairs = zip(sentences, denied, strict=True)
    outcomes = [
        (gold, span in own) for (_, mentions), own in pairs for span, gold in mentions.items() if gold is not None
    ]
    right, (wanted, given) = sum(map(all, outcomes)), map(sum, zip(*outcomes, strict=True))
    return [f"{100 * right / whole:.1f}" for whole in (given, wanted, (given + wanted) / 2)]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    chinese, english = (list(read(arguments.corpora, arguments.split)) for read in (consultations, negex))
    print_header("Set", "System", "Precision", "Recall", "F1")
    print_row("consultations", "lexbert", *scores(chinese, by_cues(chinese)))
    print_row("negex", "lexbert", *scores(english, by_cues(english)))
    print_row("negex", "negspacy", *scores(english, by_negspacy(english)))
    if arguments.model:
        (model, tokenizer), texts = load(arguments.model), [sentence.text for sentence in chinese[:2000]]
        plain, with_cues = copy.copy(tokenizer.lexicon), copy.copy(tokenizer.lexicon)
        plain.stop_using_cues(*plain.cue_types)
        with_cues.use_cues(*tokenizer.entity_types)
        jobs = {
            "plain": lambda: tag(model, tokenizer, texts, plain),
            "cues": lambda: tag(model, tokenizer, texts, with_cues),
        }
        seconds = interleaved(jobs, rounds=3)
        print(f"\n{processor()}: with cues, tagging takes {seconds['cues'] / seconds['plain']:.3f} times as long.")


if __name__ == "__main__":
    main()
