"""A text with its gold entities."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from ..errors import InputError
from ..spans import Span
from ..text import SURROGATE, Word


def checked_text(text: str) -> str:
    if half := SURROGATE.search(text):
        raise InputError(
            f"the text has half of a character, {half[0]!r}, at {half.start()}. Replace it.", code="bad_encoding"
        )
    return text


@dataclass(frozen=True, slots=True)
class Example:
    """A labelled text. Its entities are sorted and distinct, and they may overlap. `words` is its parse, if any.

    If it is `partial`, its other text is not known to have no entities. If it is `rough` as well, its entities
    are a dictionary's matches, which may be parts of longer names.
    """

    text: str
    entities: tuple[Span, ...] = ()
    words: tuple[Word, ...] | None = None
    partial: bool = False
    rough: bool = False

    def __post_init__(self) -> None:
        checked_text(self.text)
        for start, end, entity_type in self.entities:
            if not 0 <= start < end <= len(self.text):
                raise InputError(
                    f"[{start}, {end}) is not a span of this text of {len(self.text):,} characters. "
                    "Count characters from 0, and put the end after the last one.",
                    code="bad_span",
                )
            if not entity_type.strip():
                raise InputError(f"the entity {self.text[start:end]!r} has no type. Give it one.", code="bad_labels")
        object.__setattr__(self, "entities", tuple(sorted(set(map(Span._make, self.entities)))))

    def retyped(self, names: Mapping[str, str]) -> Self:
        """With each type renamed as `names` says."""
        return replace(self, entities=tuple(span._replace(type=names[span.type]) for span in self.entities))

    def filled(self, spans: Iterable[Span]) -> Self:
        """With those of the spans as well that overlap none of its entities."""
        taken = {place for start, end, _ in self.entities for place in range(start, end)}
        free = (span for span in spans if taken.isdisjoint(range(span.start, span.end)))
        return replace(self, entities=(*self.entities, *free))

    def to_record(self) -> dict[str, Any]:
        """The example under the keys of the `ner` pipeline, ready for JSON."""
        entities = [
            {"start": start, "end": end, "entity_group": entity_type, "word": self.text[start:end]}
            for start, end, entity_type in self.entities
        ]
        return {"text": self.text, "entities": entities} | ({"partial": True} if self.partial else {})
