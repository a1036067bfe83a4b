"""`lexbert lexicon suggest`."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from ..errors import InputError
from .console import FieldOption, ModelArgument, TextArgument, check_output, note
from .editing import print_lines

if TYPE_CHECKING:
    from ..dictionaries.curation import Suggestion
    from ..lexicon import Lexicon
    from ..tagging_entities import Entity

PRINTED_NAMES, NAMES_TO_JUDGE, NAMES_TO_CODE = 100, 50, 1000
MIN_SCORE = 0.8


def suggest(
    model: ModelArgument,
    file: TextArgument = None,
    output: Annotated[Path | None, Option(metavar="FILE", help="Write a table for you to answer in.")] = None,
    ask: Annotated[
        Literal["names", "ids"] | None,
        Option(help="What that table asks. By default ids, if the lexicon has any, unless the model is from a list."),
    ] = None,
    min_score: Annotated[
        float | None, Option(min=0, max=1, metavar="X", help=f"The lowest score to list. Usually {MIN_SCORE}.")
    ] = None,
    limit: Annotated[int | None, Option(min=1, metavar="N", help="The most names to list.")] = None,
    field: FieldOption = "text",
) -> None:
    """Rank the names in raw text that the lexicon lacks, or has no id for. `add --from` reads the output."""
    from ..dictionaries import confirming, curation, verdicts
    from ..files.table_output import guarded
    from ..hub.checkpoints import load_lexicon, locate
    from ..linker import Linkers

    check_output(output, file)
    if output is not None:
        confirming.check_questions_file(output)
    lexicon = load_lexicon(folder := locate(model))[0]
    stored = verdicts.stored_suggestions(folder, lexicon)
    least = min_score if min_score is not None else MIN_SCORE if stored is None else 0
    if ask == "ids" or (output is not None and not (ask or stored) and lexicon.has_identities):
        if output is None or not (types := Linkers.of(lexicon).types):
            raise InputError("To ask for ids, it takes a lexicon that has some, and a table as --output.")
        found = _mentions(model, file, field, lexicon, link=True)
        wanted = (pair for pair in found if pair[0]["entity_group"] in types and pair[0]["score"] >= least)
        note(confirming.write_questions(output, lexicon, wanted, limit or NAMES_TO_CODE))
        return
    if stored is not None and _is_training_text(file, field, stored.texts, output):
        ranked = [item for item in stored.suggestions if item.score >= least]
    else:
        found = _mentions(model, file, field, lexicon, link=False)
        entities = ({**e, "example": curation.excerpt(text, e["start"], e["end"])} for e, text in found)
        ranked = curation.suggest(lexicon, entities, least)
    if output is not None:
        note(verdicts.write_suggestions(output, ranked[: limit or NAMES_TO_JUDGE]))
    else:
        rows = _printed_rows(lexicon, ranked[: limit or PRINTED_NAMES])
        print_lines("\t".join(guarded(str(cell)) for cell in row) for row in rows)


def _is_training_text(file: Path | None, field: str, digest: str, output: Path | None) -> bool:
    """With no FILE, standard input is read only in a pipeline that also prints the result."""
    from ..dictionaries.verdicts import digest_of_texts
    from ..files.text_stream import open_texts

    if file is None:
        return output is not None or sys.stdin.isatty()
    if not file.is_file():
        return False
    with open_texts(file, field) as source:
        return digest_of_texts(source.texts()) == digest


def _mentions(
    model: str, file: Path | None, field: str, lexicon: "Lexicon", link: bool
) -> Iterator[tuple["Entity", str]]:
    """Each entity with its text."""
    from ..files.text_stream import open_texts
    from ..hub.standalone import keep_linker
    from ..jobs.streaming import tag_stream
    from ..loading import load

    with open_texts(file, field) as source:
        for chunk in tag_stream(*load(model), source, lexicon=lexicon, link=link):
            yield from ((entity, result.text) for result in chunk.results for entity in result.entities)
    if Path(model).is_dir():
        keep_linker(lexicon, Path(model))


def _printed_rows(lexicon: "Lexicon", suggestions: Sequence["Suggestion"]) -> Iterator[list[Any]]:
    """A header, and then the names."""
    from ..tagging_entities import link_names

    yield ["word", "type", "count", "score", *["near_name", "near_id", "similarity"] * lexicon.has_identities]
    for word, kind, occurrences, score, _ in suggestions:
        row = [word, kind, occurrences, f"{score:.3f}"]
        if lexicon.has_identities:
            near = [own for own in link_names(lexicon, [word], kind, 1, False)[0].get("near", ()) if "name" in own]
            row += [near[0]["name"], near[0].get("id", ""), near[0]["similarity"]] if near else [""] * 3
        yield row
    if lexicon.has_identities:
        note("To give these names ids, pass --ask ids --output to-confirm.xlsx.")
