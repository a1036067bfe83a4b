"""How a run says where it is, and how it is cancelled."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, TypeVar

from tqdm.auto import tqdm

Item = TypeVar("Item")


class Progress(NamedTuple):
    """A run goes through stages, such as "Preparing" and "Training". Each counts its steps from 0 to `total`."""

    stage: str
    done: int = 0
    total: int = 1
    epoch: int | None = None
    epochs: int | None = None
    loss: float | None = None


class Cancelled(Exception):  # noqa: N818
    """Raise this from a `Reporter` to stop the run. Training saves its state first, so that it can be resumed."""


Reporter = Callable[[Progress], None]


def tracked(items: Sequence[Item], stage: str, report: Reporter) -> Iterator[Item]:
    """Yield the items, each as one step of the stage."""
    report(Progress(stage, 0, len(items)))
    for done, item in enumerate(items, 1):
        yield item
        report(Progress(stage, done, len(items)))


class ProgressBars(AbstractContextManager["ProgressBars"]):
    """The default `Reporter`: a bar on standard error for each stage that has several steps."""

    def __init__(self, hidden: bool = False) -> None:
        self._hidden, self._stage = hidden, ""
        self._bar: Any = None

    def __call__(self, progress: Progress) -> None:
        title = progress.stage if progress.epoch is None else f"Epoch {progress.epoch}/{progress.epochs}"
        if progress.stage != self._stage:
            self.close()
            hidden = self._hidden or progress.total < 2
            self._bar = tqdm(
                None, title, progress.total, initial=progress.done, unit="step", mininterval=1, disable=hidden
            )
            self._stage = progress.stage
        self._bar.set_description(title, refresh=False)
        if progress.loss is not None:
            self._bar.set_postfix(loss=f"{progress.loss:.3f}", refresh=False)
        self._bar.update(progress.done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def __exit__(self, *_: object) -> None:
        self.close()
