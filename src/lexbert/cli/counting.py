"""`lexbert count`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from .console import TableOutputOption, aligned, check_output, writing

Tagged = Annotated[
    Path | None, Argument(metavar="[TAGGED]", help="The output of `lexbert tag`. By default, standard input.")
]


def count(tagged: Tagged = None, output: TableOutputOption = None) -> None:
    """Count the mentions and texts of each id, or else of each name or spelling."""
    from ..files.cells import Sheet
    from ..files.json_lines import to_json
    from ..files.sources import open_source
    from ..files.table_output import is_table, write_table
    from ..jobs.counting import Count, count_entities

    check_output(output, tagged)
    to_table = output is not None and is_table(output)
    with open_source(tagged) as source:
        counts = count_entities(source)
    header = Count._fields[: None if any(row.linked for row in counts) else -2]
    rows = [row[: len(header)] for row in counts]
    if output is not None and to_table:
        write_table(output, [Sheet("Counts", header, lambda: rows)])
        return
    with writing(output) as stream:
        if output is not None and output.suffix.lower() == ".jsonl":
            stream.writelines(to_json(dict(zip(header, row, strict=True))) for row in rows)
        else:
            stream.writelines(aligned(header, rows))
