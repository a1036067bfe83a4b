"""`lexbert link`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ..errors import InputError
from ..text import spelled
from .console import (
    CutOffOption,
    FieldOption,
    NearOption,
    TableOutputOption,
    TextArgument,
    check_is_not_among,
    check_output,
    note,
    writing,
)

if TYPE_CHECKING:
    from ..jobs.linking import Linked
    from ..lexicon import Lexicon
    from ..tagging_entities import Entity


def link(
    source: Annotated[str, Argument(metavar="SOURCE", help="A model, or a dictionary as [TYPE=]FILE.")],
    file: TextArgument = None,
    output: TableOutputOption = None,
    field: FieldOption = "text",
    near: NearOption = 3,
    cut_off: CutOffOption = None,
    type: Annotated[str | None, Option("--type", metavar="TYPE", help="Link only to concepts of this type.")] = None,
    suggest: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the uncoded names here, for you to confirm.")
    ] = None,
    aliases: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Use your answers in a file from --suggest. Repeatable.")
    ] = None,
) -> None:
    """Give each name in a column its id. It needs no encoder."""
    from ..dictionaries.confirming import apply_answers, check_questions_file, read_answers, write_questions
    from ..files.json_lines import to_json
    from ..files.table_output import is_table
    from ..files.text_stream import open_texts
    from ..hub.standalone import keep_linker
    from ..jobs.linking import link_stream, write_linked
    from ..jobs.streaming import check_failures

    if suggest is not None:
        if suggest == output:
            raise InputError("--suggest and --output need a file each.", suggest)
        check_questions_file(suggest)
    lexicon, folder, inputs = _open(source)
    for path in (output, suggest):
        check_output(path, file)
        check_is_not_among(path, [*inputs, *(aliases or ())], "a dictionary that this command reads")
    for path in aliases or ():
        apply_answers(lexicon, read_answers(path, lexicon))
    types, tally = _types(lexicon, type), _Tally(keeps_uncoded=suggest is not None)
    with open_texts(file, field) as names:
        linked = tally.counting(link_stream(lexicon, types, names, near, cut_off or True))
        if output is not None and is_table(output):
            write_linked(output, linked, names)
        else:
            with writing(output) as stream:
                stream.writelines(to_json(each.record) for each in linked)
    counts = tally.counts
    note(f"Names in the dictionary: {counts['listed']:,}. Linked: {counts['linked']:,}. No id: {counts['uncoded']:,}.")
    if suggest is not None:
        note(write_questions(suggest, lexicon, ((entity, "") for entity in tally.uncoded)))
    if folder is not None and not aliases:
        keep_linker(lexicon, folder)
    check_failures(tally.counts["unread"], names)


class _Tally:
    def __init__(self, keeps_uncoded: bool) -> None:
        self.counts, self.uncoded, self._keeps_uncoded = Counter[str](), list["Entity"](), keeps_uncoded

    def counting(self, linked: Iterable["Linked"]) -> Iterator["Linked"]:
        from ..tagging_entities import is_identified

        for each in linked:
            if each.entity is None:
                self.counts["unread"] += 1
            elif is_identified(each.entity):
                self.counts["linked" if "link_score" in each.entity else "listed"] += 1
            else:
                self.counts["uncoded"] += 1
                self.uncoded += [each.entity] * self._keeps_uncoded
            yield each


def _types(lexicon: "Lexicon", wanted: str | None) -> list[str]:
    from ..jobs.linking import types_to_link

    types = types_to_link(lexicon)
    if wanted is None:
        return types
    if not (known := spelled(wanted, types)):
        raise InputError(f"No entry of the type {wanted!r} has an id. Use one of: {', '.join(types)}.")
    return [known]


def _open(source: str) -> tuple["Lexicon", Path | None, list[Path]]:
    """The lexicon, its model's folder if that is the user's own, and the files that it comes from."""
    from ..dictionaries import dictionary_file, read_dictionary
    from ..hub.checkpoints import load_lexicon, locate, own_files
    from ..lexicon import Lexicon

    file = dictionary_file(source)
    if file.is_file() or (not file.exists() and file.suffix[1:].isalpha()):
        return Lexicon(read_dictionary(source)), None, [file]
    folder = locate(source, weights=False)
    return load_lexicon(folder)[0], folder if file.is_dir() else None, own_files(folder)
