"""Notes as a structured array. Times are seconds, beats or grid steps, as the holder of the array says."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pianofi.arrays import Array

LOWEST_KEY, HIGHEST_KEY = 21, 108
KEYS = HIGHEST_KEY - LOWEST_KEY + 1
NOTE = np.dtype([("onset", "f8"), ("offset", "f8"), ("pitch", "i8"), ("velocity", "i8")])
Notes: TypeAlias = Array  # of dtype NOTE, ordered by onset and then pitch


def make_notes(onset: ArrayLike = (), offset: ArrayLike = (), pitch: ArrayLike = (), velocity: ArrayLike = 80) -> Notes:
    notes = np.empty(np.size(onset), NOTE)
    notes["onset"], notes["offset"], notes["pitch"], notes["velocity"] = onset, offset, pitch, velocity
    return merge(notes)


def from_rows(rows: ArrayLike) -> Notes:
    """Notes from (onset, offset, pitch, velocity) rows."""
    return make_notes(*np.reshape(rows, (-1, 4)).T)


def merge(*parts: Notes) -> Notes:
    notes = np.concatenate([np.empty(0, NOTE), *parts])
    return notes[np.lexsort((notes["pitch"], notes["onset"]))]


def retime(notes: Notes, clock: Callable[[Array], Array]) -> Notes:
    return make_notes(clock(notes["onset"]), clock(notes["offset"]), notes["pitch"], notes["velocity"])


def transpose(notes: Notes, semitones: ArrayLike) -> Notes:
    return make_notes(notes["onset"], notes["offset"], notes["pitch"] + np.asarray(semitones), notes["velocity"])


def on_keyboard(notes: Notes) -> Notes:
    return notes[(notes["pitch"] >= LOWEST_KEY) & (notes["pitch"] <= HIGHEST_KEY)]


def excerpt(notes: Notes, start: float, end: float) -> Notes:
    """The notes that begin in [start, end), cut at `end` and timed from `start`."""
    inside = notes[(notes["onset"] >= start) & (notes["onset"] < end)]
    return retime(inside, lambda time: np.minimum(time, end) - start)


def snap(notes: Notes) -> Notes:
    """Times rounded to whole units. Every note lasts at least one, and no key is struck twice at once."""
    onset = np.rint(notes["onset"])
    return unique(make_notes(onset, np.maximum(np.rint(notes["offset"]), onset + 1), notes["pitch"], notes["velocity"]))


def unique(notes: Notes) -> Notes:
    """One note per key and onset (the first given), each ending by the time that its key is struck again."""
    notes = notes[np.lexsort((notes["onset"], notes["pitch"]))]
    notes = notes[(np.diff(notes["pitch"], prepend=-1) != 0) | (np.diff(notes["onset"], prepend=-np.inf) != 0)]
    again = np.flatnonzero(np.diff(notes["pitch"]) == 0)
    notes["offset"][again] = np.minimum(notes["offset"][again], notes["onset"][again + 1])
    return merge(notes)


def are_among(notes: Notes, others: Notes) -> Array:
    """Which notes have the whole-numbered onset and the pitch of one of the others."""
    return np.isin(notes["onset"] * 128 + notes["pitch"], others["onset"] * 128 + others["pitch"])


def monophonic(notes: Notes) -> Notes:
    """The highest note of each onset, ending by the next onset."""
    line = notes[np.diff(notes["onset"], append=np.inf) > 0]
    line["offset"][:-1] = np.minimum(line["offset"][:-1], line["onset"][1:])
    return line


def contour(line: Notes, length: int) -> Array:
    """The highest sounding pitch at each whole time below `length`, or 0."""
    pitches = np.zeros(length, np.int64)
    for onset, offset, pitch, _ in snap(line).tolist():
        span = pitches[max(int(onset), 0) : max(int(offset), 0)]
        np.maximum(span, pitch, out=span)
    return pitches


def piano_roll(notes: Notes, length: int) -> tuple[Array, Array]:
    """Velocities at whole times as two (length, KEYS) rolls: where a key is struck, and while it is held."""
    struck, held = np.zeros((2, length, KEYS), np.uint8)
    for onset, offset, pitch, velocity in snap(on_keyboard(notes)).tolist():
        if 0 <= onset < length:
            struck[int(onset), pitch - LOWEST_KEY] = velocity
        held[max(int(onset), 0) : max(int(offset), 0), pitch - LOWEST_KEY] = velocity
    return struck, held


def folded_under(notes: Notes, line: Notes) -> Notes:
    """Notes in whole steps, each lowered by octaves until it starts below the line."""
    steps = notes["onset"].astype(int)
    top = contour(line, steps.max(initial=0) + 1)[steps]
    return on_keyboard(transpose(notes, np.where(top > 0, -12 * ((notes["pitch"] - top) // 12 + 1).clip(0), 0)))


def onto_pitch_classes(notes: Notes, allowed: Array) -> Notes:
    """Each note moved to the nearest pitch class that its row of (notes, 12) allows, if that allows any."""
    moves = np.array(sorted(range(-6, 6), key=abs))
    fits = np.take_along_axis(allowed, (notes["pitch"][:, None] + moves) % 12, 1)
    return unique(on_keyboard(transpose(notes, moves[fits.argmax(1)])))


def strongest_by_pitch_class(roll: Array, lowest: int = LOWEST_KEY) -> Array:
    """(times, 12) maxima over the octaves of a roll whose first column is the pitch `lowest`."""
    return np.stack([roll[:, (pitch_class - lowest) % 12 :: 12].max(1) for pitch_class in range(12)], 1)
