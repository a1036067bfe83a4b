"""What the commands share: common arguments, reading texts, and printing."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from ..atomic import replacing
from ..errors import InputError
from ..spans import MAX_TEXT_LENGTH

STANDARD_INPUT = "standard input"

ModelArgument = Annotated[str, typer.Argument(metavar="MODEL", help="A model's folder, or its Hub id.")]
TextArgument = Annotated[
    Path | None, typer.Argument(metavar="[FILE]", help="One text a line. By default, standard input.")
]
LabelledArgument = Annotated[Path, typer.Argument(metavar="FILE", help="A labelled file, in any supported format.")]
OutputOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Write here instead of to standard output.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def read_texts(file: Path | None) -> list[str]:
    from ..files import decode, read_text, split_lines

    name = STANDARD_INPUT if file is None or str(file) == "-" else file
    lines = split_lines(decode(sys.stdin.buffer.read(), STANDARD_INPUT) if name is STANDARD_INPUT else read_text(name))
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_TEXT_LENGTH:
            raise InputError(f"this line is over the limit of {MAX_TEXT_LENGTH:,} characters. Split it.", name, number)
    return lines


def check_output(output: Path | None, source: Path | None) -> None:
    """Fail before the work, not after it."""
    if output is None:
        return
    if output.is_dir() or not output.parent.is_dir():
        raise InputError("cannot write here. Give --output a file in a folder that exists.", output)
    if source is not None and source.exists() and output.exists() and output.samefile(source):
        raise InputError("this is the input file. Choose another --output.", output)


def write_records(records: Iterable[Mapping[str, Any]], output: Path | None) -> None:
    # JSON leaves these three unescaped, but many line readers break at them.
    escapes = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    lines = (json.dumps(record, ensure_ascii=False).translate(escapes) + "\n" for record in records)
    if output is None:
        sys.stdout.writelines(lines)
    elif output.exists() and not output.is_file():  # a pipe or a device cannot be replaced
        with output.open("w", encoding="utf-8") as stream:
            stream.writelines(lines)
    else:
        with replacing(output.resolve()) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(lines)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(name, justify="right" if index else "left", overflow="fold") for index, name in enumerate(header))
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*(f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in row))
    Console(markup=False, emoji=False, highlight=False).print(table)


def note(message: str) -> None:
    print(message, file=sys.stderr)
