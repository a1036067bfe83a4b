"""Counts that are split by columns: those of the texts, the months of a date, or those of the master table."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from ..errors import InputError
from ..files.cells import Sheet, as_text
from ..files.sources import Source, open_source
from ..files.table_names import SEPARATOR
from ..files.tables import find_columns, listed, read_table
from ..files.text import StrPath
from .counting import Count, Form, count_places, read_mentions, used_fields

logger = logging.getLogger(__name__)

BY_MONTH = ":month"
CHARTED_CONCEPTS, CHARTED_GROUPS, MAX_GROUP_COLUMNS = 15, 12, 200
BLANK, NO_DATE = "(blank)", "(no date)"

_DATE = re.compile(
    r"((?:19|20)\d\d)(?:\s*[-/.年]\s*(1[0-2]|0?[1-9])(?!\d)|(1[0-2]|0[1-9])(?:[0-3]\d(?:\d{4}|\d{6})?)?(?!\d))"
)

Group = tuple[str, ...]
Places = defaultdict[Form, list[Any]]  # the text of each mention of each form


class Breakdown(NamedTuple):
    by: Sequence[str]
    distinct: str | None
    counts: list[tuple[Group, Count, int]]  # each with the number of its distinct values
    overall: list[tuple[Count, int]]
    parts: Mapping[Group, Places]

    def counts_sheet(self) -> Sheet:
        fields = used_fields([count for count, _ in self.overall])
        rows = [[*group, *self._cells(count, number, fields)] for group, count, number in self.counts]
        return Sheet("Counts", [*self._headings, *self._with_distinct(fields)], lambda: rows)

    def totals_sheet(self) -> Sheet:
        header = [*self._headings, *self._with_distinct(["type", "context", "mentions", "texts"])]
        totals = (
            [*group, *row] for group in _in_order(self.parts) for row in _totals(self.parts[group], bool(self.distinct))
        )
        rows = [row[: len(header)] for row in totals]
        return Sheet("Totals", header, lambda: rows)

    def sheets(self) -> list[Sheet]:
        fields = used_fields([count for count, _ in self.overall])
        lacking = [self._cells(*pair, fields) for pair in self.overall if not (pair[0].id or pair[0].possible_ids)]
        unlisted = Sheet("Names with no id", self._with_distinct(fields), lambda: lacking)
        return [self.counts_sheet(), self.pivot_sheet(), self.totals_sheet(), unlisted]

    def pivot_sheet(self) -> Sheet:
        """Concepts against the largest groups. A cell counts the distinct values, or else the mentions."""
        sizes, cells = Counter[Group](), defaultdict[str, Counter[Group]](Counter)
        for group, count, number in self.counts:
            sizes[group] += count.mentions
            cells[count.group][group] = number if self.distinct else count.mentions
        groups = _in_order(group for group, _ in sizes.most_common(MAX_GROUP_COLUMNS) if group)
        rows = [
            [
                f"{count.name} ({count.context})" if count.context else count.name,
                count.type,
                count.id,
                number if self.distinct else count.mentions,
                *map(cells[count.group].get, groups),
            ]
            for count, number in self.overall
        ]
        header = ["name", "type", "id", self._with_distinct(["mentions"])[-1], *(" / ".join(g) for g in groups)]
        series = range(4, len(header)) if 0 < len(groups) <= CHARTED_GROUPS else range(3, 4)
        return Sheet("By group", header, lambda: rows, chart=(min(len(rows), CHARTED_CONCEPTS), series))

    @property
    def _headings(self) -> list[str]:
        names = (name if name.removesuffix(BY_MONTH) in self.by else name.removesuffix(BY_MONTH) for name in self.by)
        return [f"input_{name}" if name in Count._fields else name for name in names]

    def _with_distinct(self, fields: Sequence[str]) -> list[str]:
        return [*fields, f"distinct {self.distinct}"] if self.distinct else list(fields)

    def _cells(self, count: Count, number: int, fields: Sequence[str]) -> list[Any]:
        return [getattr(count, field) for field in fields] + [number] * bool(self.distinct)


def break_down(source: Source, by: Sequence[str], distinct: str | None, table: StrPath | None) -> Breakdown:
    """Count a tagged file. A column of `by` is the master `table`'s if that has it, and otherwise the texts'."""
    names = list(dict.fromkeys(name.removesuffix(BY_MONTH) for name in by))
    master = _Master(table, names) if table is not None else None
    own = [name for name in names if not (master and name in master.columns)]
    found: defaultdict[tuple[Any, Any], list[Any]] = defaultdict(list)  # the texts, by their cells and by form
    for text, fields in read_mentions(source, [*own, distinct] if distinct else own):
        found[text[1 : 1 + len(own)] if own else (), fields].append(text)
    answers = {fields: Form(*map(str.strip, fields)).answers() for _, fields in found}
    of_concept = master.cells_of([form for forms in answers.values() for form in forms]) if master else None

    parts: defaultdict[Group, Places] = defaultdict(lambda: defaultdict(list))
    whole: Places = defaultdict(list)
    for (own_cells, fields), texts in found.items():
        for form in answers[fields]:
            cells = dict(zip(own, own_cells, strict=True)) | (of_concept(form) if of_concept else {})
            parts[tuple(_value(name, cells) for name in by)][form] += texts
            whole[form] += texts
    for at, name in enumerate(by):
        if name.endswith(BY_MONTH) and {group[at] for group in parts} - {BLANK} == {NO_DATE}:
            raise InputError(
                f"{name} has no date that starts with its year. Write them as 2024-03-05.",
                source.name,
                code="no_dates",
                column=name.removesuffix(BY_MONTH),
            )

    def counted(places: Places) -> list[tuple[Count, int]]:
        values: defaultdict[str, set[str]] = defaultdict(set)
        for form, texts in places.items() if distinct else ():
            values[form.group].update(text[-1] for text in texts)
        counts = count_places(places, source.name)
        return [(count, len(values[count.group] - {""}) if distinct else 0) for count in counts]

    counts = [(group, *pair) for group in _in_order(parts) for pair in counted(parts[group])]
    return Breakdown(by, distinct, counts, counted(whole) if by else [row[1:] for row in counts], parts)


def _in_order(groups: Iterable[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Numbers count by their value, so that 2024/1/4 comes before 2024/1/10."""
    return sorted(groups, key=lambda group: [re.sub(r"\d+", lambda n: n[0].zfill(20), cell) for cell in group])


