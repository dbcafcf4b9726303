"""A piece of symbolic music on its beat grid, as the corpus readers give it and the band plays it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from pianofi.arrays import Array
from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT, Grid
from pianofi.score.harmony import transpose_chords
from pianofi.score.notes import Notes


@dataclass(frozen=True)
class Piece:
    """Note times are in grid steps, and need not be whole."""

    name: str  # `corpus/song`, which decides its split
    grid: Grid
    melody: Notes
    accompaniment: Notes  # the rest of the piano arrangement; empty in a lead sheet
    chords: Array  # per beat
    basses: Array  # per beat, the pitch class under the chord

    def excerpt(self, first: int, last: int) -> "Piece":
        """Beats `first` up to `last`."""
        edges = self.grid.edges[first : last + 1]
        grid = Grid(edges - edges[0], self.grid.positions[first:last], self.grid.swing)
        start = first * STEPS_PER_BEAT

        def cut(notes: Notes) -> Notes:  # half a step early, to keep a first chord that is played ahead of the beat
            inside = nt.excerpt(notes, start - 0.5, start + grid.step_count - 0.5)
            return nt.retime(inside, lambda step: (step - 0.5).clip(0))

        harmony = self.chords[first:last], self.basses[first:last]
        return Piece(self.name, grid, cut(self.melody), cut(self.accompaniment), *harmony)

    def random_passage(self, bars: int, rng: Generator) -> "Piece":
        """About that many bars; now and then from a pickup, or in triple time."""
        edges = self.grid.bar_edges
        first = int(rng.integers(max(len(edges) - bars, 1)))
        start = rng.integers(edges[first], edges[first + 1]) if rng.random() < 0.05 else edges[first]
        passage = self.excerpt(start, edges[min(first + bars, len(edges) - 1)])
        return passage.in_three() if passage.grid.beat_count > 4 and rng.random() < 0.1 else passage

    def transposed(self, semitones: int) -> "Piece":
        return replace(
            self,
            melody=nt.on_keyboard(nt.transpose(self.melody, semitones)),
            accompaniment=nt.on_keyboard(nt.transpose(self.accompaniment, semitones)),
            chords=transpose_chords(self.chords, semitones),
            basses=(self.basses + semitones) % 12,
        )

    def in_three(self) -> "Piece":
        """The piece without the fourth beat of each bar, since the corpora hold almost no triple time."""
        kept = self.grid.positions < 3
        new_steps = np.append(0, np.cumsum(np.repeat(kept, STEPS_PER_BEAT)))

        def close_up(notes: Notes) -> Notes:
            beat = (np.rint(notes["onset"]).astype(int) // STEPS_PER_BEAT).clip(0, len(kept) - 1)
            return nt.retime(notes[kept[beat]], lambda step: np.interp(step, np.arange(len(new_steps)), new_steps))

        edges = np.append(0, np.cumsum(np.diff(self.grid.edges)[kept]))
        grid = Grid(edges, self.grid.positions[kept], self.grid.swing)
        harmony = self.chords[kept], self.basses[kept]
        return Piece(self.name, grid, close_up(self.melody), close_up(self.accompaniment), *harmony)


def steady_grid(positions: Array, tempo_bpm: float) -> Grid:
    return Grid(np.arange(len(positions) + 1) * 60 / tempo_bpm, positions)
