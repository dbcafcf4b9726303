"""Music a bar at a time, in the plain Python values that token loops want."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from pianofi.arrays import Array
from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT, Grid
from pianofi.score.notes import Notes

POSITIONS = 4 * STEPS_PER_BEAT  # in the longest bar


class Tone(NamedTuple):
    pitch: int
    steps: int
    velocity: int


Strikes: TypeAlias = dict[int, list[Tone]]  # by rising position in the bar, each from high to low


class Bar(NamedTuple):
    origin: int  # the grid step of position 0, which in a pickup bar lies before the music
    positions: range

    @property
    def steps(self) -> slice:
        return slice(self.origin + self.positions.start, self.origin + self.positions.stop)


def bars_of(grid: Grid) -> list[Bar]:
    bars = []
    for start, end in itertools.pairwise((grid.bar_edges * STEPS_PER_BEAT).tolist()):
        first = int(grid.positions[start // STEPS_PER_BEAT]) * STEPS_PER_BEAT
        bars.append(Bar(start - first, range(first, first + end - start)))
    return bars


def with_lead_ins(wanted: Array) -> Array:
    """The wanted bars, and the one before each as its context."""
    return np.asarray(wanted | np.append(wanted[1:], False))


def to_strikes(notes: Notes, bars: Sequence[Bar]) -> list[Strikes]:
    """Notes in whole steps, by the bar in which they start."""
    result = []
    for bar in bars:
        strikes: Strikes = {}
        first, last = notes["onset"].searchsorted((bar.steps.start, bar.steps.stop))
        for onset, offset, pitch, velocity in notes[first:last].tolist():
            strikes.setdefault(int(onset) - bar.origin, []).insert(0, Tone(pitch, int(offset - onset), velocity))
        result.append(strikes)
    return result


def from_strikes(music: Sequence[Strikes], bars: Sequence[Bar]) -> Notes:
    return nt.from_rows(
        [
            (bar.origin + position, bar.origin + position + tone.steps, tone.pitch, tone.velocity)
            for strikes, bar in zip(music, bars, strict=True)
            for position, tones in strikes.items()
            for tone in tones
        ]
    )
