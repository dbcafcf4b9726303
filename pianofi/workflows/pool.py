"""Work on several songs at once: in processes that each load their models once, or on a GPU in threads."""

import gc
import importlib
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from pianofi.config import Config

Result = TypeVar("Result")
MAX_DEFAULT_JOBS = 8  # each process holds its own torch, about 0.5 GiB at work
SONGS_PER_JOB = 4  # below which another process costs more to start than it saves, if they are short
METHOD = "forkserver" if sys.platform == "linux" else "spawn"

_worker: Any


def job_count(config: Config, worthwhile: int) -> int:
    """The user's setting, or as many as the device takes and the work is worth."""
    if config.jobs == 1 or (config.jobs is None and worthwhile <= 1):
        return 1
    if METHOD == "forkserver":  # it imports torch for the workers on another core, while this process imports its own
        multiprocessing.set_forkserver_preload(["pianofi.api"])
        importlib.import_module("multiprocessing.forkserver").ensure_running()
    from pianofi.nn.batching import GPU_SONGS

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return config.jobs or min(worthwhile, GPU_SONGS if _on_gpu(config) else min(cores, MAX_DEFAULT_JOBS))


@contextmanager
def worker_pool(worker: Any, config: Config, jobs: int, in_threads: bool = False) -> Iterator[Executor]:
    """Submit `with_worker` to it. Whatever has not begun when it closes is dropped.

    Threads share `worker`, and each process makes its own, as `type(worker)(config)`.
    """
    global _worker
    pool: Executor
    if in_threads or jobs == 1 or _on_gpu(config):
        _worker, pool = worker, ThreadPoolExecutor(jobs)
    else:
        pool = ProcessPoolExecutor(jobs, multiprocessing.get_context(METHOD), _start, (type(worker), config))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def with_worker(task: Callable[..., Result], *arguments: Any) -> Result:
    """Call `task` with this process's worker, and then the arguments."""
    return task(_worker, *arguments)


def _on_gpu(config: Config) -> bool:
    from pianofi.nn.batching import shares_batches
    from pianofi.nn.device import find_device

    return shares_batches(find_device(config.device))


def _start(load: Callable[[Config], Any], config: Config) -> None:
    global _worker
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent lets running songs finish and drops the rest
    _worker = load(config)
    gc.freeze()  # or every full collection would search all of torch
