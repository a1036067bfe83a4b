"""Sharing work among the processes of `accelerate launch`. One process does the plain thing, and imports no torch."""

import atexit
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_LAUNCHERS_COUNTS = ("WORLD_SIZE", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE")  # as accelerate reads


def processes() -> Any:
    """accelerate's state. Unless it is told that there is no GPU, each CPU process would think that it is alone."""
    import torch

    # Imported once a process group exists, this module would keep it alive in its functions' default arguments.
    import torch.distributed.nn.functional
    from accelerate import PartialState
    from accelerate.utils import parse_flag_from_env

    return PartialState(cpu=parse_flag_from_env("ACCELERATE_USE_CPU") or not torch.accelerator.is_available())


def process_count() -> int:
    is_alone = all(os.environ.get(name, "1") == "1" for name in _LAUNCHERS_COUNTS)
    return 1 if is_alone else int(processes().num_processes)


def process_index() -> int:
    return 0 if process_count() == 1 else int(processes().process_index)


@atexit.register
def _leave_group() -> None:
    """Gloo's threads can abort a process whose work is done, if they still run when the interpreter shuts down."""
    group = sys.modules.get("torch.distributed")
    if group and group.is_available() and group.is_initialized() and group.get_backend() == "gloo":
        group.destroy_process_group()


def _gathered(value: Item) -> list[Item]:
    """Each process's `value`."""
    if process_count() == 1:
        return [value]
    from accelerate.utils import gather_object

    return list(gather_object([value]))


def from_main(value: Item) -> Item:
    """The main process's `value`, in every process."""
    return _gathered(value)[0]


def map_shards(function: Callable[[Sequence[Item]], Sequence[Result]], items: Sequence[Item]) -> list[Result]:
    """Apply a function of lists to each process's share of the items. Every process gets all results, in order."""
    shares = _gathered(function(items[process_index() :: process_count()]))
    return [shares[index % len(shares)][index // len(shares)] for index in range(len(items))]


def map_stream(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[tuple[Item, Result]]:
    """Yield each item with `function(item)`, in order. The processes take one item each at a time."""
    remaining, index, count = iter(items), process_index(), process_count()
    while turn := list(islice(remaining, count)):
        results = _gathered(list(map(function, turn[index::count])))
        yield from zip(turn, chain.from_iterable(results), strict=True)
