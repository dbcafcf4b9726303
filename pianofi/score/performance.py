"""A finished piano part."""

from dataclasses import dataclass, replace

import numpy as np

from pianofi.arrays import Array
from pianofi.score import notes as nt
from pianofi.score.grid import Grid
from pianofi.score.harmony import Key
from pianofi.score.notes import HIGHEST_KEY, LOWEST_KEY, Notes


@dataclass(frozen=True)
class Performance:
    """Times are steps of `grid`."""

    right: Notes
    left: Notes
    pedal: Array  # rows of (down, up)
    grid: Grid
    key: Key

    @property
    def notes(self) -> Notes:
        return nt.merge(self.right, self.left)

    def transposed(self, semitones: int) -> "Performance":
        """A note that would leave the keyboard stays an octave nearer."""

        def moved(notes: Notes) -> Notes:
            pitch = notes["pitch"] + semitones
            return nt.unique(nt.transpose(notes, semitones + 12 * (pitch < LOWEST_KEY) - 12 * (pitch > HIGHEST_KEY)))

        return replace(self, right=moved(self.right), left=moved(self.left), key=self.key.transposed(semitones))

    def sounding(self) -> Notes:
        """The notes in seconds, as long as they ring."""
        return nt.retime(sustained(self.notes, self.pedal), self.grid.seconds)


def sustained(notes: Notes, pedal: Array) -> Notes:
    """Notes that end while the pedal is down last until it comes up, or their key is struck again."""
    down, up = np.vstack([(-np.inf, -np.inf), pedal]).T
    lifted = up[np.searchsorted(down, notes["offset"], side="right") - 1]
    return nt.unique(
        nt.make_notes(notes["onset"], np.maximum(notes["offset"], lifted), notes["pitch"], notes["velocity"])
    )
