"""Reading and decoding some texts while the encoder has others."""

import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from itertools import count
from queue import PriorityQueue
from threading import Event, Lock, Thread
from typing import Any, Generic, NamedTuple, TypeVar

from .arrays import Floats
from .decoding import Decode
from .tokens import Tokens

Item = TypeVar("Item")
Result = TypeVar("Result")

JOBS = 3  # one is read while one is scored and one is decoded
# The encoder waits for the oldest job for this share of its last call. So under a slow one, jobs end one by one.
PATIENCE = 0.05


def overlapped(model: Any, work: Callable[[Any, Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`work(model, item)` for each item, in order. The items are read a little ahead.

    The model scores on the caller's thread, so that torch's settings hold and Ctrl-C stops it. The rest of the work
    takes turns on other threads, and gives way only while it waits for scores. So it need not be safe for threads.
    """
    # On a CPU, torch keeps every core busy for all but a few percent of the time.
    if isinstance(model, _Remote) or str(getattr(model, "device", None)) == "cpu":
        yield from (work(model, item) for item in items)
        return
    with closing(_Jobs(model, work)) as jobs:
        remaining = iter(items)
        while True:
            try:
                jobs.start(next(remaining))
            except StopIteration:
                break
            except Exception:  # what was read before the fault is not lost
                yield from jobs.results()
                raise
            yield from jobs.results(leaving=JOBS - 1)
        yield from jobs.results()


class _Remote(NamedTuple):
    """A `tagging.Tagger` that asks for its scores."""

    config: Any
    score_tokens: Callable[[Tokens], Floats]
    decoder: Callable[[], Decode]


class _Jobs(Generic[Item, Result]):
    def __init__(self, model: Any, work: Callable[[Any, Item], Result]) -> None:
        self._model, self._decode, self._work, self._numbers = model, model.decoder(), work, count()
        self._turn, self._closed = Lock(), Future[Floats]()
        self._running: deque[tuple[Thread, Future[Result], Event]] = deque()
        self._last_call = 0.0  # in seconds
        # A job's number, with what it wants scored or, at its end, with nothing. The oldest job comes first.
        self._news: PriorityQueue[tuple[int, tuple[Tokens, Future[Floats], Event] | tuple[()]]] = PriorityQueue()

    def start(self, item: Item) -> None:
        number, result, has_news = next(self._numbers), Future[Result](), Event()

        def ask(tokens: Tokens) -> Floats:
            self._news.put((number, (tokens, answer := Future[Floats](), has_news)))
            has_news.set()
            self._turn.release()
            wait([answer, self._closed], return_when=FIRST_COMPLETED)
            self._turn.acquire()
            return answer.result(timeout=0)

        def run() -> None:
            with self._turn:
                try:
                    result.set_result(self._work(_Remote(self._model.config, ask, lambda: self._decode), item))
                except BaseException as error:
                    result.set_exception(error)
            self._news.put((number, ()))
            has_news.set()

        # A daemon, since a caller can drop the results and never close them.
        (thread := Thread(target=run, name="lexbert-job", daemon=True)).start()
        self._running.append((thread, result, has_news))

    def results(self, leaving: int = 0) -> Iterator[Result]:
        """Score for all the jobs, until only so many are left."""
        while len(self._running) > leaving:
            self._running[0][2].wait(PATIENCE * self._last_call)
            if self._running[0][1].done():
                yield self._running.popleft()[1].result()
            elif request := self._news.get()[1]:
                (tokens, answer, has_news), began = request, time.perf_counter()
                scores = self._model.score_tokens(tokens)
                self._last_call = time.perf_counter() - began
                has_news.clear()
                answer.set_result(scores)

    def close(self) -> None:
        self._closed.set_exception(TimeoutError())
        for thread, *_ in () if sys.is_finalizing() else self._running:  # by then they can run no more
            thread.join()
