"""`lexbert count`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import InputError
from .console import TableOutputOption, aligned, check_is_not_among, check_output, writing

Tagged = Annotated[
    Path | None, Argument(metavar="[TAGGED]", help="The output of `lexbert tag`. By default, standard input.")
]


def count(
    tagged: Tagged = None,
    output: TableOutputOption = None,
    by: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Count apart by this column, or by COLUMN:month. Repeatable.")
    ] = None,
    distinct: Annotated[
        str | None, Option(metavar="COLUMN", help="Also count this column's distinct values, such as patients.")
    ] = None,
    table: Annotated[Path | None, Option(metavar="FILE", help="Your master table, if --by names its columns.")] = None,
    totals: Annotated[bool, Option("--totals", help="Add up the concepts of each group.")] = False,
) -> None:
    """Count the mentions and texts of each id, or else of each name or spelling."""
    from ..files.json_lines import to_json
    from ..files.sources import open_source
    from ..files.table_output import is_table, write_table
    from ..jobs.breakdown import break_down

    if table is not None and not by:
        raise InputError("--table gives the columns for --by. Name one of them.")
    check_output(output, tagged)
    check_is_not_among(output, [table] if table else [], "the master table")
    to_table = output is not None and is_table(output)
    with open_source(tagged) as source:
        counts = break_down(source, by or (), distinct, table)
    sheet = counts.totals_sheet() if totals else counts.counts_sheet()
    if output is not None and to_table:
        is_report = output.suffix.lower() == ".xlsx" and (by or distinct) and not totals
        write_table(output, counts.sheets() if is_report else [sheet])
        return
    with writing(output) as stream:
        if output is not None and output.suffix.lower() == ".jsonl":
            stream.writelines(to_json(dict(zip(sheet.header, row, strict=True))) for row in sheet.rows())
        else:
            stream.writelines(aligned(sheet.header, list(sheet.rows())))
