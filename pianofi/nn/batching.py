"""Batches across songs. On a GPU, threads that want the same network at the same time share one call of it.

On a CPU they do not: it gains little there, and rounding would make a cover depend on the songs beside it.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from threading import Condition
from typing import Generic, TypeVar

import torch
from torch import Tensor

from pianofi.cancellation import checkpoint

Item = TypeVar("Item")
Result = TypeVar("Result")

GPU_SONGS = 6  # that one process works on at once, by default
GPU_WINDOWS = 8  # of each song, in one batch


def shares_batches(device: torch.device) -> bool:
    return device.type != "cpu"


@dataclass(eq=False)
class _Call(Generic[Item, Result]):
    items: Sequence[Item]
    results: list[Result] | None = None


class Batcher(Generic[Item, Result]):
    """Calls `work`, which gives a result for each item. No call waits for company: those that find it busy go next."""

    def __init__(self, work: Callable[[Sequence[Item]], list[Result]], device: torch.device) -> None:
        self._work, self.device = work, device
        self._waiting: list[_Call[Item, Result]] = []
        self._changed, self._busy = Condition(), False

    def __call__(self, items: Sequence[Item]) -> list[Result]:
        if not shares_batches(self.device):
            return self._work(items)
        call: _Call[Item, Result] = _Call(items)
        with self._changed:
            self._waiting.append(call)
            self._changed.wait_for(lambda: call.results is not None or not self._busy)
            if call.results is not None:
                return call.results
            others, self._waiting, self._busy = [each for each in self._waiting if each is not call], [], True
        try:
            if others:
                with suppress(Exception):  # whichever song is at fault then fails on its own
                    results = iter(self._work([item for each in (call, *others) for item in each.items]))
                    for each in (call, *others):
                        each.results = list(itertools.islice(results, len(each.items)))
            return self._work(items) if call.results is None else call.results
        finally:
            with self._changed:
                self._busy = False
                self._changed.notify_all()


def windows(length: int, size: int, margin: int) -> list[tuple[slice, slice]]:
    """Cut a long input for a network that sees `margin` steps each way: what to feed it, and what to keep of that."""
    firsts = {start: max(start - margin, 0) for start in range(0, length, size)}
    return [
        (slice(first, start + size + margin), slice(start - first, start - first + size))
        for start, first in firsts.items()
    ]


class Windowed:
    """A network that is run on a song's windows. Its inputs and outputs are tensors with the batch first."""

    def __init__(self, network: Callable[..., Sequence[Tensor]], device: torch.device) -> None:
        self._network, self._batcher = network, Batcher(self._by_shape, device)

    def __call__(self, inputs: Iterable[Sequence[Tensor]]) -> Iterator[list[Tensor]]:
        """Each window's outputs. Neither they nor its inputs have a batch axis."""
        device, inputs = self._batcher.device, iter(inputs)
        while some := list(itertools.islice(inputs, GPU_WINDOWS if shares_batches(device) else 1)):
            checkpoint()
            yield from self._batcher([[each.to(device) for each in window] for window in some])

    @torch.inference_mode()
    def _by_shape(self, inputs: Sequence[Sequence[Tensor]]) -> list[list[Tensor]]:
        shapes = [window[0].shape for window in inputs]
        results: dict[int, list[Tensor]] = {}
        for shape in set(shapes):
            alike = [index for index, other in enumerate(shapes) if other == shape]
            outputs = self._network(*map(torch.stack, zip(*(inputs[index] for index in alike), strict=True)))
            results |= {index: [output[row] for output in outputs] for row, index in enumerate(alike)}
        return [results[index] for index in range(len(inputs))]
