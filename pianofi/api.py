"""The Python interface."""

import functools
import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from pianofi.audio.decode import Source, decode, open_file
from pianofi.audio.spectrum import SAMPLE_RATE
from pianofi.config import Config, Options, load_config
from pianofi.errors import AudioError
from pianofi.experts import Expert, Song, expert_class
from pianofi.files import sha256_of
from pianofi.finishing import finish
from pianofi.listener.analysis import Analysis
from pianofi.listener.listener import Listener
from pianofi.nn.device import find_device, one_thread
from pianofi.nn.weights import weights_file
from pianofi.result import Cover
from pianofi.score.midi import read_notes
from pianofi.score.register import for_right_hand

__all__ = ["Cover", "Pianofi", "cover", "digest_of"]


class Pianofi:
    """Makes covers, keeping the models loaded between them.

    Args:
        config: a TOML file of settings, or settings that are already loaded.
        settings: any setting of docs/configuration.md, overriding the file and the environment.
    """

    def __init__(self, config: Config | str | os.PathLike[str] | None = None, **settings: Any) -> None:
        self.config = Config(**config.model_dump() | settings) if isinstance(config, Config) else load_config(config, **settings)
        self.device = find_device(self.config.device)
        self._listener = Listener(self.device, self.config.weights)
        self._hashes = {path.stem: sha256_of(path) for path in self._listener.weights}
        self._experts: dict[str, tuple[Expert, str]] = {}
        self.recipe(self.config.options())  # so that a wrong setting fails before any song is read

    def cover(self, source: Source, *, sample_rate: int | None = None, **options: Any) -> Cover:
        """Cover a file, its bytes, or an array of samples at `sample_rate`.

        Raises:
            AudioError: if the source holds nothing to cover. The message names the cause, and the file if any.
            UsageError: if an option is wrong.
        """
        chosen = self.config.options(**options)
        recipe = self.recipe(chosen)
        timings: dict[str, float] = {}
        with _naming(source), one_thread():
            with _timed(timings, "decode"):
                samples, digest = decode(source, sample_rate), digest_of(source)
            with _timed(timings, "listen"):
                heard = self._listener(samples)
                song = Song(samples, heard, for_right_hand(heard.melody))
            with _timed(timings, chosen.expert):
                notes = self._expert(chosen.expert)[0].arrange(song, chosen)
            with _timed(timings, "finish"):
                performance = finish(notes, song)
            if not (count := len(performance.right) + len(performance.left)):
                raise AudioError("no notes can be heard in it")
        return Cover(
            performance=performance,
            expert=chosen.expert,
            duration_s=len(samples) / SAMPLE_RATE,
            tuning_cents=heard.tuning_cents,
            candidates={chosen.expert: {"notes": count}},
            timings=timings,
            provenance={"input_sha256": digest} | recipe,
        )

    def listen(self, source: Source, *, sample_rate: int | None = None) -> Analysis:
        """What the listener hears in a recording."""
        with _naming(source), one_thread():
            return self._listener(decode(source, sample_rate))

    def recipe(self, options: Options) -> dict[str, Any]:
        """Everything but the input that decides a cover. A style file counts by its content."""
        if options.style_from:
            read_notes(options.style_from)
        style_from = {"style_from": options.style_from and sha256_of(options.style_from)}
        weights = self._hashes | {options.expert: self._expert(options.expert)[1]}
        return {"options": options.model_dump() | style_from, "version": version("pianofi"), "weights": weights}

    def _expert(self, name: str) -> tuple[Expert, str]:
        """The loaded expert and the digest of its weights."""
        if name not in self._experts:
            kind = expert_class(name)
            path = weights_file(kind.shipped_weights, self.config.weights)
            self._experts[name] = kind(path, self.device), sha256_of(path)
        return self._experts[name]


def cover(source: Source, *, sample_rate: int | None = None, **settings: Any) -> Cover:
    """Cover one recording; see `Pianofi.cover`. The models stay loaded for the next call."""
    config = load_config(settings.pop("config", None), **settings)
    stamps = [path.stat().st_mtime_ns for path in sorted(config.weights.iterdir())] if config.weights else []
    return _loaded(config, *stamps).cover(source, sample_rate=sample_rate)


@functools.lru_cache(maxsize=1)
def _loaded(config: Config, *_weight_stamps: int) -> Pianofi:
    return Pianofi(config)


def digest_of(source: Source) -> str:
    if isinstance(source, bytes | np.ndarray):
        return hashlib.sha256(source if isinstance(source, bytes) else np.ascontiguousarray(source).data).hexdigest()
    with open_file(Path(source)) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[arg-type]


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
