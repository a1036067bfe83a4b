"""Rows."""

from ..errors import InputError
from ..examples import Example
from ..files import StrPath
from ..spans import Span
from .containers import NumberedRows
from .corpus import Corpus, CorpusBuilder, Unit
from .schemes import parse_tag


def read_rows(rows: NumberedRows, path: StrPath | None, unit: Unit) -> Corpus:
    builder = CorpusBuilder(path, unit)
    for place, row in rows:
        with builder.at(place):
            if "tokens" in row:
                tags = [parse_tag(tag) for tag in row["ner_tags"]]
                builder.add_tagged(row["tokens"], tags, [place] * len(tags), None)
                continue
            if "entities" in row:
                spans = [Span(item["start"], item["end"], item["entity_group"]) for item in row["entities"]]
            elif "label" in row:
                spans = [
                    Span(start, end + 1, name)
                    for name, words in row["label"].items()
                    for ranges in words.values()
                    for start, end in ranges
                ]
            else:
                raise InputError("this row has no labels.")
            builder.add(Example(row["text"], tuple(spans)), place)
    return builder.build()
