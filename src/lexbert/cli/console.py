"""What the commands share: common arguments, and printing."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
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
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def is_main_process() -> bool:
    """Under a launcher, only the first process prints. Asking accelerate would import torch."""
    return os.environ.get("RANK", "0") == "0"


def check_output(output: Path | None, source: Path | None) -> None:
    """Fail before the work, not after it."""
    from ..files.sources import split_sheet

    if output is None:
        return
    source = source and Path(split_sheet(source)[0])
    if output.is_dir() or not output.parent.is_dir():
        raise InputError("cannot write here. Name a file in a folder that exists.", output)
    if source is not None and source.exists() and output.exists() and output.samefile(source):
        raise InputError("this is the input file. Choose another name for the output.", output)
    if output.is_file():
        try:
            output.open("rb+").close()
        except PermissionError:
            raise InputError(FILE_IN_USE, output) from None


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


def print_styled(lines: Iterable[Any], colour: bool | None = None) -> None:
    """Print text or `rich.text.Text`. By default it has colour only in a terminal."""
    from rich.console import Console

    console = Console(force_terminal=colour, markup=False, emoji=False, highlight=False, soft_wrap=True)
    for line in lines:
        console.print(line)


def note(message: str) -> None:
    print(message, file=sys.stderr)