def _totals(places: Places, has_distinct: bool) -> Iterator[list[Any]]:
    """A text that mentions two concepts of a group is still one text."""
    texts: defaultdict[tuple[str, str], list[Any]] = defaultdict(list)
    for form, own in places.items():
        texts[form.type, form.context] += own
    for key, own in sorted(texts.items()):
        yield [*key, len(own), len(set(own)), len({text[-1] for text in own} - {""}) if has_distinct else 0]


def _value(name: str, cells: dict[str, str]) -> str:
    if not (cell := cells.get(name.removesuffix(BY_MONTH), "")):
        return BLANK
    if not name.endswith(BY_MONTH):
        return cell
    return f"{date[1]}-{int(date[2] or date[3]):02}" if (date := _DATE.match(cell)) else NO_DATE


class _Master:
    """The columns of a master table that say more about its concepts."""

    def __init__(self, file: StrPath, wanted: Collection[str]) -> None:
        with open_source(file) as source:
            table = read_table(source, lambda cells: 2 * any(find_columns(cells, name) for name in wanted))
            header = table.top[table.header][1] if table.header is not None else []
            rows = islice(table.rows, (table.header or 0) + 1, None)
            self._rows = [[as_text(cell).strip() for cell in cells] for _, cells in rows]
        self._file, self.columns = file, {name: found[0] for name in wanted if (found := find_columns(header, name))}
        if not self.columns:
            raise InputError("this table has none of the columns of --by. Give one of its headings.", file)
        logger.info("%s: these columns are taken from this table, not from the texts: %s.", file, listed(self.columns))

    def cells_of(self, forms: Sequence[Form]) -> Callable[[Form], dict[str, str]]:
        """Rows are found by the column that has most of these ids or, if there are none, of these names."""
        keys = {form.id or form.name for form in forms} - {""}
        columns = list(zip_longest(*self._rows, fillvalue=""))
        best = max(columns, key=lambda column: len(keys.intersection(column)), default=())
        if keys and keys.isdisjoint(best):
            raise InputError("this table has none of the ids that were found. Give the one they are from.", self._file)
        values: defaultdict[str, defaultdict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for key, row in (pair for pair in zip(best, self._rows, strict=True) if pair[0] in keys):
            for name, at in self.columns.items():
                values[key][name].update(filter(None, row[at : at + 1]))
        # A concept with several makers belongs to none of them alone.
        cells = {key: {name: SEPARATOR.join(sorted(own)) for name, own in row.items()} for key, row in values.items()}
        return lambda form: cells.get(form.id or form.name, {})
