"""How the entities of a text differ between two lexicons or two models."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from ..lexicon import Lexicon
from ..spans import Span
from ..tagging import Reader, Tagger, tag
from ..tagging_entities import Entity, details_of, spans_of

Kind = Literal["lost", "gained", "cut", "extended", "retyped", "re-coded"]  # the most telling first
Verdict = Literal["breaks", "fixes", "changes"]

TEXTS_AT_ONCE = 256


class EntityChange(NamedTuple):
    kind: Kind
    before: Entity | None
    after: Entity | None


class Effect(NamedTuple):
    """What a change does to one text."""

    number: int | None
    text: str
    before: list[Entity]
    after: list[Entity]
    changes: list[EntityChange]
    verdict: Verdict

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"changes": [change.kind for change in self.changes]}


def effect_on(
    number: int | None, text: str, before: list[Entity], after: list[Entity], gold: Sequence[Span] | None = None
) -> Effect | None:
    """`None` if only scores differ. A change breaks a labelled text if it makes a mistake that was not made before."""
    if not (changes := list(_changes(before, after))):
        return None
    old, new = (set(spans_of(side)).symmetric_difference(gold or ()) for side in (before, after))
    verdict: Verdict = "changes" if gold is None else "breaks" if new - old else "fixes" if old - new else "changes"
    return Effect(number, text, before, after, changes, verdict)


def effects_of_edit(
    model: Tagger,
    tokenizer: Reader,
    lexicons: tuple[Lexicon, Lexicon],
    texts: Sequence[str],
    gold: Sequence[Sequence[Span]] | None = None,
) -> Iterator[Effect]:
    """Tag with the lexicon before and after, but only the texts in which the two match differently."""
    old, new = lexicons
    for first in range(0, len(texts), TEXTS_AT_ONCE):
        batch = texts[first : first + TEXTS_AT_ONCE]
        pairs = zip(old.fingerprints(batch), new.fingerprints(batch), strict=True)
        chosen = [first + index for index, (one, other) in enumerate(pairs) if one != other]
        before, after = (tag(model, tokenizer, [texts[index] for index in chosen], lexicon) for lexicon in lexicons)
        for index, *entities in zip(chosen, before, after, strict=True):
            if effect := effect_on(index + 1, texts[index], entities[0], entities[1], gold[index] if gold else None):
                yield effect


def _changes(before: Sequence[Entity], after: Sequence[Entity]) -> Iterator[EntityChange]:
    old, new = (dict(zip(spans_of(side), side, strict=True)) for side in (before, after))
    for span in (span for span in old if span in new and details_of(old[span]) != details_of(new[span])):
        yield EntityChange("re-coded", old[span], new[span])
    gone, come = [span for span in old if span not in new], [span for span in new if span not in old]
    related = set()
    for span in gone:
        other = next((other for other in come if _relation(span, other)), None)
        kind = (other and _relation(span, other)) or "lost"
        related.add(other)
        yield EntityChange(kind, old[span], other and new[other])
    yield from (EntityChange("gained", None, new[span]) for span in come if span not in related)


def _relation(old: Span, new: Span) -> Kind | None:
    if old[:2] == new[:2]:
        return "retyped"
    if old.start <= new.start and new.end <= old.end:
        return "cut"
    return "extended" if new.start <= old.start and old.end <= new.end else None
