"""The Python interface."""

import functools
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from pianofi.audio.decode import Source, decode, digest_of, genre_tag
from pianofi.audio.spectrum import SAMPLE_RATE
from pianofi.config import FILE_OPTIONS, Config, Options, load_config
from pianofi.errors import AudioError, UsageError
from pianofi.experts import Expert, Song, enabled_experts, expert_class
from pianofi.files import sha256_of
from pianofi.genres import genres_in
from pianofi.listener.analysis import Analysis
from pianofi.listener.listener import Listener
from pianofi.nn.device import find_device, one_thread
from pianofi.nn.weights import weights_file
from pianofi.result import Cover
from pianofi.score.midi import read_notes
from pianofi.score.register import for_right_hand
from pianofi.services.reranker.signals import Reranker
from pianofi.services.router import priors
from pianofi.services.router.selection import winner
from pianofi.workflows import ensemble

__all__ = ["Cover", "Pianofi", "cover"]


class Pianofi:
    """Makes covers, keeping the models loaded between them.

    Args:
        config: a TOML file of settings.
        settings: any setting of docs/configuration.md, overriding the file and the environment.
    """

    def __init__(self, config: Config | str | os.PathLike[str] | None = None, **settings: Any) -> None:
        self.config = (
            Config(**dict(config) | settings) if isinstance(config, Config) else load_config(config, **settings)
        )
        self.device = find_device(self.config.device)
        self._listener = Listener(self.device, self.config.weights)
        self._hashes = {path.stem: sha256_of(path) for path in (*self._listener.weights, priors.SHIPPED)}
        self._experts: dict[str, tuple[Expert, str | None]] = {}
        self._check(self.config.options())  # so that a wrong setting fails before any song is read

    def cover(self, source: Source, *, sample_rate: int | None = None, **options: Any) -> Cover:
        """Cover a file, its bytes, or an array of samples at `sample_rate`.

        Raises:
            AudioError: if the source holds nothing to cover. The message names the cause, and the file if any.
            UsageError: if an option is wrong.
        """
        return self.cover_with_song(source, sample_rate, self.config.options(**options))[0]

    def cover_with_song(self, source: Source, sample_rate: int | None, options: Options) -> tuple[Cover, Song]:
        """The cover, and the heard song that it was made from."""
        reranker, recipe = self._check(options), self.recipe(options)
        timings: dict[str, float] = {}
        with _naming(source), one_thread():
            with _timed(timings, "decode"):
                samples, digest, tagged = decode(source, sample_rate), digest_of(source), genres_in(genre_tag(source))
            with _timed(timings, "listen"):
                heard = self._listener(samples)
                song = Song(samples, heard, for_right_hand(heard.melody))
            candidates = {}
            for name in enabled_experts(options):
                with _timed(timings, name):
                    candidates[name] = ensemble.propose(self._expert(name)[0], song, options)
            with _timed(timings, "rerank"):
                known = {
                    "caller": list(options.genres),
                    "tags": tagged,
                    "listener": [heard.genre] if heard.genre else [],
                }
                genre_source, genres = next(((key, found) for key, found in known.items() if found), (None, []))
                candidates = ensemble.scored(ensemble.measured(candidates, song, reranker, options), genres, options)
                best = winner(candidates)
        performance = candidates[best].performance
        assert performance is not None
        return Cover(
            performance=performance,
            expert=best,
            candidates=candidates,
            genres=genres,
            genre_source=genre_source,
            duration_s=len(samples) / SAMPLE_RATE,
            tuning_cents=heard.tuning_cents,
            timings=timings,
            provenance={"input_sha256": digest} | recipe,
        ), song

    def listen(self, source: Source, *, sample_rate: int | None = None) -> Analysis:
        """What the listener hears in a recording."""
        with _naming(source), one_thread():
            return self._listener(decode(source, sample_rate))

    def recipe(self, options: Options) -> dict[str, Any]:
        """Everything but the input that decides a cover. A file that an option names counts by its content."""
        files = {name: sha256_of(path) for name in FILE_OPTIONS if (path := getattr(options, name))}
        weights = self._hashes | {name: self._expert(name)[1] for name in enabled_experts(options)}
        return {"options": options.model_dump(mode="json") | files, "version": version("pianofi"), "weights": weights}

    def _check(self, options: Options) -> Reranker:
        """Load everything that the options name, so that a wrong one is not taken for an expert's failure."""
        for name in enabled_experts(options):
            self._expert(name)
        if options.style_from:
            read_notes(options.style_from)
        if options.signal_weights.retrieval and not options.retrieval_index:
            raise UsageError("signal_weights.retrieval needs a retrieval_index; see `pianofi data index`")
        return Reranker(options)

    def _expert(self, name: str) -> tuple[Expert, str | None]:
        """The loaded expert, and the digest of its weights if it has any."""
        if name not in self._experts:
            kind = expert_class(name)
            path = weights_file(kind.shipped_weights, self.config.weights)
            self._experts[name] = kind(path, self.device), sha256_of(path) if path.is_file() else None
        return self._experts[name]


def cover(source: Source, *, sample_rate: int | None = None, **settings: Any) -> Cover:
    """Cover one recording; see `Pianofi.cover`. The models stay loaded for the next call."""
    config = load_config(settings.pop("config", None), **settings)
    stamps = [path.stat().st_mtime_ns for path in sorted(config.weights.iterdir())] if config.weights else []
    return _loaded(config.device, config.weights, *stamps).cover_with_song(source, sample_rate, config.options())[0]


@functools.lru_cache(maxsize=1)
def _loaded(device: str, weights: Path | None, *_weight_stamps: int) -> Pianofi:
    return Pianofi(Config(device=device, weights=weights))


@contextmanager
def _naming(source: Source) -> Iterator[None]:
    try:
        yield
    except AudioError as error:
        error.file = None if isinstance(source, bytes | np.ndarray) else os.fspath(source)
        raise


@contextmanager
def _timed(timings: dict[str, float], stage: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    timings[stage] = time.perf_counter() - started
