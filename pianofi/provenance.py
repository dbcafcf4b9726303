"""What a cover was made with."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pianofi.files import sha256_of
from pianofi.options import FILE_OPTIONS, Options


@dataclass(frozen=True)
class Models:
    """A release and the digests of the files that it has loaded."""

    version: str
    shared: Mapping[str, str]  # the listener's weights, the priors, and a server's soundfont and index
    experts: Mapping[str, str]  # empty for an expert without a file

    def recipe(self, options: Options) -> dict[str, Any]:
        """Everything but the input that decides a cover. A file that an option names counts by its content."""
        files = {name: _digest(getattr(options, name)) or self.shared.get(name) for name in FILE_OPTIONS}
        weights = {name: digest for name, digest in self.shared.items() if name not in FILE_OPTIONS}
        experts = options.enabled(sorted(self.experts))
        return {
            "experts": experts,
            "options": options.model_dump(mode="json", exclude=set(files)) | files,
            "version": self.version,
            "weights": dict(sorted((weights | {name: self.experts[name] for name in experts}).items())),
        }


def _digest(file: Any) -> str | None:
    return hashlib.sha256(file).hexdigest() if isinstance(file, bytes) else file and sha256_of(file)
