"""Trying an edit of the lexicon on the reviews and a collection, before it is made."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Literal, NamedTuple

from ..spans import Span
from ..tagging_entities import Entity, spans_of
from .editor import Change
from .workbench import Workbench
from .workspace import Review, Row

# A part ends with either of these, so that its reply comes soon and a client can stop asking.
PART_TEXTS, PART_CHARACTERS = 2_000, 2_000


class Effect(NamedTuple):
    """What an edit would change in the model's entities for a text."""

    number: int | None
    text: str
    before: list[Entity]
    after: list[Entity]
    verdict: Literal["breaks", "fixes", "changes"]


class Preview(NamedTuple):
    """A part of the answer. The texts that may have the edit's words are tried in one order, the reviews first."""

    total: int
    reviews: int
    tried: int  # in this part and those before it
    effects: list[Effect]


def preview(bench: Workbench, collection: int | None, change: Change, offset: int = 0) -> Preview:
    before, after = bench.editor.trial(change)
    reviews, ids = bench.workspace.containing(collection, after.differing_keys(before))
    total, stop = len(reviews) + len(ids), offset + PART_TEXTS
    rows = bench.workspace.rows(ids[max(offset - len(reviews), 0) : max(stop - len(reviews), 0)])
    candidates: Iterator[Review | Row] = chain(reviews[offset:stop], rows)
    tried, size, affected = offset, 0, []
    for each in candidates:
        tried += 1
        if before.fingerprint(each.text) != after.fingerprint(each.text):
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
    changed = [each for each in affected if _unscored(old[each.text]) != _unscored(new[each.text])]
    return Preview(total, len(reviews), tried, [_effect(each, old[each.text], new[each.text]) for each in changed])


def _effect(source: Review | Row, before: list[Entity], after: list[Entity]) -> Effect:
    """An edit breaks a review if it makes any mistake there that was not made before."""
    effect = Effect(source.number, source.text, before, after, "changes")
    if isinstance(source, Row):
        return effect
    old, new = (_mistakes(side, source.spans) for side in (before, after))
    return effect._replace(verdict="breaks" if new - old else "fixes" if old - new else "changes")


def _mistakes(entities: Sequence[Entity], review: Sequence[Span]) -> set[Span]:
    return set(spans_of(entities)).symmetric_difference(review)


def _unscored(entities: Sequence[Entity]) -> set[str]:
    return {repr(sorted((entity | {"score": 0}).items())) for entity in entities}
