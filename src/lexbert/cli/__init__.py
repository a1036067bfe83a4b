"""The command line. It parses and prints, and each command imports the heavy libraries only when it runs."""

import io
import logging
import os
import sys

import typer

from ..errors import InputError
from ..lexicon_entries import LexiconError
from ..text import ParserError
from . import comparing, convert, counting, lexicon, linking, shipping, tagging, training
from .console import is_main_process


def _typer() -> typer.Typer:
    return typer.Typer(
        add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
    )


app = _typer()
app.info.help = "A named-entity tagger that you correct by editing a dictionary."
for command in (
    *(training.demo, training.import_, training.train, tagging.tag, linking.link, counting.count, tagging.evaluate),
    *(comparing.compare, convert.convert, shipping.export, training.distill, shipping.serve, shipping.push),
):
    app.command(command.__name__.rstrip("_"))(command)
app.add_typer(lexicon.app, name="lexicon")


def main() -> None:
    _run(app)


def train_main() -> None:
    """`lexbert train` as a program of its own, for `train.py`."""
    only_train = _typer()
    only_train.command()(training.train)
    _run(only_train)


def _run(program: typer.Typer) -> None:
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    logger = logging.getLogger("lexbert")
    logger.handlers = [logging.StreamHandler()]
    logger.propagate = False
    logger.setLevel(logging.INFO if is_main_process() else logging.ERROR)
    try:
        program()
    except (InputError, LexiconError, ParserError, OSError) as error:
        sys.exit(f"Error: {error}")
