"""A corpus, and the account of what was repaired or skipped while reading it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Literal

from ..errors import InputError
from ..files.text import StrPath
from ..spans import Span, spans_from_tags, trimmed
from ..text import Word, join_words, spellings
from .examples import Example
from .schemes import marks_ends, orphans, unclosed

Unit = Literal["line", "row", "file"]
Place = int | str


@dataclass(frozen=True)
class Corpus:
    """The examples of one source.

    Attributes:
        examples: In the order of the source.
        notes: Sentences for the user about all that was repaired, skipped or assumed.
        repairs: How many tags were illegal in their scheme.
        overlaps: How many gold spans overlap an earlier one. All of them are kept.
        unread: The keys of rows and entities that were not needed, such as `id` and `score`.
    """

    examples: list[Example]
    notes: list[str] = field(default_factory=list)
    repairs: int = 0
    overlaps: int = 0
    unread: list[str] = field(default_factory=list)


class CorpusBuilder:
    """Collects examples, and counts what the user should hear of. A `place` is a line, a row or a file."""

    def __init__(self, path: StrPath | None, unit: Unit) -> None:
        self._path = path
        self._unit = unit
        self._examples: list[Example] = []
        self._events: dict[str, list[Place]] = {}
        self._remarks: list[str] = []
        self._overlaps: list[Place] = []
        self._orphans: list[int] = []
        self._unclosed: list[int] = []
        self._marks_ends = False
        self.is_partial = False  # the examples that come next

    @contextmanager
    def at(self, place: int) -> Iterator[None]:
        """Give a place to the input errors of a block."""
        try:
            yield
        except InputError as error:
            if self._unit == "line":
                raise error.at(self._path, place) from None
            raise InputError(f"row {place}: {error}", self._path, None, code=error.code, **error.values) from None

    def note(self, event: str, place: Place) -> None:
        """Count one more of an event that can recur."""
        self._events.setdefault(event, []).append(place)

    def remark(self, sentence: str) -> None:
        """Say something of the source as a whole."""
        self._remarks.append(sentence)

    def add(self, example: Example, place: Place) -> None:
        if not example.text.strip() and not example.entities:
            self.note("Empty texts skipped", place)
            return
        self._examples.append(replace(example, partial=True) if self.is_partial else example)
        covered = 0
        for span in example.entities:
            if span.start < covered:
                self._overlaps.append(place)
            covered = max(covered, span.end)

    def add_spans(self, text: str, spans: Sequence[Span], place: Place) -> None:
        """Add spans that were selected by hand. A double click often takes the space after a word as well."""
        inner = [trimmed(span, text) if text[span.start : span.end].strip() else span for span in spans]
        if inner != list(spans):
            self.note("Texts with white space trimmed from an entity's edge", place)
        self.add(Example(text, tuple(inner)), place)

    def add_tagged(
        self,
        tokens: Sequence[str],
        tags: Sequence[str],
        places: Sequence[int],
        text: str | None,
        place: int,
        syntax: Sequence[tuple[str, int]] | None = None,
    ) -> None:
        """Add tokens with a standard tag and a place each. `text`, where the source has it, gives the true spacing.

        `syntax` has each token's part of speech and head.
        """
        starts = None if text is None else _align(tokens, text)
        if text is None or starts is None:
            if text is not None:
                self.note("Texts rebuilt from their tokens, which differ from the stated text", place)
            text, starts = join_words(tokens)
        usual = spellings(tag[2:] for tag in tags)  # so that `B-LOC I-loc` is one entity
        spans = [
            Span(starts[first], starts[stop - 1] + len(tokens[stop - 1]), entity_type)
            for first, stop, entity_type in spans_from_tags(tag[:2] + usual[tag[2:]] for tag in tags)
        ]
        words = None
        if syntax is not None:
            words = tuple(Word(s, s + len(t), *rest) for s, t, rest in zip(starts, tokens, syntax, strict=True))
        self.add(Example(text, tuple(spans), words), place)
        self._orphans += [places[index] for index in orphans(tags)]
        self._unclosed += [places[index] for index in unclosed(tags)]
        self._marks_ends = self._marks_ends or marks_ends(tags)

    def build(self) -> Corpus:
        # Only the whole source tells BIO, where an entity needs no closing tag, from the schemes where it does.
        repairs: list[Place] = [*sorted(self._orphans + (self._unclosed if self._marks_ends else []))]
        events = {"Illegal tags repaired": repairs, "Gold spans that overlap another": self._overlaps} | self._events
        notes = [
            f"{event}: {len(places):,} (first at {self._unit} {places[0]})."
            for event, places in events.items()
            if places
        ]
        if not self._examples:
            raise InputError(
                " ".join(["found no labelled sentences.", *notes, "Check the data."]), self._path, code="no_labels"
            )
        usual = spellings(span.type for example in self._examples for span in example.entities)
        respelled = [f"The type {rare!r} was read as {name!r}." for rare, name in usual.items() if rare != name]
        examples = [example.retyped(usual) for example in self._examples] if respelled else self._examples
        return Corpus(examples, notes + respelled + self._remarks, len(repairs), len(self._overlaps))


def _align(tokens: Sequence[str], text: str) -> list[int] | None:
    """The offset of each token, if the text is just these tokens and white space."""
    starts = []
    position = 0
    for token in tokens:
        while not text.startswith(token, position):
            if not text[position : position + 1].isspace():
                return None
            position += 1
        starts.append(position)
        position += len(token)
    return None if text[position:].strip() else starts
