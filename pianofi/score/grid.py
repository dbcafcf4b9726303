"""The song's beats and bars, and the steps that divide each beat."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pianofi.arrays import Array

STEPS_PER_BEAT = 4
STRAIGHT, TRIPLET = 1 / 2, 2 / 3


@dataclass(frozen=True)
class Grid:
    """A clock between seconds and steps.

    Every beat has four steps. `swing` says where the third falls, so a triplet feel has its steps at 0, 1/3, 2/3
    and 5/6 of the beat, and the experts need no second vocabulary for shuffles and compound time.
    """

    edges: Array  # seconds at which each beat starts, then the end of the last
    positions: Array  # each beat's place in its bar, from 0
    swing: float = STRAIGHT
    compound: bool = False  # a triplet feel that is written with a dotted crotchet to the beat, as in 6/8

    @property
    def beat_count(self) -> int:
        return len(self.positions)

    @property
    def step_count(self) -> int:
        return self.beat_count * STEPS_PER_BEAT

    @cached_property
    def step_edges(self) -> Array:
        """Seconds at which each step starts, then the end of the last."""
        fractions = np.array([0, self.swing / 2, self.swing, (1 + self.swing) / 2])
        starts = self.edges[:-1, None] + np.diff(self.edges)[:, None] * fractions
        return np.append(starts, self.edges[-1])

    @cached_property
    def bar_edges(self) -> Array:
        """The beat on which each bar starts, a pickup bar included, then the beat count."""
        return np.unique([0, *np.flatnonzero(self.positions == 0), self.beat_count])

    @property
    def step_positions(self) -> Array:
        """Each step's place in its bar."""
        return np.ravel(self.positions[:, None] * STEPS_PER_BEAT + np.arange(STEPS_PER_BEAT))

    @property
    def metre(self) -> int:
        """The commonest number of beats in a bar."""
        last_beats = self.positions[self.bar_edges[1:] - 1]
        return int(np.bincount(last_beats[:-1] if len(last_beats) > 1 else last_beats).argmax()) + 1

    def signature(self, beats: int | None = None) -> tuple[int, int]:
        """The time signature of a bar of that many beats, by default the commonest."""
        beats = beats or self.metre
        return (3 * beats, 8) if self.compound else (beats, 4)

    def beats(self, steps: Array) -> Array:
        """Steps as beats from the first."""
        return replace(self, edges=np.arange(self.beat_count + 1.0)).seconds(steps)

    @property
    def tempo_bpm(self) -> float:
        lengths = np.diff(self.edges)
        return float(60 / lengths[np.abs(lengths / np.sort(lengths)[len(lengths) // 2] - 1) < 0.15].mean())

    def seconds(self, steps: Array) -> Array:
        return np.asarray(np.interp(steps, np.arange(self.step_count + 1), self.step_edges))

    def steps(self, seconds: Array) -> Array:
        return np.asarray(np.interp(seconds, self.step_edges, np.arange(self.step_count + 1)))
