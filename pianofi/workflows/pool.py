"""Work on songs in several processes, each of which loads its models once."""

import importlib
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from typing import Any, TypeVar

from pianofi.config import Config

Result = TypeVar("Result")
MAX_DEFAULT_JOBS = 8  # each process holds its own torch, about 0.5 GiB at work
METHOD = "forkserver" if sys.platform == "linux" else "spawn"

_worker: Any


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(usable, MAX_DEFAULT_JOBS)


def default_jobs(config: Config) -> int:
    from pianofi.nn.device import find_device

    return cores() if find_device(config.device).type == "cpu" else 1


def begin_loading() -> None:
    """Have torch imported for the workers, once and on another core, while this process imports its own."""
    if METHOD == "forkserver":
        multiprocessing.set_forkserver_preload(["pianofi.api"])
        importlib.import_module("multiprocessing.forkserver").ensure_running()


def worker_pool(jobs: int, load: Callable[[Config], Any], config: Config) -> Executor:
    """Submit `with_worker` to it. One job needs no process of its own."""
    if jobs == 1:
        return ThreadPoolExecutor(1, initializer=_load, initargs=(load, config))
    begin_loading()
    return ProcessPoolExecutor(jobs, multiprocessing.get_context(METHOD), _start, (load, config))


def with_worker(task: Callable[..., Result], *arguments: Any) -> Result:
    """Call `task` with what `load` gave this process, and then the arguments."""
    return task(_worker, *arguments)


def _start(load: Callable[[Config], Any], config: Config) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent lets running songs finish and drops the rest
    _load(load, config)


def _load(load: Callable[[Config], Any], config: Config) -> None:
    global _worker
    _worker = load(config)
