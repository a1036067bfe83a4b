"""Keeping a workspace's entities in step with the model, the lexicon and the reviews."""

import hashlib
import logging
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any, Self

from ..corpora.examples import Example
from ..errors import InputError
from ..lexicon import Lexicon
from ..lexicon_files import digest_of
from ..spans import ScoredSpan, Span, in_nests, trimmed
from ..tagging_entities import Entity, entities_of
from ..text import spelled
from .batcher import Batcher
from .editor import Editor
from .workspace import Details, Row, StoredReview, Workspace, only_row

logger = logging.getLogger(__name__)

ROWS_PER_STEP = 256
STEP_CHARACTERS = 3_000  # what a request to `/tag` may have to wait for
IDLE_SECONDS = 0.5


class Workbench:
    """Use it as a context manager, which starts and stops the thread that tags stale rows.

    A row becomes stale when it may contain a word that was edited, by any program. All rows do if the model or the
    lexicon changed while no server ran. The model reads a stale row again only if its basis has changed too.
    `stamp` tells this model from others.
    """

    def __init__(self, workspace: Workspace, batcher: Batcher, editor: Editor, stamp: str) -> None:
        self.workspace, self.editor, self._batcher = workspace, editor, batcher
        self.problem: Exception | None = None  # why tagging has stopped
        self.lexicon_revision = workspace.revision
        self._stamp = digest_of(stamp)
        self._lexicon: Lexicon | None = None
        self._on_screen: Sequence[int] = ()
        self._lock, self._wake, self._is_stopping = threading.RLock(), threading.Event(), False
        self._thread = threading.Thread(target=self._work, name="lexbert-workbench", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_stopping = True
        self._wake.set()
        self._thread.join()

    def follow_model(self, stamp: str) -> None:
        """The batcher and the editor have another model now, which makes all rows stale."""
        with self._lock:
            self._stamp, self._lexicon = digest_of(stamp), None
            self.follow_lexicon()

    def follow_lexicon(self) -> Lexicon:
        """Mark the rows that edits may have changed, and return the lexicon that all other rows agree with."""
        with self._lock:
            stamp = self._stamp + self.editor.stamp()  # first, so that it is never newer than the lexicon
            lexicon = self.editor.snapshot()
            if lexicon is not self._lexicon:
                if self._lexicon is not None:
                    self.workspace.mark_stale(lexicon.differing_keys(self._lexicon), stamp)
                elif not stamp == self.workspace.followed() == self._stamp + self.editor.stamp():
                    self.workspace.mark_stale(None, stamp)
                self._lexicon, self.lexicon_revision = lexicon, self.workspace.revision
                self._wake.set()
            return lexicon

    def show(self, ids: Sequence[int]) -> list[Row]:
        """The rows. Any that are stale are tagged next."""
        self._on_screen = ids
        self._wake.set()
        return self.workspace.rows(ids)

    def row(self, row_id: int) -> Row:
        return only_row(self.workspace.rows([row_id]), row_id)

    def review(
        self, row_id: int, spans: Sequence[Span], seen: Sequence[Span] | None = None, details: Details | None = None
    ) -> None:
        """Make `spans` the entities of the row's text. With `seen`, only if those are its entities now."""
        with self._lock:
            row, lexicon = self.row(row_id), self.follow_lexicon()
            types = dict.fromkeys([*self.editor.types, *(span.type for span in row.review or ())])
            spans, given = _checked(row.text, spans, list(types)), details or {}
            kept = {span: own for span in spans if (own := row.details.get(span, {}) | given.get(span, {}))}
            entities = _identified(row.text, spans, kept, lexicon)
            self.workspace.review(row_id, entities, kept, self.basis(row.text, lexicon), seen)

    def withdraw(self, text: str) -> None:
        self.workspace.withdraw(text)
        self._wake.set()

    def restore(self, review: StoredReview) -> None:
        spans = _checked(review.text, review.spans, [span.type for span in review.spans])
        self.workspace.restore(review._replace(spans=list(spans)))
        self._wake.set()

    def basis(self, text: str, lexicon: Lexicon) -> str:
        """A hash of all else that the text's entities are made from."""
        return hashlib.blake2b((self._stamp + lexicon.fingerprints([text])[0]).encode(), digest_size=8).hexdigest()

    def tag(self, texts: Sequence[str], lexicon: Lexicon) -> list[list[Entity]]:
        return [entities for step in _steps(texts) for entities in self._tag_step(step, lexicon)]

    def _tag_step(self, texts: Sequence[str], lexicon: Lexicon) -> list[list[Entity]]:
        work = self._batcher.submit(texts, lexicon)
        while not self._is_stopping:
            with suppress(TimeoutError):
                work.exception(IDLE_SECONDS)
                return work.result()
        work.cancel()
        raise CancelledError

    def _work(self) -> None:
        while not self._is_stopping:
            self._wake.clear()
            try:
                is_busy, self.problem = self._step(), None
            except CancelledError:
                return
            except Exception as error:  # such as a pattern that takes too long, which the user can remove
                if str(self.problem) != str(error):
                    logger.warning("Tagging the workbench's texts has stopped: %s", error)
                is_busy, self.problem = False, error
            if not is_busy:
                self._wake.wait(IDLE_SECONDS)

    def _step(self) -> bool:
        if self._lexicon is None and not self.workspace.collections():
            return False  # a server that only tags need not keep a copy of the lexicon
        self.follow_lexicon()
        rows = self.workspace.rows(self.workspace.stale_ids(ROWS_PER_STEP, self._on_screen))
        if not rows:
            return False
        lexicon = self.follow_lexicon()  # after the rows were read, so that it has every edit that made them stale
        done: list[tuple[Row, str, list[Entity] | None]] = []
        unread: list[tuple[Row, str]] = []
        size = 0
        for row in rows:
            basis = self.basis(row.text, lexicon)
            if basis == row.basis and not row.details:
                done.append((row, basis, None))
            elif row.review is not None:
                done.append((row, basis, _identified(row.text, row.review, row.details, lexicon)))
            elif (size := size + len(row.text)) <= STEP_CHARACTERS or not unread:
                unread.append((row, basis))
            else:
                break
        found = self.tag([row.text for row, _ in unread], lexicon)
        self.workspace.settle([*done, *((*pair, entities) for pair, entities in zip(unread, found, strict=True))])
        return True


def _checked(text: str, spans: Sequence[Span], types: Sequence[str]) -> Sequence[Span]:
    """A reviewer's spans, without white space at their edges. They can nest, but not cross."""
    names = {span.type: spelled(span.type, types) or "" for span in spans}
    if unknown := [name for name, known in names.items() if not known]:
        message = f"There is no type {unknown[0][:100]!r}. Use one of: {', '.join(types)}."
        raise InputError(message, code="unknown_type", type=unknown[0][:100], types=types)
    given = Example(text, tuple(spans)).retyped(names).entities
    kept = Example(text, tuple(trimmed(span, text) for span in given)).entities
    for span, _, clashing in in_nests(kept):
        if clashing:
            first, second = (text[start:end][:100] for start, end, _ in (clashing[-1], span))
            message = f"{first!r} and {second!r} overlap, and neither lies inside the other. Keep one of them."
            raise InputError(message, code="overlap", first=first, second=second)
    return kept


def _identified(text: str, spans: Sequence[Span], details: Details, lexicon: Lexicon) -> list[Entity]:
    """With the ids and context of the lexicon, unless a person has given others in this text."""
    entities: list[Any] = entities_of(text, [ScoredSpan(*span, 1.0) for span in spans], lexicon, is_final=True)
    for index, span in enumerate(spans):
        if given := details.get(span):
            if "name" in given:
                name = lexicon.contents.name_of(span.type, given["id"]) or given["name"]
                given = given | {"name": name, "ids": [], "names": []}
            entities[index] = {key: value for key, value in (entities[index] | given).items() if value not in ("", [])}
    return entities


def _steps(texts: Sequence[str]) -> Iterator[list[str]]:
    """At most `STEP_CHARACTERS`, or a single text, at a time."""
    step: list[str] = []
    size = 0
    for text in texts:
        if step and size + len(text) > STEP_CHARACTERS:
            yield step
            step, size = [], 0
        step.append(text)
        size += len(text)
    if step:
        yield step
