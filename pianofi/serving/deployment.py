"""What every deployment shares, and the one that serves any expert."""

import asyncio
import contextlib
import gc
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import ray
import torch

from pianofi.cancellation import Stopped, stop_signal
from pianofi.config import Config, Deployment
from pianofi.errors import PianofiError
from pianofi.finishing import propose
from pianofi.nn.batching import GPU_SONGS, shares_batches
from pianofi.nn.device import find_device
from pianofi.options import Options
from pianofi.result import Candidate
from pianofi.serving.logs import log
from pianofi.serving.scheduling import take_long_turns
from pianofi.shelf import Shelf

Result = TypeVar("Result")


def app_name(service: str) -> str:
    """Every service is a Serve application of its own, so that one can be scaled or replaced without the rest."""
    return f"pianofi-{service}"


@dataclass(frozen=True)
class Stored:
    """A large value in Ray's object store. Wrapped, so that Ray passes the reference on instead of the value."""

    reference: Any

    @classmethod
    def of(cls, value: object) -> "Stored":
        return cls(ray.put(value))

    def get(self) -> Any:
        return ray.get(self.reference)


class Worker:
    """A replica that computes. Its work runs in a thread, which stops at its next checkpoint if the call is dropped."""

    def __init__(self, service: str, config: Config) -> None:
        self._service, self.device = service, find_device(config.device)
        self._turn = asyncio.Semaphore(GPU_SONGS if shares_batches(self.device) else 1)
        self._threads = config.deployments.get(service, Deployment()).threads
        gc.freeze()  # or every full collection would search all of torch and Ray

    async def work(self, request_id: str, task: Callable[[], Result]) -> tuple[Result | PianofiError, float]:
        """The result and its seconds. An expected failure is returned, since Ray would wrap it in a traceback."""
        signal = threading.Event()

        def run() -> tuple[Result | PianofiError, float]:
            torch.set_num_threads(self._threads)
            take_long_turns()
            stop_signal.set(signal)
            log(self._service, "started", request_id)
            started, event = time.perf_counter(), "failed"
            try:
                result, event = task(), "finished"
                return result, time.perf_counter() - started
            except PianofiError as error:
                return error, time.perf_counter() - started
            except Stopped:
                event = "stopped"
                return PianofiError("stopped"), 0
            finally:
                log(self._service, event, request_id, seconds=round(time.perf_counter() - started, 3))

        async with self._turn:
            thread = asyncio.ensure_future(asyncio.to_thread(run))
            try:
                return await asyncio.shield(thread)
            except asyncio.CancelledError:
                signal.set()
                with contextlib.suppress(Exception):
                    await thread  # so that the replica takes no new work beside it
                raise


class ExpertDeployment(Worker):
    def __init__(self, service: str, config: Config) -> None:
        super().__init__(service, config)
        self._shelf = Shelf(config)
        self._shelf.expert(service)
        self._digests = self._shelf.digest(service), self._shelf.adapter_digests([service])

    async def digests(self) -> tuple[str, dict[str, str]]:
        """Of its weights, and of its adapters."""
        return self._digests

    async def propose(self, request_id: str, song: Stored, options: Options) -> tuple[Candidate | PianofiError, float]:
        return await self.work(
            request_id, lambda: propose(self._shelf.expert(self._service, options.adapter), song.get(), options)
        )
