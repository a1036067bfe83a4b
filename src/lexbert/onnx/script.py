"""An export's own `tag.py`. It reads what `lexbert tag` reads, and prints what that prints."""

import argparse
import io
import sys
from pathlib import Path

from ..errors import InputError
from ..files.text_columns import DEFAULT_FIELD
from ..files.text_stream import open_texts
from ..hub.standalone import keep_linker
from ..jobs.streaming import check_failures, print_chunks, tag_stream
from ..lexicon_entries import LexiconError
from ..tagging_entities import DEFAULT_CUT_OFF
from .runtime import load_export


def main(folder: Path) -> None:
    parser = argparse.ArgumentParser(description="Print each text with its entities, as JSON Lines.")
    add = parser.add_argument
    add("file", nargs="?", metavar="FILE", help="a table, JSON Lines, or one text a line; by default, standard input")
    add("--field", default=DEFAULT_FIELD, metavar="COLUMN", help="the column or field of the texts")
    add("--explain", action="store_true", help="list the entries behind each entity")
    add("--near", type=int, default=0, metavar="N", help="for an entity with no id, list up to N candidates")
    add("--link", action="store_true", help="give such an entity the linker's guess as its id, if that is sure")
    add("--cut-off", type=float, metavar="X", help=f"link from this score on, instead of {DEFAULT_CUT_OFF}")
    arguments = parser.parse_args()
    if arguments.near < 0:
        parser.error("--near cannot be negative")
    if arguments.cut_off is not None and not 0 < arguments.cut_off <= 1:
        parser.error("--cut-off must be above 0, and up to 1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        with open_texts(arguments.file, arguments.field) as source:
            model, tokenizer = load_export(folder)
            link = arguments.cut_off or arguments.link
            chunks = tag_stream(model, tokenizer, source, explain=arguments.explain, near=arguments.near, link=link)
            failures = print_chunks(chunks, sys.stdout)
            keep_linker(tokenizer.lexicon, folder)
            check_failures(failures, source)
    except ModuleNotFoundError as error:  # Parquet's library alone is as large as all the others
        sys.exit(f"Error: This needs {error.name}. Run: pip install {error.name}")
    except (InputError, LexiconError, OSError) as error:
        sys.exit(f"Error: {error}")
