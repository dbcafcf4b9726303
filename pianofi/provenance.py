"""What a cover was made with."""

import functools
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pianofi.errors import UsageError
from pianofi.files import sha256_of
from pianofi.options import FILE_OPTIONS, Options


@dataclass(frozen=True)
class Models:
    """A release and the digests of the files that it has loaded."""

    version: str
    shared: Mapping[str, str]  # the listener's weights, the priors, and a server's soundfont and index
    experts: Mapping[str, str]  # empty for an expert without a file
    adapters: Mapping[str, str]  # by ADAPTER/EXPERT

    def check_adapter(self, options: Options) -> None:
        experts = options.enabled(sorted(self.experts))
        known = {name for name, _, expert in (key.partition("/") for key in self.adapters) if expert in experts}
        if options.adapter and options.adapter not in known:
            raise UsageError(
                f"unknown adapter {options.adapter!r}; these experts have {', '.join(sorted(known)) or 'none'}"
            )

    def recipe(self, options: Options) -> dict[str, Any]:
        """Everything but the input that decides a cover. A file that an option names counts by its content."""
        files = {name: _digest(getattr(options, name)) or self.shared.get(name) for name in FILE_OPTIONS}
        weights = {name: digest for name, digest in self.shared.items() if name not in FILE_OPTIONS}
        experts = options.enabled(sorted(self.experts))
        self.check_adapter(options)
        weights |= {
            key: self.adapters[key]
            for name in experts
            if (key := f"{options.adapter}/{name}") in self.adapters and options.adapter
        }
        return {
            "experts": experts,
            "options": options.model_dump(mode="json", exclude={*files, "formats", "name"}) | files,
            "version": self.version,
            "weights": dict(sorted((weights | {name: self.experts[name] for name in experts}).items())),
        }


def _digest(file: Any) -> str | None:
    if isinstance(file, bytes):
        return hashlib.sha256(file).hexdigest()
    return file and _remembered(file, (status := file.stat()).st_mtime_ns, status.st_size)


@functools.lru_cache(maxsize=16)
def _remembered(path: Path, *_stamps: int) -> str:
    """A soundfont can take longer to hash than a song to cover."""
    return sha256_of(path)
