"""The clips that a model trains on, and how it is to read them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from numpy.random import Generator

from pianofi.errors import UsageError
from pianofi.training.clips import Clip, clip_paths, load_clip
from pianofi.training.piece import Piece
from pianofi.training.revoice import as_played, revoice
from pianofi.training.split import Split


@dataclass(frozen=True)
class Corpus:
    """A base model learns from revoiced targets, and fine-tuning from targets as they were played.

    An adapter is also told the default controls in place of each target's own, or they would explain away the very
    style that it is to learn.
    """

    cache: Path
    purpose: Literal["base", "fine-tuning", "adapter"] = "base"
    genre: str | None = None

    def paths(self, split: Split, kind: str) -> list[Path]:
        paths = clip_paths(self.cache, split, kind)
        if self.genre is None:
            return paths
        table = self.cache / "genres.json"
        songs = set(json.loads(table.read_bytes())["genres"].get(self.genre, ())) if table.exists() else set()
        return [path for path in paths if path.name.partition("-")[0] in songs]

    def clips(self, split: Split, kind: str) -> list[Clip]:
        """Only a base model must have validation clips."""
        if not (paths := self.paths(split, kind)) and (split == "train" or self.purpose == "base"):
            genre = f" in the genre {self.genre}" if self.genre else ""
            raise UsageError(f"{self.cache} holds no {split} clips of the kind {kind!r}{genre}; see `pianofi data`")
        return [load_clip(path) for path in paths]

    def target(self, piece: Piece, rng: Generator, touch: float | None = None) -> Piece:
        return revoice(piece, rng, touch) if self.purpose == "base" else as_played(piece)
