"""Headers that are more than one heading over each column: merged across columns, or two rows high."""

from collections.abc import Sequence
from itertools import zip_longest

from ..errors import InputError
from ..files.quoting import name_or_number
from .columns import doubt, heading_kind


def spread_merged(header: Sequence[str], merged: Sequence[range]) -> list[str]:
    """A heading of aliases that is merged across columns stands over each. Other roles have one column."""
    spread = {index: header[span[0]] for span in merged if heading_kind(header[span[0]]) == "alias" for index in span}
    return [spread.get(index, heading) for index, heading in enumerate(header)]


def check_one_row(above: Sequence[str], header: Sequence[str], under: Sequence[str]) -> None:
    """The second row of a header would become an entry, and the first would be skipped with its headings."""
    if len(header) > 1 and (_starts_header(above, header, under) or _continues_header(header, under)):
        raise InputError(
            "this header has two rows. Make them one, with a heading over each column.", code="two_header_rows"
        )


def check_aliases_have_headings(header: Sequence[str], below: Sequence[Sequence[str]]) -> None:
    """CSV keeps a merged heading only in its first column, and the aliases in the others would be dropped."""
    for index in range(1, len(header)):
        if heading_kind(header[index - 1]) == "alias" and not header[index] and is_filled(below, index):
            example = f"alias={name_or_number(header, index - 1)},alias={index + 1}"
            advice = "Give it a heading, or name the columns of aliases"
            raise InputError(
                doubt(f"whether column {index + 1} holds aliases too", header, example, advice), code="choose_columns"
            )


def is_filled(rows: Sequence[Sequence[str]], column: int) -> bool:
    return any(row[column] for row in rows if column < len(row))


def _starts_header(above: Sequence[str], header: Sequence[str], under: Sequence[str]) -> bool:
    """Whether the row above has the heading of a column that has none in the header."""
    columns = zip(above, header, under, strict=False)
    return any(heading_kind(up) in ("id", "alias", "type") and not heading and cell for up, heading, cell in columns)


def _continues_header(header: Sequence[str], under: Sequence[str]) -> bool:
    filled = [cell for cell in under if cell]
    if list(under) == list(header) or not filled:
        return False
    pairs = list(zip_longest(header, under, fillvalue=""))
    is_merged_down = any(heading == cell and heading_kind(cell) for heading, cell in pairs)
    is_all_headings = len(filled) > 1 and all(heading_kind(cell) not in ("", "subject") for cell in filled)
    # In CSV, the first heading has nothing under it, and a heading that was merged across has a cell beside it.
    is_stepped = bool(header[0] and not under[0]) and any(cell and not heading for heading, cell in pairs)
    return is_merged_down or is_all_headings or is_stepped
