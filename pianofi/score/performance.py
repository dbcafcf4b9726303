"""A finished piano part."""

from dataclasses import dataclass

from pianofi.arrays import Array
from pianofi.score.grid import Grid
from pianofi.score.harmony import Key
from pianofi.score.notes import Notes


@dataclass(frozen=True)
class Performance:
    """Times are steps of `grid`."""

    right: Notes
    left: Notes
    pedal: Array  # rows of (down, up)
    grid: Grid
    key: Key
