"""`lexbert tag` and `lexbert evaluate`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ..errors import InputError
from ..text import spelled
from .console import (
    CompleteOption,
    CutOffOption,
    FieldOption,
    JsonOption,
    LabelledArgument,
    ModelArgument,
    NearOption,
    TableOutputOption,
    TextArgument,
    check_is_not_among,
    check_output,
    is_main_process,
    is_stream,
    print_json,
    print_styled,
    print_table,
    writing,
)

if TYPE_CHECKING:
    from ..jobs.streaming import Chunk
    from ..tagging import Reader, Tagger

OtherLexicon = Annotated[
    list[str] | None, Option(metavar="[TYPE=]FILE", help="Use this dictionary instead of the model's. Repeatable.")
]
NoLexicon = Annotated[bool, Option("--no-lexicon", help="Use no dictionary.")]


def tag(
    model: ModelArgument,
    file: TextArgument = None,
    output: TableOutputOption = None,
    lexicon: OtherLexicon = None,
    no_lexicon: NoLexicon = False,
    explain: Annotated[bool, Option("--explain", help="List the entries behind each entity.")] = False,
    near: NearOption = 0,
    link: Annotated[
        bool, Option("--link", help="Give an unlisted name the linker's guess as its id, if sure.")
    ] = False,
    cut_off: CutOffOption = None,
    field: FieldOption = "text",
    color: Annotated[bool, Option("--color", help="Show the entities in their text, in colour, not as JSON.")] = False,
) -> None:
    """Tag a table or a file of texts. With --output, repeating the command continues a stopped job."""
    from ..files.table_output import is_table
    from ..files.text_stream import open_texts
    from ..hub.checkpoints import weights_stamp
    from ..hub.standalone import keep_linker
    from ..jobs.streaming import check_failures, print_chunks, tag_stream

    check_output(output, file)
    if output is not None and is_table(output) and is_stream(output):
        raise InputError("a table cannot be written to a pipe or a device. Name a file.", output)
    if color and (output or explain or near):
        raise InputError("--color only shows the text. Leave it out to use --output, --explain or --near.")
    options: dict[str, Any] = {"explain": explain, "near": near, "link": cut_off or link}
    with open_texts(file, field) as source:
        tagger, tokenizer, folder = _load(model, lexicon, no_lexicon, output)

        if output is None or is_stream(output):
            show = partial(_print_coloured, tokenizer.entity_types) if color else None
            with writing(output) as stream:
                failures = print_chunks(tag_stream(tagger, tokenizer, source, **options), stream, show)
        else:
            from ..jobs.file_output import tag_to_file

            failures = tag_to_file(tagger, tokenizer, source, output, weights_stamp(folder), **options)
    if Path(model).is_dir() and is_main_process() and not (lexicon or no_lexicon):
        keep_linker(tokenizer.lexicon, folder)
    check_failures(failures, source)


def _print_coloured(types: Sequence[str], chunk: "Chunk") -> None:
    from ..display import in_terminal

    print_styled((in_terminal(result.text, result.entities, types) for result in chunk.results), colour=True)


def evaluate(
    model: ModelArgument,
    file: LabelledArgument,
    as_json: JsonOption = False,
    complete: CompleteOption = False,
    lexicon: OtherLexicon = None,
    no_lexicon: NoLexicon = False,
    lexicon_report: Annotated[
        bool, Option("--lexicon-report", help="Add recall inside and outside the lexicon, and F1 without it.")
    ] = False,
    group: Annotated[
        list[str] | None, Option(metavar="NAME=TYPE,TYPE", help="Also score these types together. Repeatable.")
    ] = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Also write a report with every mistake.")] = None,
) -> None:
    """Score a model on a labelled file."""
    from ..corpora.brat import brat_files
    from ..corpora.splits import read_examples, with_types

    check_output(html, file)
    check_is_not_among(html, brat_files(file), "one of the labelled files")
    examples = read_examples(file, complete=complete)
    tagger, tokenizer, _ = _load(model, lexicon, no_lexicon, html)

    from ..evaluation.predictions import lexicon_effect, tag_examples
    from ..evaluation.report import best_fixes, render_report
    from ..evaluation.scoring import score
    from ..tagging_entities import spans_of

    types = [*tagger.config.scheme.types, *tokenizer.lexicon.rule_types]
    groups = dict(_group(spec, types) for spec in group) if group else None
    examples = with_types(examples, types)
    found = tag_examples(tagger, tokenizer, examples)
    predicted = list(map(spans_of, found))
    scores = score([example.entities for example in examples], predicted, groups)
    if lexicon_report:
        scores["lexicon"] = lexicon_effect(tagger, tokenizer, examples, predicted)
    fixes = [] if html is None else best_fixes(tagger, tokenizer, examples, predicted)
    if not is_main_process():
        return
    (print_json if as_json else _print_scores)(scores)
    if html is not None:
        with writing(html) as stream:
            stream.write(render_report(f"{Path(model).resolve().name} on {file.name}", examples, found, scores, fixes))


def _load(
    model: str, dictionaries: Sequence[str] | None, no_lexicon: bool, output: Path | None
) -> tuple["Tagger", "Reader", Path]:
    from ..hub.checkpoints import is_export, locate
    from ..jobs.parallel import processes
    from ..loading import load

    if dictionaries and no_lexicon:
        raise InputError("--lexicon and --no-lexicon contradict each other. Give one.")
    folder = locate(model)  # a wrong name should not have to wait for torch
    if output is not None:
        _check_spares_inputs(output, folder, dictionaries or ())
    tagger, tokenizer = load(folder, None if is_export(folder) else processes().device)
    if dictionaries or no_lexicon:
        from ..dictionaries import read_dictionary

        types = [*tokenizer.lexicon_types, *tokenizer.lexicon.rule_types]
        tokenizer.lexicon = [entry for spec in dictionaries or () for entry in read_dictionary(spec, types=types)]
    return tagger, tokenizer, folder


def _check_spares_inputs(output: Path, model: Path, dictionaries: Sequence[str]) -> None:
    from ..dictionaries import dictionary_file
    from ..hub.checkpoints import CARD_FILE, own_files

    files = [dictionary_file(spec) for spec in dictionaries]
    check_is_not_among(output, files, "the dictionary that --lexicon names")
    for folder in [model, *(file.parent for file in files)]:  # a dictionary may be another model's
        if own := own_files(folder):
            check_is_not_among(output, [*own, folder / CARD_FILE], f"a file of the model {folder}")


def _group(spec: str, types: Sequence[str]) -> tuple[str, set[str]]:
    name, _, members = spec.partition("=")
    wanted = {spelled(member.strip(), types) or "" for member in members.split(",")}
    if not name or "" in wanted:
        raise InputError(f"Cannot read the group {spec!r}. Write NAME=TYPE,TYPE with types among: {', '.join(types)}.")
    return name, wanted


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
    for part, row in scores.get("nested", {}).items():
        what = "entities inside others" if part == "inner" else "nests, found whole"
        print(f"Recall on the {row['support']} {what}: {row['recall']:.4f}")
    if report := scores.get("lexicon"):
        for side in ("inside", "outside"):
            print(f"Recall on the {report[f'names_{side}']} names {side} the lexicon: {report[f'recall_{side}']:.4f}")
        print(f"F1 with the lexicon off: {report['f1_off']:.4f}")
