"""Covering many songs: the models are loaded once per process, and one bad song never stops the rest."""

import multiprocessing
import os
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from typing import Literal

from pianofi.api import Pianofi
from pianofi.audio.decode import digest_of
from pianofi.config import Config
from pianofi.errors import PianofiError
from pianofi.experts import enabled_experts
from pianofi.score.midi import to_midi
from pianofi.workflows.outputs import Job

MAX_DEFAULT_JOBS = 8  # each process holds its own torch, about 0.5 GiB at work
BYTES_PER_JOB = 4 << 20  # of input, below which another process costs more to start than it saves


@dataclass(frozen=True)
class Outcome:
    job: Job
    status: Literal["covered", "skipped", "failed"]
    detail: str  # a summary of the cover, or the cause of the failure


def run_batch(jobs: Sequence[Job], config: Config, overwrite: bool) -> Iterator[Outcome]:
    """An outcome for every job, as each is ready. `overwrite` makes every cover again and replaces any file."""
    pianofi = Pianofi(config)
    todo = []
    for job in jobs:
        if not overwrite and _is_finished(job, pianofi):
            yield Outcome(job, "skipped", "already covered")
        else:
            todo.append(job)
    workers = min(len(todo), config.jobs or _default_workers(todo, pianofi))
    if workers <= 1:
        yield from (_run(job, pianofi, overwrite) for job in todo)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, (config,))
    try:
        futures = {pool.submit(_run_in_worker, job, overwrite): job for job in todo}
        for future in as_completed(futures):
            try:
                yield future.result()
            except BrokenProcessPool:
                yield Outcome(
                    futures[future], "failed", "a worker was killed; run again, with fewer --jobs if memory ran out"
                )
    finally:
        pool.shutdown(cancel_futures=True)


def _default_workers(jobs: Sequence[Job], pianofi: Pianofi) -> int:
    if pianofi.device.type != "cpu":
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    size = sum(job.song.stat().st_size for job in jobs if os.path.isfile(job.song))  # noqa: PTH113 (never raises)
    return min(cores, MAX_DEFAULT_JOBS, max(size // BYTES_PER_JOB, len(jobs) // 8))


def _is_finished(job: Job, pianofi: Pianofi) -> bool:
    if job.receipt() is None:
        return False
    try:
        provenance = {"input_sha256": digest_of(job.song)} | pianofi.recipe(pianofi.config.options())
        return job.is_finished(provenance, _suffixes(pianofi.config))
    except (PianofiError, OSError):
        return False  # the attempt to cover it reports the cause


def _suffixes(config: Config) -> list[str]:
    """Of every file that a song gets."""
    return [*config.formats, *(f"{expert}.mid" for expert in enabled_experts(config) if config.keep_candidates)]


def _run(job: Job, pianofi: Pianofi, overwrite: bool) -> Outcome:
    formats, suffixes = pianofi.config.formats, _suffixes(pianofi.config)
    try:
        if not overwrite:
            job.check_replaceable(suffixes)
        cover = pianofi.cover(job.song)
        contents: dict[str, bytes] = {name: cover.as_file(name) for name in formats}
        for expert, candidate in cover.candidates.items():
            if candidate.performance and f"{expert}.mid" in suffixes:
                contents[f"{expert}.mid"] = to_midi(candidate.performance)
        if not overwrite:  # again, since a long song leaves the user time to save a file there
            job.check_replaceable(suffixes)
        job.write(contents, cover.provenance)
    except PianofiError as error:
        return Outcome(job, "failed", error.args[0])
    except OSError as error:
        return Outcome(job, "failed", f"cannot write to {job.base.parent} ({error.strerror})")
    except Exception as error:  # a fault of ours on one song must not cost the user the others
        return Outcome(job, "failed", f"unexpected {type(error).__name__}: {error}")
    summary = f"{cover.key}, {cover.tempo_bpm:.0f} bpm, {cover.beats_per_bar}/4, {cover.verdict}"
    return Outcome(job, "covered", f"{job.path(formats[0])}: {summary}")


_worker: Pianofi


def _start_worker(config: Config) -> None:
    global _worker
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent lets running songs finish and drops the rest
    _worker = Pianofi(config)


def _run_in_worker(job: Job, overwrite: bool) -> Outcome:
    return _run(job, _worker, overwrite)
