"""The pass that every expert's notes go through: the tune on top, and the rest where two hands can play it."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from pianofi.score import notes as nt
from pianofi.score.grid import Grid
from pianofi.score.notes import Notes

SPAN, FINGERS = 12, 5  # semitones and keys that one hand holds
KEYS_PER_SECOND = 75  # how fast a hand travels beyond its span
RIGHT_LOWEST, LEFT_HIGHEST = 57, 69
LOWEST_BASS = 28
MAX_STRIKE = 4  # keys that one hand strikes together


@dataclass
class _Key:
    onset: int
    offset: int
    pitch: int
    velocity: int


@dataclass
class _Hand:
    played: list[_Key] = field(default_factory=list)
    held: list[_Key] = field(default_factory=list)
    last: list[int] = field(default_factory=list)  # the pitches of its latest strike
    last_time: float = 0.0

    def reaches(self, pitches: list[int], time: float) -> bool:
        return _spread(pitches) <= SPAN and _in_time([*self.last, *pitches], time - self.last_time)

    def strike(self, keys: list[_Key], step: int, time: float) -> None:
        """Play the keys, letting go of held ones that no longer fit the hand. The pedal carries those on."""
        if not keys:
            return
        down = list(keys)
        for key in sorted(self.held, key=lambda held: -held.pitch):
            if key.offset > step and len(down) < FINGERS and _spread([key.pitch, *(k.pitch for k in down)]) <= SPAN:
                down.append(key)
            else:
                key.offset = min(key.offset, step)
        self.played += keys
        self.held, self.last, self.last_time = down, [key.pitch for key in keys], time

    def release_from(self, pitch: int, step: int) -> None:
        for key in self.held:
            if key.pitch >= pitch:
                key.offset = min(key.offset, step)

    def notes(self) -> Notes:
        return nt.unique(nt.from_rows([(k.onset, k.offset, k.pitch, k.velocity) for k in self.played]))


def two_hands(notes: Notes, melody: Notes, grid: Grid) -> tuple[Notes, Notes]:
    """The right and left hand's notes. All times are whole steps.

    The right hand plays all of `melody`. Other notes move by octaves to lie under it and within a hand, or are
    left out; the bass has first claim on the left hand.
    """
    times = grid.step_edges.tolist()
    tune = _reachable(melody[melody["onset"] < grid.step_count], times)
    strikes: dict[int, list[_Key]] = defaultdict(list, {key.onset: [] for key in tune})
    for onset, offset, pitch, velocity in nt.excerpt(nt.snap(notes), 0, grid.step_count).tolist():
        strikes[int(onset)].append(_Key(int(onset), int(offset), pitch, velocity))
    right, left, coming = _Hand(), _Hand(), 0
    for step in sorted(strikes):
        while coming < len(tune) and tune[coming].onset <= step:
            coming += 1
        top = tune[coming - 1] if coming and tune[coming - 1].offset > step else None
        ahead = tune[coming] if coming < len(tune) else None
        keys = _under(strikes[step], top)
        upper = [top] if top and top.onset == step else []
        for hand in (right, left) if upper else ():
            hand.release_from(upper[0].pitch, step)
        rest = []
        for key in reversed(keys):
            pitches = [key.pitch, *(k.pitch for k in upper)]
            if (
                key.pitch >= RIGHT_LOWEST
                and len(upper) < MAX_STRIKE
                and (top is None or top.pitch - key.pitch <= SPAN)
                and right.reaches(pitches, times[step])
                and (ahead is None or _in_time([*pitches, ahead.pitch], times[ahead.onset] - times[step]))
            ):
                upper.append(key)
            else:
                rest.append(key)
        right.strike(upper, step, times[step])
        ceiling = min([LEFT_HIGHEST, *(key.pitch - 1 for key in right.held if key.offset > step)])
        left.strike(_left_chord(rest[::-1], left, ceiling, times[step]), step, times[step])
    return right.notes(), left.notes()


def _spread(pitches: list[int]) -> int:
    return max(pitches) - min(pitches)


def _in_time(pitches: list[int], seconds: float) -> bool:
    return _spread(pitches) <= SPAN + KEYS_PER_SECOND * seconds


def _reachable(melody: Notes, times: list[float]) -> list[_Key]:
    """The tune, with any leap that is too fast made smaller by octaves."""
    tune: list[_Key] = []
    for onset, offset, pitch, velocity in melody.tolist():
        while tune and not _in_time([tune[-1].pitch, pitch], times[int(onset)] - times[tune[-1].onset]):
            pitch += 12 if pitch < tune[-1].pitch else -12
        tune.append(_Key(int(onset), min(int(offset), len(times) - 1), pitch, velocity))
    return tune


def _under(keys: list[_Key], top: _Key | None) -> list[_Key]:
    """Distinct keys from low to high, below the tune and not grating against it. The tune takes its own velocity."""
    placed: dict[int, _Key] = {}
    for key in keys:
        if top and key.pitch == top.pitch:
            top.velocity = key.velocity if key.onset == top.onset else top.velocity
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
                len(chord) < MAX_STRIKE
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
