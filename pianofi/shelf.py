"""Finding and loading the listener and the experts, with or without an adapter.

Each adapter gets networks of its own, so calls that use different ones cannot affect each other.
"""

import functools
from collections.abc import Iterable
from pathlib import Path

from pianofi.config import Config
from pianofi.errors import UsageError
from pianofi.experts import Expert, expert_class
from pianofi.files import sha256_of
from pianofi.listener.listener import NOTE_WEIGHTS, Listener
from pianofi.nn.adapters import SUFFIX, bases_of, merge_adapter
from pianofi.nn.device import find_device
from pianofi.nn.weights import weights_file

KEPT = 16  # experts, or listeners, in memory at once


class Shelf:
    def __init__(self, config: Config) -> None:
        self._config, self.device = config, find_device(config.device)
        self._experts = functools.lru_cache(KEPT)(self._load_expert)
        self._listeners = functools.lru_cache(KEPT)(lambda folder: Listener(self.device, folder, config.weights))

    def listener(self, adapter: str | None = None) -> Listener:
        """An adapter brings its own if its expert reads the listener's features, which other weights would change."""
        folder = self._config.adapters / adapter if adapter and self._config.adapters else None
        return self._listeners(folder if folder and (folder / NOTE_WEIGHTS.name).exists() else None)

    def expert(self, name: str, adapter: str | None = None) -> Expert:
        """Without an adapter of that name, it plays as it is."""
        return self._experts(name, adapter if adapter and adapter in self.adapters(name) else None)

    def base_file(self, name: str) -> Path:
        published = self._config.apc_checkpoint if name == "amt-apc" else None
        return published or weights_file(expert_class(name).shipped_weights, self._config.weights)

    def digest(self, name: str) -> str:
        return sha256_of(path) if (path := self.base_file(name)).is_file() else ""

    def adapters(self, name: str) -> dict[str, Path]:
        """An expert's, by name. The user's own come before shipped ones, and a published checkpoint has none."""
        if self.base_file(name) == self._config.apc_checkpoint:
            return {}
        shipped, own = expert_class(name).shipped_weights.parent.glob(f"*{SUFFIX}"), self._config.adapters
        found = {path.name.removesuffix(SUFFIX): path for path in shipped}
        return found | {path.parent.name: path for path in (own.glob(f"*/{name}{SUFFIX}") if own else ())}

    def adapter_digests(self, names: Iterable[str]) -> dict[str, str]:
        """By ADAPTER/EXPERT. An adapter's file holds its bases' digests, so its own covers theirs."""
        return {f"{adapter}/{name}": sha256_of(path) for name in names for adapter, path in self.adapters(name).items()}

    def _load_expert(self, name: str, adapter: str | None) -> Expert:
        kind = expert_class(name)
        if adapter is None:
            return kind(self.base_file(name), self.device)
        path = self.adapters(name)[adapter]
        base = path.with_name(kind.shipped_weights.name)
        present = self.listener(adapter).digests | {base.stem: sha256_of(base) if base.is_file() else ""}
        if other := [stem for stem, digest in bases_of(path).items() if present.get(stem) != digest]:
            raise UsageError(f"the adapter {adapter!r} for {name} was trained on another {other[0]}.safetensors")
        expert = kind(base, self.device)
        merge_adapter(expert.network, path)
        return expert
