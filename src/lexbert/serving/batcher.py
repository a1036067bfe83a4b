"""One thread owns the model, and tags the texts of concurrent requests together."""

import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import suppress
from queue import Empty, Full, Queue
from typing import NamedTuple, Self

from ..corpora.examples import checked_text
from ..errors import InputError
from ..lexicon import Lexicon
from ..tagging import Reader, Tagger, tag
from ..tagging_entities import Entity

MAX_TEXTS = 10_000
MAX_CHARACTERS = 200_000  # in one request, which the others wait for
MAX_WAITING = 1_000
BATCH_CHARACTERS = 16_000
# A batch starts when no request has come for the first time, or the second has passed. A lone client does not wait.
QUIET_SECONDS, GATHER_SECONDS = 0.005, 0.05


class TooLargeError(InputError):
    """A request over a limit."""


class BusyError(InputError):
    """Too many requests are waiting."""


class _Request(NamedTuple):
    texts: Sequence[str]
    lexicon: Lexicon | None
    found: list[list[Entity]]
    result: Future[list[list[Entity]]]  # pending until its last text is done, so that it can be cancelled until then


class _Text(NamedTuple):
    request: _Request
    number: int  # in its request


class Batcher:
    """Use it as a context manager, which starts and stops its thread. Cancelling a future drops its work."""

    def __init__(self, model: Tagger, tokenizer: Reader, before_batch: Callable[[], None] = lambda: None) -> None:
        self._before_batch = before_batch
        self._queue: Queue[_Request] = Queue(MAX_WAITING)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._work, name="lexbert-batcher", daemon=True)
        self._step: Sequence[_Text] = ()
        self.use(model, tokenizer)

    def use(self, model: Tagger, tokenizer: Reader) -> None:
        """Tag with this model from the next step on."""
        # A long text takes many passes within one call, and each of them starts with an embedding.
        nn = sys.modules.get("torch.nn")  # an export runs without it
        for module in model.modules() if nn and isinstance(model, nn.Module) else ():
            if nn and isinstance(module, nn.Embedding):
                module.register_forward_pre_hook(self._stop_if_unwanted)
        self._model_and_tokenizer = model, tokenizer

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()

    def submit(self, texts: Sequence[str], lexicon: Lexicon | None = None) -> Future[list[list[Entity]]]:
        """Texts are checked here, so that a bad one cannot fail the requests that share its batch."""
        for count, limit, unit in ((len(texts), MAX_TEXTS, "texts"), (_size(texts), MAX_CHARACTERS, "characters")):
            if count > limit:
                raise TooLargeError(
                    f"This has {count:,} {unit}, and the limit is {limit:,}. Split it, or use `lexbert tag`.",
                    code="text_too_long",
                    limit=MAX_CHARACTERS,
                )
        request = _Request(list(map(checked_text, texts)), lexicon, [[] for _ in texts], Future())
        try:
            self._queue.put_nowait(request)
        except Full:
            raise BusyError(f"{MAX_WAITING:,} requests are waiting already. Try again later.", code="busy") from None
        return request.result

    def _work(self) -> None:
        batch: list[_Request] = []
        while not (self._stopping.is_set() and self._queue.empty()):
            batch = self._gather(QUIET_SECONDS if len(batch) > 1 else 0)
            self._before_batch()
            for lexicon in {id(request.lexicon): request.lexicon for request in batch}.values():
                alike = [request for request in batch if request.lexicon is lexicon]
                for step in _steps(alike):
                    self._tag(step)
                for request in alike:
                    with suppress(InvalidStateError):  # it was cancelled, or has failed
                        request.result.set_result(request.found)

    def _tag(self, step: Sequence[_Text]) -> None:
        self._step = step
        texts = [request.texts[number] for request, number in step]
        try:
            found = tag(*self._model_and_tokenizer, texts, step[0].request.lexicon)
        except CancelledError:
            return
        except Exception as error:  # such as a pattern that takes too long on one text, which must not fail the others
            requests = {id(text.request): text.request for text in step}.values()
            for request in requests:
                if len(requests) > 1:
                    self._tag([text for text in step if text.request is request])
                else:
                    with suppress(InvalidStateError):
                        request.result.set_exception(error)
            return
        for (request, number), entities in zip(step, found, strict=True):
            request.found[number] = entities

    def _stop_if_unwanted(self, *_: object) -> None:
        if threading.current_thread() is self._thread and all(text.request.result.cancelled() for text in self._step):
            raise CancelledError

    def _gather(self, quiet: float) -> list[_Request]:
        batch: list[_Request] = []
        with suppress(Empty):
            batch.append(self._queue.get(timeout=0.2))
            size, deadline = _size(batch[0].texts), time.monotonic() + GATHER_SECONDS
            while size < BATCH_CHARACTERS and time.monotonic() < deadline:
                batch.append(self._queue.get(timeout=quiet))
                size += _size(batch[-1].texts)
        return batch


def _steps(batch: Sequence[_Request]) -> Iterator[list[_Text]]:
    """The texts that are still wanted, at most `BATCH_CHARACTERS` or a single text at a time, shortest first."""
    texts = [(len(text), _Text(request, number)) for request in batch for number, text in enumerate(request.texts)]
    step: list[_Text] = []
    size = 0
    for length, text in sorted(texts, key=lambda pair: pair[0]):
        if step and size + length > BATCH_CHARACTERS:
            yield step
            step, size = [], 0
        if not text.request.result.done():
            step.append(text)
            size += length
    if step:
        yield step


def _size(texts: Sequence[str]) -> int:
    return sum(map(len, texts))
