"""`lexbert lexicon suggest`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from .console import FieldOption, ModelArgument, TextArgument, check_output, note
from .editing import print_lines

if TYPE_CHECKING:
    from ..lexicon import Lexicon
    from ..tagging_entities import Entity

NEW_NAMES, NAMES_TO_CONFIRM = 100, 1000


def suggest(
    model: ModelArgument,
    file: TextArgument = None,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="Write a table. If your entries have ids, it asks for the names' ids.")
    ] = None,
    min_score: Annotated[float, Option(min=0, max=1, metavar="X", help="The lowest score to list.")] = 0.8,
    limit: Annotated[
        int | None, Option(min=1, metavar="N", help=f"The most names: {NEW_NAMES}, or {NAMES_TO_CONFIRM} to code.")
    ] = None,
    field: FieldOption = "text",
) -> None:
    """Rank the names in raw text that the lexicon lacks, or has no id for. `add --from` reads the output."""
    from ..dictionaries.confirming import check_questions_file, write_questions
    from ..files.cells import Sheet
    from ..files.table_output import guarded, write_table
    from ..files.text_stream import open_texts
    from ..hub.standalone import keep_linker
    from ..jobs.streaming import tag_stream
    from ..linker import Linkers
    from ..loading import load

    check_output(output, file)
    if output is not None:
        check_questions_file(output)
    with open_texts(file, field) as source:
        tagger, tokenizer = load(model)
        lexicon = tokenizer.lexicon
        coded_types = [] if output is None else Linkers.of(lexicon).types
        chunks = tag_stream(tagger, tokenizer, source, link=bool(coded_types))
        mentions = ((entity, result.text) for chunk in chunks for result in chunk.results for entity in result.entities)
        if output is not None and coded_types:
            wanted = ((e, text) for e, text in mentions if e["entity_group"] in coded_types and e["score"] >= min_score)
            note(write_questions(output, lexicon, wanted, limit or NAMES_TO_CONFIRM))
        else:
            header, *rows = _new_names(lexicon, (entity for entity, _ in mentions), min_score, limit or NEW_NAMES)
            if output is None:
                print_lines("\t".join(guarded(str(cell)) for cell in row) for row in [header, *rows])
            else:
                write_table(output, [Sheet("Suggestions", header, lambda: rows)])
    if Path(model).is_dir():
        keep_linker(lexicon, Path(model))


def _new_names(lexicon: "Lexicon", entities: Iterable["Entity"], min_score: float, limit: int) -> Iterator[list[Any]]:
    """A header, and then the names."""
    from ..dictionaries.curation import suggest as rank
    from ..tagging_entities import link_names

    yield ["word", "type", "count", "score", *["near_name", "near_id", "similarity"] * lexicon.has_identities]
    for word, kind, occurrences, score in rank(lexicon, entities, min_score)[:limit]:
        row = [word, kind, occurrences, f"{score:.3f}"]
        if lexicon.has_identities:
            near = [own for own in link_names(lexicon, [word], kind, 1, False)[0].get("near", ()) if "name" in own]
            row += [near[0]["name"], near[0].get("id", ""), near[0]["similarity"]] if near else [""] * 3
        yield row
    if lexicon.has_identities:
        note("To give these names ids, pass --output to-confirm.xlsx.")
