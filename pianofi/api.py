"""The Python interface."""

import functools
import os
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pianofi.audio.decode import Source, decode, naming
from pianofi.config import Config, load_config
from pianofi.experts import Expert, Song, expert_names, load_expert
from pianofi.files import sha256_of
from pianofi.finishing import propose
from pianofi.listener.analysis import Analysis
from pianofi.listener.hearing import hear, timed
from pianofi.listener.listener import Listener
from pianofi.nn.device import find_device, one_thread
from pianofi.options import Options
from pianofi.provenance import Models
from pianofi.result import Cover
from pianofi.score.midi import read_notes
from pianofi.services.reranker.reranker import Reranker
from pianofi.services.router import priors
from pianofi.services.router.selection import choose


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
        self._digests = self._listener.digests | {"priors": sha256_of(priors.SHIPPED)}
        self._experts: dict[str, tuple[Expert, str]] = {}
        self._check(self.config)  # so that a wrong setting fails before any song is read
        self.recipe(self.config.options())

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
        with naming(source), one_thread():
            song, recording = hear(self._listener, source, sample_rate, timings)
            candidates = {}
            for name in options.enabled(expert_names()):
                with timed(timings, name):
                    candidates[name] = propose(self._experts[name][0], song, options)
            with timed(timings, "rerank"):
                candidates = reranker.judge(song, candidates)
            return choose(candidates, recording, options, recipe, timings), song

    def listen(self, source: Source, *, sample_rate: int | None = None) -> Analysis:
        """What the listener hears in a recording."""
        with naming(source), one_thread():
            return self._listener(decode(source, sample_rate))

    def recipe(self, options: Options) -> dict[str, Any]:
        """Everything but the input that decides a cover. Loads the experts that it names."""
        names = options.enabled(expert_names())
        for name in set(names) - self._experts.keys():
            self._experts[name] = load_expert(name, self.config.weights, self.device)
        return Models(version("pianofi"), self._digests, {name: self._experts[name][1] for name in names}).recipe(
            options
        )

    def _check(self, options: Options) -> Reranker:
        """Read the files that the options name, so that a wrong one is not taken for an expert's failure."""
        if options.style_from:
            read_notes(options.style_from)
        return Reranker(options)


def cover(source: Source, *, sample_rate: int | None = None, **settings: Any) -> Cover:
    """Cover one recording; see `Pianofi.cover`. The models stay loaded for the next call."""
    config = load_config(settings.pop("config", None), **settings)
    stamps = [path.stat().st_mtime_ns for path in sorted(config.weights.iterdir())] if config.weights else []
    return _loaded(config.device, config.weights, *stamps).cover_with_song(source, sample_rate, config.options())[0]


@functools.lru_cache(maxsize=1)
def _loaded(device: str, weights: Path | None, *_weight_stamps: int) -> Pianofi:
    return Pianofi(Config(device=device, weights=weights))
