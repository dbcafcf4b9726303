"""Prepared clips: the cache that training reads, with torch and numpy alone.

A clip is one `.npz` file at CACHE/SPLIT/KIND/NAME.npz; docs/training.md lists its arrays.
"""

import io
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch

from pianofi.arrays import Array
from pianofi.errors import UsageError
from pianofi.files import write_atomically
from pianofi.score.grid import Grid
from pianofi.training.piece import Piece
from pianofi.training.split import Split, split_of

Clip: TypeAlias = dict[str, Array]

FORMAT_VERSION = 1
PIECE_ARRAYS = ("edges", "positions", "swing", "melody", "accompaniment", "chords", "basses")
FLOOR_DB, STEP_DB = -100.0, 0.45
POWER_OF_BYTE = (10 ** ((FLOOR_DB + STEP_DB * np.arange(256)) / 10)).astype(np.float32)


def pack_power(power: Array) -> Array:
    """A power spectrum at one byte a value; `POWER_OF_BYTE` undoes it."""
    return np.asarray(np.rint((10 * np.log10(power + 1e-12) - FLOOR_DB) / STEP_DB).clip(0, 255), np.uint8)


def clip_path(cache: Path, kind: str, group: str, variant: str) -> Path:
    return cache / split_of(group) / kind / f"{group.replace('/', '-')}-{variant}.npz"


def save_clip(path: Path, clip: Clip) -> None:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, format_version=FORMAT_VERSION, **clip)
    write_atomically(path, buffer.getvalue())


def load_clip(path: Path) -> Clip:
    with np.load(path) as arrays:
        clip = dict(arrays)
    if clip.pop("format_version", None) != FORMAT_VERSION:
        raise UsageError(f"{path}: not a prepared clip of format {FORMAT_VERSION}")
    return clip


def clip_paths(cache: Path, split: Split, kind: str) -> list[Path]:
    return sorted((cache / split / kind).glob("*.npz"))


def load_clips(cache: Path, split: Split, kind: str) -> list[Clip]:
    return [load_clip(path) for path in clip_paths(cache, split, kind)]


def stack(examples: list[Clip], device: torch.device) -> dict[str, torch.Tensor]:
    """Examples of one shape as a batch."""
    return {
        name: torch.from_numpy(np.stack([example[name] for example in examples])).to(device) for name in examples[0]
    }


def grid_arrays(grid: Grid) -> Clip:
    return {"edges": grid.edges, "positions": grid.positions, "swing": np.array(grid.swing)}


def grid_of(clip: Clip) -> Grid:
    return Grid(clip["edges"], clip["positions"], float(clip["swing"]))


def piece_arrays(piece: Piece) -> Clip:
    parts = {"melody": piece.melody, "accompaniment": piece.accompaniment}
    return grid_arrays(piece.grid) | parts | {"chords": piece.chords, "basses": piece.basses}


def piece_of(clip: Clip) -> Piece:
    return Piece("", grid_of(clip), clip["melody"], clip["accompaniment"], clip["chords"], clip["basses"])
