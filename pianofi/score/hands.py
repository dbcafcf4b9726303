"""The pass that every expert's notes go through: the tune on top, and the rest where two hands can play it.

A hand holds one chord at a time, beside the tune. That is what makes a part readable, with at most two voices on a
staff; the pedal carries on what the fingers leave.
"""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from pianofi.score import notes as nt
from pianofi.score.grid import Grid
from pianofi.score.notes import Notes

SPAN, FINGERS = 12, 5  # semitones and keys that one hand holds
RIGHT_LOWEST, LEFT_HIGHEST = 57, 69
LOWEST_BASS = 28


@dataclass(frozen=True)
class Reach:
    span: int = SPAN
    right_keys: int = 4  # struck together; 1 leaves the right hand the tune alone
    left_keys: int = 4
    keys_per_second: float = 70  # how fast a hand travels beyond its span
    inner_steps: int = 4  # how long the tune must still be held for the right hand to strike under it

    def in_time(self, pitches: list[int], seconds: float) -> bool:
        return max(pitches) - min(pitches) <= self.span + self.keys_per_second * seconds


@dataclass
class _Key:
    onset: int
    offset: int
    pitch: int
    velocity: int


@dataclass
class _Hand:
    reach: Reach
    played: list[_Key] = field(default_factory=list)
    chord: list[_Key] = field(default_factory=list)  # its latest strike, less the tune
    last: list[int] = field(default_factory=list)  # the pitches of its latest strike
    last_time: float = 0.0

    def reaches(self, pitches: list[int], time: float) -> bool:
        return self.reach.in_time(pitches, 0) and self.reach.in_time([*self.last, *pitches], time - self.last_time)

    def held(self, step: int) -> list[int]:
        return [key.pitch for key in self.chord if key.offset > step]

    def release(self, step: int) -> None:
        for key in self.chord:
            key.offset = min(key.offset, step)

    def strike(self, keys: list[_Key], step: int, time: float, tune: _Key | None = None) -> None:
        """Play the keys for as long as the longest, or as the note of the tune that is struck or held above them."""
        if not keys:
            return
        self.release(step)
        end = tune.offset if tune else max(key.offset for key in keys)
        for key in keys:
            key.offset = end
        self.played += keys
        self.chord = [key for key in keys if key is not tune]
        self.last, self.last_time = [key.pitch for key in keys], time

    def notes(self) -> Notes:
        return nt.from_rows([(key.onset, key.offset, key.pitch, key.velocity) for key in self.played])


def two_hands(notes: Notes, melody: Notes, grid: Grid, reach: Reach = Reach()) -> tuple[Notes, Notes]:
    """The right and left hand's notes. All times are whole steps.

    The right hand plays all of `melody`. Other notes move by octaves to lie under it and within a hand, or are
    left out; the bass has first claim on the left hand.
    """
    times = grid.step_edges.tolist()
    tune = _reachable(melody[melody["onset"] < grid.step_count], times, reach)
    strikes: dict[int, list[_Key]] = defaultdict(list, {key.onset: [] for key in tune})
    for onset, offset, pitch, velocity in nt.excerpt(nt.snap(notes), 0, grid.step_count).tolist():
        strikes[int(onset)].append(_Key(int(onset), int(offset), pitch, velocity))
    right, left, coming = _Hand(reach), _Hand(reach), 0
    for step in sorted(strikes):
        while coming < len(tune) and tune[coming].onset <= step:
            coming += 1
        top = tune[coming - 1] if coming and tune[coming - 1].offset > step else None
        ahead = tune[coming] if coming < len(tune) else None
        upper = [top] if top and top.onset == step else []
        is_free = (
            top is None
            or bool(upper)
            or (step % 2 == 0 and top.offset - step >= reach.inner_steps and step - top.onset >= 2)
        )
        rest = []
        for key in reversed(_under(strikes[step], top)):
            pitches = [key.pitch, *(k.pitch for k in upper)]
            if (
                is_free
                and key.pitch >= RIGHT_LOWEST
                and max(len(upper), 1) < reach.right_keys
                and (top is None or top.pitch - key.pitch <= reach.span)
                and right.reaches(pitches, times[step])
                and (ahead is None or reach.in_time([*pitches, ahead.pitch], times[ahead.onset] - times[step]))
            ):
                upper.append(key)
            else:
                rest.append(key)
        right.strike(upper, step, times[step], top)
        if upper and max(left.held(step), default=0) >= upper[-1].pitch:
            left.release(step)
        ceiling = min([LEFT_HIGHEST + 1, *right.held(step), *([top.pitch] if top else [])]) - 1
        left.strike(_left_chord(rest[::-1], left, ceiling, times[step]), step, times[step])
    return right.notes(), left.notes()


def _reachable(melody: Notes, times: list[float], reach: Reach) -> list[_Key]:
    """The tune, with any leap that is too fast made smaller by octaves."""
    tune: list[_Key] = []
    for onset, offset, pitch, velocity in melody.tolist():
        while (
            tune
            and abs(tune[-1].pitch - pitch) > SPAN
            and not reach.in_time([tune[-1].pitch, pitch], times[int(onset)] - times[tune[-1].onset])
        ):
            pitch += 12 if pitch < tune[-1].pitch else -12
        tune.append(_Key(int(onset), min(int(offset), len(times) - 1), pitch, velocity))
    return tune


def _under(keys: list[_Key], top: _Key | None) -> list[_Key]:
    """Distinct keys from low to high, below the tune and not grating against it."""
    placed: dict[int, _Key] = {}
    for key in keys:
        if top and key.pitch == top.pitch:
            continue
        while top and key.pitch >= top.pitch:
            key.pitch -= 12
        while key.pitch < LOWEST_BASS:
            key.pitch += 12
        if top is None or top.pitch - key.pitch > 1:
            placed.setdefault(key.pitch, key)
    return [placed[pitch] for pitch in sorted(placed)]


def _left_chord(keys: list[_Key], hand: _Hand, ceiling: int, time: float) -> list[_Key]:
    """From the bass upwards, each key in its nearest octave that the hand reaches and that is not muddy."""
    chord: list[_Key] = []
    for key in keys:
        pitches = [k.pitch for k in chord]
        for pitch in (key.pitch, key.pitch - 12, key.pitch + 12, key.pitch - 24):
            if (
                len(chord) < hand.reach.left_keys
                and (pitches[0] if chord else LOWEST_BASS) <= pitch <= ceiling
                and all(abs(pitch - other) >= _clear_interval(min(pitch, other)) for other in pitches)
                and hand.reaches([*pitches, pitch], time)
            ):
                chord.append(_Key(key.onset, key.offset, pitch, key.velocity))
                break
    return chord


def _clear_interval(lower: int) -> int:
    """The smallest interval, in semitones, that still sounds clear above a pitch."""
    return int(np.interp(lower, (33, 36, 43, 47, 53), (12, 7, 5, 3, 2)))
