"""A song's tune and chords."""

from dataclasses import dataclass, replace

import numpy as np

from pianofi.arrays import Array
from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT, Grid
from pianofi.score.harmony import Key, transpose_chords
from pianofi.score.notes import Notes


@dataclass(frozen=True)
class LeadSheet:
    grid: Grid
    key: Key
    tune: Notes  # in grid steps
    chords: Array  # per beat
    basses: Array  # per beat, the pitch class under the chord

    def transposed(self, semitones: int) -> "LeadSheet":
        return replace(
            self,
            key=self.key.transposed(semitones),
            tune=nt.transpose(self.tune, semitones),
            chords=transpose_chords(self.chords, semitones),
            basses=(self.basses + semitones) % 12,
        )

    @property
    def changes(self) -> Array:
        """The steps at which a bar or a chord begins, then the step count."""
        beats = np.flatnonzero(np.diff(self.chords * 12 + self.basses)) + 1
        return np.union1d(beats, self.grid.bar_edges) * STEPS_PER_BEAT
