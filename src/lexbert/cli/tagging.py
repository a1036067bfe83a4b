"""`lexbert tag`, `lexbert evaluate` and `lexbert convert`."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from typer import Option

from ..checkpoints import load
from ..errors import InputError
from ..spans import fold
from .console import (
    JsonOption,
    LabelledArgument,
    ModelArgument,
    OutputOption,
    TextArgument,
    check_output,
    print_json,
    print_table,
    read_texts,
    write_records,
)

TEXTS_PER_CHUNK = 512

OtherLexicon = Annotated[
    list[str] | None, Option(metavar="[TYPE=]FILE", help="Use this dictionary instead of the model's. Repeatable.")
]
NoLexicon = Annotated[bool, Option("--no-lexicon", help="Use no dictionary.")]


def tag(
    model: ModelArgument,
    file: TextArgument = None,
    output: OutputOption = None,
    lexicon: OtherLexicon = None,
    no_lexicon: NoLexicon = False,
    explain: Annotated[bool, Option("--explain", help="List the entries behind each entity.")] = False,
) -> None:
    """Tag texts, and print one JSON record for each."""
    check_output(output, file)
    texts = read_texts(file)
    write_records(tag_records(*_load(model, lexicon, no_lexicon), texts, explain), output)


def tag_records(model: Any, tokenizer: Any, texts: Sequence[str], explain: bool = False) -> Iterator[dict[str, Any]]:
    from tqdm.auto import tqdm

    from ..tagging import tag as tag_texts

    with tqdm(total=len(texts), unit="text", delay=5) as bar:
        for start in range(0, len(texts), TEXTS_PER_CHUNK):
            chunk = texts[start : start + TEXTS_PER_CHUNK]
            for text, entities in zip(chunk, tag_texts(model, tokenizer, chunk, explain=explain), strict=True):
                yield {"text": text, "entities": [entity | {"score": round(entity["score"], 6)} for entity in entities]}
            bar.update(len(chunk))


def evaluate(
    model: ModelArgument,
    file: LabelledArgument,
    as_json: JsonOption = False,
    lexicon: OtherLexicon = None,
    no_lexicon: NoLexicon = False,
    lexicon_report: Annotated[
        bool, Option("--lexicon-report", help="Add recall inside and outside the lexicon, and F1 without it.")
    ] = False,
    group: Annotated[
        list[str] | None, Option(metavar="NAME=TYPE,TYPE", help="Also score these types together. Repeatable.")
    ] = None,
) -> None:
    """Score a model on a labelled file."""
    from ..sources import read_examples, with_types

    examples = read_examples(file)
    tagger, tokenizer = _load(model, lexicon, no_lexicon)

    from ..evaluation import evaluate as run

    types = tagger.config.scheme.types
    groups = dict(_group(spec, types) for spec in group) if group else None
    scores = run(tagger, tokenizer, with_types(examples, types), lexicon_report, groups)
    if as_json:
        print_json(scores)
    else:
        _print_scores(scores)


def convert(file: LabelledArgument, output: OutputOption = None) -> None:
    """Print a labelled file of any supported format as JSON records."""
    from ..sources import read_examples

    check_output(output, file)
    write_records((example.to_record() for example in read_examples(file)), output)


def _load(model: str, dictionaries: Sequence[str] | None, no_lexicon: bool) -> tuple[Any, Any]:
    from ..dictionaries import read_dictionary

    if dictionaries and no_lexicon:
        raise InputError("--lexicon and --no-lexicon contradict each other. Give one.")
    tagger, tokenizer = load(model)
    if dictionaries or no_lexicon:
        types = tokenizer.lexicon_types
        tokenizer.lexicon = [entry for spec in dictionaries or () for entry in read_dictionary(spec, types=types)]
    return tagger, tokenizer


def _group(spec: str, types: Sequence[str]) -> tuple[str, set[str]]:
    name, _, members = spec.partition("=")
    spelling = {fold(known): known for known in types}
    wanted = {member.strip() for member in fold(members).split(",")}
    if not name or not wanted <= spelling.keys():
        raise InputError(f"Cannot read the group {spec!r}. Write NAME=TYPE,TYPE with types among: {', '.join(types)}.")
    return name, {spelling[member] for member in wanted}


def _print_scores(scores: dict[str, Any]) -> None:
    total = scores | {"support": sum(row["support"] for row in scores["per_type"].values())}
    groups = ((f"({name})", row) for name, row in scores["groups"].items())
    rows = [*scores["per_type"].items(), *groups, ("(all)", total)]
    print_table(
        ("Type", "Precision", "Recall", "F1", "Entities"),
        ((name, row["precision"], row["recall"], row["f1"], row["support"]) for name, row in rows),
    )
    print(f"Macro F1: {scores['macro_f1']:.4f}")
    print("Errors: " + ", ".join(f"{count} {kind}" for kind, count in scores["errors"].items()))
    if report := scores.get("lexicon"):
        for side in ("inside", "outside"):
            print(f"Recall on the {report[f'names_{side}']} names {side} the lexicon: {report[f'recall_{side}']:.4f}")
        print(f"F1 with the lexicon off: {report['f1_off']:.4f}")
