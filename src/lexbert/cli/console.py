"""What the commands share: common arguments, and printing."""

import io
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Annotated, Any

import typer

from ..errors import InputError
from ..lexicon_files import FILE_IN_USE, replacing

ModelArgument = Annotated[str, typer.Argument(metavar="MODEL", help="A model's folder, or its Hub id.")]
TextArgument = Annotated[
    Path | None,
    typer.Argument(metavar="[FILE]", help="A table, JSON Lines, or one text a line. By default, standard input."),
]
FieldOption = Annotated[
    str, typer.Option(metavar="COLUMN", help="The column or field of the texts, if there is a doubt.")
]
LabelledArgument = Annotated[Path, typer.Argument(metavar="FILE", help="A labelled file, in any supported format.")]
OutputOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Write here instead of to standard output.")]
TableOutputOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write here, as .xlsx, .csv, .tsv, .parquet or .jsonl.")
]
FolderOption = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the model.")]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace the model in the output folder.")]
NearOption = Annotated[
    int,
    typer.Option(min=0, max=100, metavar="N", help="For a name with no id, list up to N concepts that it may mean."),
]
CutOffOption = Annotated[
    float | None, typer.Option(min=0.001, max=1, metavar="X", help="Link the guesses that score this, instead of 0.9.")
]
CompleteOption = Annotated[
    bool, typer.Option("--complete", help="In a table of names, an empty cell means that the text has none.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def is_main_process() -> bool:
    """Under a launcher, only the first process prints. Asking accelerate would import torch."""
    return os.environ.get("RANK", "0") == "0"


def check_output(output: Path | None, source: Path | None) -> None:
    """Fail before the work, not after it. A `source` of `None` or `-` is standard input."""
    from ..files.sources import split_sheet

    if output is None:
        return
    if output.is_dir() or not output.parent.is_dir():
        raise InputError("cannot write here. Name a file in a folder that exists.", output)
    if source is not None and str(source) != "-":
        check_is_not_among(output, [Path(split_sheet(source)[0])], "the input file")
    elif output.is_file():
        with suppress(io.UnsupportedOperation):  # a program that calls this one may give it a stream with no file
            if os.path.samestat(output.stat(), os.fstat(sys.stdin.fileno())):
                raise InputError("standard input reads this file. Choose another name for the output.", output)
    if output.is_file():
        try:
            output.open("rb+").close()
        except PermissionError:
            raise InputError(FILE_IN_USE, output) from None


def check_is_not_among(output: Path | None, files: Iterable[Path], what: str) -> None:
    """Refuse an output that would replace one of the files, under any of its names."""
    if output is not None and output.exists() and any(file.exists() and output.samefile(file) for file in files):
        raise InputError(f"this is {what}. Choose another name for the output.", output)


def is_stream(output: Path | None) -> bool:
    """Standard output, a pipe or a device cannot be replaced as a file can."""
    return output is None or (output.exists() and not output.is_file())


@contextmanager
def writing(output: Path | None) -> Iterator[IO[str]]:
    if output is None:
        yield sys.stdout
    elif is_stream(output):
        with output.open("w", encoding="utf-8") as stream:
            yield stream
    else:
        with replacing(output.resolve()) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
            yield file


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]], stderr: bool = False) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from ..display import visible

    columns = (Column(name, justify="right" if index else "left", overflow="fold") for index, name in enumerate(header))
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*(f"{cell:.4f}" if isinstance(cell, float) else visible(str(cell)) for cell in row))
    Console(stderr=stderr, markup=False, emoji=False, highlight=False).print(table)


def aligned(header: Sequence[str], rows: Sequence[Sequence[Any]], most_width: int = 40) -> Iterator[str]:
    """The columns that hold anything. Unlike these lines, rich's tables wrap, and take minutes over many rows."""
    from rich.cells import cell_len

    from ..display import visible

    columns = []
    for name, *cells in zip(header, *rows, strict=True):
        if any(cells) or not rows:
            texts = [name, *(visible(" ".join(str("" if cell is None else cell).split())) for cell in cells)]
            lengths = list(map(cell_len, texts))
            width = min(max(lengths), most_width)
            columns.append([text + " " * (width - length) for text, length in zip(texts, lengths, strict=True)])
    return ("  ".join(cells).rstrip() + "\n" for cells in zip(*columns, strict=True))


def print_styled(lines: Iterable[Any], colour: bool | None = None) -> None:
    """Print text or `rich.text.Text`. By default it has colour only in a terminal."""
    from rich.console import Console

    console = Console(force_terminal=colour, markup=False, emoji=False, highlight=False, soft_wrap=True)
    for line in lines:
        console.print(line)


def note(message: str) -> None:
    print(message, file=sys.stderr)
