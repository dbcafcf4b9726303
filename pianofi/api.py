"""The Python interface."""

import functools
import os
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pianofi.audio.decode import Source, naming, stem_of
from pianofi.checks import check_files
from pianofi.config import Config, load_config
from pianofi.experts import Song, expert_names
from pianofi.files import sha256_of
from pianofi.finishing import propose
from pianofi.listener.analysis import Analysis
from pianofi.listener.hearing import hear, timed
from pianofi.nn.device import one_thread
from pianofi.options import Options
from pianofi.provenance import Models
from pianofi.publishing.edition import check_formats, published_files
from pianofi.result import Cover, Origin
from pianofi.services.reranker.reranker import Reranker
from pianofi.services.router import priors
from pianofi.services.router.selection import choose
from pianofi.shelf import Shelf


class Pianofi:
    """Makes covers, keeping the models loaded between them.

    Args:
        config: a TOML file of settings.
        settings: any setting of docs/configuration.md, overriding the file and the environment.
    """

    def __init__(self, config: Config | str | os.PathLike[str] | None = None, **settings: Any) -> None:
        self.config = load_config(config, **settings)
        self.shelf = Shelf(self.config)
        self.device, self._installed = self.shelf.device, expert_names()
        self._shared = self.shelf.listener().digests | {"priors": sha256_of(priors.SHIPPED)}
        self._models: dict[tuple[str | None, ...], Models] = {}
        self._prepared(options := self.config.options())  # so that a wrong setting fails before any song is read
        self.recipe(options)

    def cover(self, source: Source, *, sample_rate: int | None = None, **options: Any) -> Cover:
        """Cover a file, its bytes, or an array of samples at `sample_rate`.

        Raises:
            AudioError: if the source holds nothing to cover. The message names the cause, and the file if any.
            UsageError: if an option is wrong.
        """
        return self.cover_with_song(source, sample_rate, self.config.options(**options))[0]

    def cover_with_song(self, source: Source, sample_rate: int | None, options: Options) -> tuple[Cover, Song]:
        """The cover, and the heard song that it was made from."""
        reranker, recipe = self._prepared(options), self.recipe(options)
        origin = Origin(source, sample_rate, options.named(stem_of(source)))
        timings: dict[str, float] = {}
        with naming(source), one_thread():
            song, recording = hear(self.shelf.listener(options.adapter), source, sample_rate, options, timings)
            candidates = {}
            for name in recipe["experts"]:
                with timed(timings, name):
                    candidates[name] = propose(self.shelf.expert(name, options.adapter), song, options)
            with timed(timings, "rerank"):
                candidates = reranker.judge(song, candidates)
            cover = choose(candidates, recording, options, recipe, timings)
            return replace(cover, files=published_files(cover, origin), origin=origin), song

    def listen(self, source: Source, *, sample_rate: int | None = None, **options: Any) -> Analysis:
        """What the listener hears in a recording, with any corrections."""
        return self.song(source, sample_rate=sample_rate, **options).analysis

    def song(self, source: Source, *, sample_rate: int | None = None, **options: Any) -> Song:
        """A recording as the experts get it."""
        with naming(source), one_thread():
            return hear(self.shelf.listener(), source, sample_rate, self.config.options(**options), {})[0]

    def recipe(self, options: Options) -> dict[str, Any]:
        """Everything but the input that decides a cover. Loads the experts that it names."""
        names = options.enabled(self._installed)
        if (models := self._models.get(key := (options.adapter, *names))) is None:
            digests = {name: self.shelf.digest(name) for name in names}
            models = Models(version("pianofi"), self._shared, digests, self.shelf.adapter_digests(names))
            models.check_adapter(options)
            for name in names:
                self.shelf.expert(name, options.adapter)
            self._models[key] = models
        return models.recipe(options)

    def _prepared(self, options: Options) -> Reranker:
        check_files(options)
        check_formats(options.formats, options)
        return Reranker(options, self.device)


def cover(source: Source, *, sample_rate: int | None = None, **settings: Any) -> Cover:
    """Cover one recording; see `Pianofi.cover`. The models stay loaded for the next call."""
    config = load_config(settings.pop("config", None), **settings)
    files = [path for folder in (config.weights, config.adapters) if folder for path in folder.rglob("*.safetensors")]
    stamps = frozenset((path, path.stat().st_mtime_ns) for path in filter(None, [*files, config.apc_checkpoint]))
    studio = _loaded(
        config.device, config.weights, config.adapters, config.apc_checkpoint, (stamps, tuple(expert_names()))
    )
    return studio.cover_with_song(source, sample_rate, config.options())[0]


@functools.lru_cache(maxsize=1)
def _loaded(device: str, weights: Path | None, adapters: Path | None, apc: Path | None, _stamps: object) -> Pianofi:
    return Pianofi(Config(device=device, weights=weights, adapters=adapters, apc_checkpoint=apc))
