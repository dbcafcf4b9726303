"""What a band plays."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from pianofi.arrays import Array
from pianofi.score import notes as nt
from pianofi.score.grid import Grid
from pianofi.score.notes import Notes

Role: TypeAlias = Literal["lead", "chords", "bass", "drums"]

SINGER = -1  # the program of a part that the voice synthesiser sings
BASS_PROGRAMS = range(32, 40)
DISTORTED_GUITARS = (29, 30)


@dataclass(frozen=True)
class Part:
    role: Role
    program: int  # General MIDI, from 0
    notes: Notes  # in seconds
    level_db: float  # while it plays, relative to the other parts


@dataclass(frozen=True)
class Band:
    name: str
    grid: Grid
    parts: list[Part]
    chords: Array | None  # per beat, where known

    def notes_of(self, *roles: Role) -> Notes:
        return nt.merge(*(part.notes for part in self.parts if part.role in roles))

    def excerpt(self, first: int, last: int, speed: float) -> "Band":
        """Beats `first` up to `last`, played `speed` times as fast."""
        edges = self.grid.edges[first : last + 1]
        start = edges[0] - 0.1
        parts = [
            replace(part, notes=nt.retime(nt.excerpt(part.notes, start, edges[-1]), lambda time: time / speed))
            for part in self.parts
        ]
        grid = Grid((edges - start) / speed, self.grid.positions[first:last], self.grid.swing)
        return Band(self.name, grid, parts, None if self.chords is None else self.chords[first:last])
