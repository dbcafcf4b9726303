"""Covering many songs: the models are loaded once per process, and one bad song never stops the rest."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from pianofi.audio.decode import Source, digest_of
from pianofi.config import Config
from pianofi.errors import KILLED, PianofiError
from pianofi.options import Options
from pianofi.result import Cover
from pianofi.score.midi import to_midi
from pianofi.workflows.outputs import Job
from pianofi.workflows.pool import MAX_DEFAULT_JOBS, SONGS_PER_JOB, job_count, with_worker, worker_pool

BYTES_PER_JOB = 1 << 20  # of input, below which another process costs more to start than it saves
SERVER_JOBS = 6


class Engine(Protocol):
    """`Pianofi` or `Client`."""

    config: Config

    def recipe(self, options: Options) -> dict[str, Any]: ...

    def cover(self, source: Source, **options: Any) -> Cover: ...


@dataclass(frozen=True)
class Outcome:
    job: Job
    status: Literal["covered", "skipped", "failed"]
    detail: str  # a summary of the cover, or the cause of the failure


def run_batch(jobs: Iterable[Job], config: Config, overwrite: bool) -> Iterator[Outcome]:
    """An outcome for every job, as each is ready. `overwrite` makes every cover again and replaces any file.

    Only a few jobs are held at a time, so `jobs` may be a stream of any length.
    """
    workers = (config.jobs or SERVER_JOBS) if config.server else job_count(config, _worthwhile_workers(jobs))
    engine = _engine(config)
    if workers == 1:
        yield from (_settled(job, engine, overwrite) or _run(engine, overwrite, job) for job in jobs)
        return
    if isinstance(jobs, Sequence) and not config.server:  # so that no core is left with a long song at the end
        jobs = sorted(jobs, key=_size, reverse=True)
    running: dict[Future[Outcome], Job] = {}
    with worker_pool(engine, config, workers, in_threads=bool(config.server)) as pool:
        for job in jobs:
            while len(running) >= 2 * workers or any(other.base == job.base for other in running.values()):
                yield from _next_outcomes(running)
            if outcome := _settled(job, engine, overwrite):
                yield outcome
                continue
            try:
                running[pool.submit(with_worker, _run, overwrite, job)] = job
            except BrokenProcessPool:
                yield Outcome(job, "failed", KILLED)
        while running:
            yield from _next_outcomes(running)


def _engine(config: Config) -> Engine:
    """Imported late: a client needs no torch, and a local run no gRPC."""
    if config.server:
        from pianofi.client import Client

        client = Client(config=config)
        client.recipe(config.options())  # so that a wrong address or option fails once, not for every song
        return client
    from pianofi.api import Pianofi

    return Pianofi(config)


def _next_outcomes(running: dict[Future[Outcome], Job]) -> Iterator[Outcome]:
    for future in wait(running, return_when=FIRST_COMPLETED).done:
        job = running.pop(future)
        yield Outcome(job, "failed", KILLED) if isinstance(future.exception(), BrokenProcessPool) else future.result()


def _worthwhile_workers(jobs: Iterable[Job]) -> int:
    if not isinstance(jobs, Sequence):
        return MAX_DEFAULT_JOBS
    return min(len(jobs), max(sum(map(_size, jobs)) // BYTES_PER_JOB, len(jobs) // SONGS_PER_JOB))


def _size(job: Job) -> int:
    is_local = isinstance(job.song, Path) and os.path.isfile(job.song)  # noqa: PTH113 (never raises)
    return job.song.stat().st_size if is_local else 0


def _settled(job: Job, engine: Engine, overwrite: bool) -> Outcome | None:
    """The outcome of a job that needs no work."""
    if job.problem:
        return Outcome(job, "failed", job.problem)
    try:
        if overwrite or job.receipt() is None:
            return None
        if job.belongs_to_another_song():
            return Outcome(job, "failed", f"{job.base} is the cover of another song")
        options = engine.config.options(**job.options)
        provenance = {"input_sha256": digest_of(job.source())} | engine.recipe(options)
        finished = job.is_finished(provenance, _suffixes(job, engine, options))
    except Exception:
        return None  # the attempt to cover it reports the cause
    return Outcome(job, "skipped", "already covered") if finished else None


def _suffixes(job: Job, engine: Engine, options: Options) -> list[str]:
    """Of every file that a song gets."""
    experts = engine.recipe(options)["experts"] if engine.config.keep_candidates else []
    return [*(job.suffix(name) for name in options.formats), *(f"{expert}.mid" for expert in experts)]


def _run(engine: Engine, overwrite: bool, job: Job) -> Outcome:
    try:
        suffixes = _suffixes(job, engine, options := engine.config.options(**job.options))
        if not overwrite:
            job.check_replaceable(suffixes)
        cover = engine.cover(job.source(), **{"name": job.song.stem} | job.options)
        contents: dict[str, bytes] = dict(zip(suffixes, map(cover.as_file, options.formats), strict=False))
        for expert, candidate in cover.candidates.items():
            if candidate.performance and f"{expert}.mid" in suffixes:
                contents[f"{expert}.mid"] = to_midi(candidate.performance, cover.title)
        if not overwrite:  # again, since a long song leaves the user time to save a file there
            job.check_replaceable(suffixes)
        job.write(contents, cover.provenance, complete=not any(each.lost for each in cover.candidates.values()))
    except PianofiError as error:
        return Outcome(job, "failed", error.args[0])
    except OSError as error:
        return Outcome(job, "failed", f"cannot write to {job.base.parent} ({error.strerror or error})")
    except Exception as error:  # a fault of ours on one song must not cost the user the others
        return Outcome(job, "failed", f"unexpected {type(error).__name__}: {error}")
    summary = f"{cover.key}, {cover.tempo_bpm:.0f} bpm, {cover.metre}, {cover.verdict}"
    return Outcome(job, "covered", f"{job.path(suffixes[0])}: {summary}")
