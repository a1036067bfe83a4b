"""`lexbert convert`."""

from typing import Annotated, Literal

from typer import Option

from .console import LabelledArgument, OutputOption, check_is_not_among, check_output, note, writing

# As in `corpora`, which `--help` should not have to import.
Format = Literal["records", "conll", "doccano", "label-studio"]
OffsetUnit = Literal["code-points", "utf-16", "graphemes"]


def convert(
    file: LabelledArgument,
    to: Annotated[Format, Option(help="The format to write.")] = "records",
    output: OutputOption = None,
    field: Annotated[str | None, Option(metavar="NAME", help="In rows, the key that holds the text.")] = None,
    doccano_offsets: Annotated[
        OffsetUnit | None, Option(help="What doccano counts, in the file that is read or written.")
    ] = None,
) -> None:
    """Write a labelled file, or the output of `tag`, as JSON records, as CoNLL, or for doccano or Label Studio."""
    from ..corpora import read_corpus
    from ..corpora.brat import brat_files
    from ..corpora.writers import format_corpus

    check_output(output, file)
    check_is_not_among(output, brat_files(file), "one of the labelled files")
    corpus = read_corpus(file, field=field, doccano_offsets=doccano_offsets)
    for sentence in corpus.notes:
        note(f"{file}: {sentence}")
    with writing(output) as stream:
        stream.writelines(format_corpus(corpus.examples, to, doccano_offsets))
    if unwritten := corpus.unread + ["the parse"] * any(example.words for example in corpus.examples):
        note(f"Only texts and entities were written. Left out: {', '.join(unwritten)}.")
