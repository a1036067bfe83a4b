"""Tagging into a file of any format, so that a stopped job can continue."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from ..files.table_output import is_table, write_table
from ..files.text_stream import TextStream
from ..lexicon_files import replace_file
from ..tagging import Reader, Tagger
from .parallel import from_main, process_index
from .partial_output import partial_output
from .streaming import tag_stream
from .tagged_tables import tagged_sheets


def tag_to_file(
    model: Tagger, tokenizer: Reader, source: TextStream, path: Path, weights: object, **options: Any
) -> int:
    """Tag the source into a file, from where a stopped job left off, and return the number of bad lines.

    It is the same job if the input, the options, the lexicon and `weights`, a stamp of the model, are the same.
    """
    job = hashlib.sha256(repr((weights, model.config.to_json_string(), options, source.field)).encode())
    job.update(tokenizer.lexicon.digest().encode())
    finish = partial(_write_table, source) if is_table(path) else _move
    lines = source.lines()
    with partial_output(path, job.hexdigest(), finish) if process_index() == 0 else nullcontext() as output:
        if output is not None:
            output.skip_done(lines)
        done = from_main(0 if output is None else output.progress.lines)
        remaining = islice(lines, done, None) if output is None else lines
        for chunk in tag_stream(model, tokenizer, source, remaining, **options):
            if output is not None:
                output.append(chunk.lines, chunk.json, chunk.failures)
        return 0 if output is None else output.progress.failures


def _move(records: Path, path: Path) -> None:
    path = path.resolve()
    if path.exists():
        shutil.copymode(path, records)
    replace_file(records, path)


def _write_table(source: TextStream, records: Path, path: Path) -> None:
    """A table's columns are known only at the end, and neither a workbook nor Parquet can be appended to."""

    def lines() -> Iterator[str]:
        with records.open(encoding="utf-8") as file:
            yield from file

    write_table(path, tagged_sheets(lines, source))
    records.unlink()
