"""Trying an edit of the lexicon on the reviews and a collection, before it is made."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from ..evaluation.changes import Effect, effect_on
from .editor import Trial
from .workbench import Workbench
from .workspace import Review, Row

# A part ends with either of these, so that its reply comes soon and a client can stop asking.
PART_TEXTS, PART_CHARACTERS = 2_000, 2_000


class Preview(NamedTuple):
    """A part of the answer. The texts that may have the edit's words are tried in one order, the reviews first."""

    total: int
    reviews: int
    tried: int  # in this part and those before it
    effects: list[Effect]


def preview(bench: Workbench, collection: int | None, trial: Trial, offset: int = 0) -> Preview:
    before, after = trial
    reviews, ids = bench.workspace.containing(collection, after.differing_keys(before))
    total, stop = len(reviews) + len(ids), offset + PART_TEXTS
    rows = bench.workspace.rows(ids[max(offset - len(reviews), 0) : max(stop - len(reviews), 0)])
    candidates: Iterator[Review | Row] = chain(reviews[offset:stop], rows)
    tried, size, affected = offset, 0, []
    for each in candidates:
        tried += 1
        if before.fingerprints([each.text]) != after.fingerprints([each.text]):
            affected.append(each)
            if (size := size + len(each.text)) >= PART_CHARACTERS:
                break
    else:
        tried = min(stop, total)
    known = {e.text: e.entities for e in affected if isinstance(e, Row) and e.basis == bench.basis(e.text, before)}
    texts = list(dict.fromkeys(each.text for each in affected))
    unknown = [text for text in texts if text not in known]
    old = known | dict(zip(unknown, bench.tag(unknown, before), strict=True))
    new = dict(zip(texts, bench.tag(texts, after), strict=True))
    effects = (
        effect_on(
            each.number, each.text, old[each.text], new[each.text], each.spans if isinstance(each, Review) else None
        )
        for each in affected
    )
    return Preview(total, len(reviews), tried, list(filter(None, effects)))
