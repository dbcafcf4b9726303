"""Everything that the listener heard, as notes."""

import numpy as np

from pianofi.arrays import Array
from pianofi.listener.analysis import Analysis
from pianofi.score import notes as nt
from pianofi.score.notes import LOWEST_KEY, Notes

THRESHOLD = 0.5


def transcription(heard: Analysis) -> Notes:
    """In grid steps."""
    return notes_of_roll(heard.frame > THRESHOLD, heard.onset > THRESHOLD)


def notes_of_roll(sounding: Array, struck: Array) -> Notes:
    """Notes from (steps, keys) rolls. A sounding key starts a note where it is struck or was silent before."""
    starts = sounding & (struck | ~np.pad(sounding, ((1, 0), (0, 0)))[:-1])
    key, step = np.nonzero(starts.T)
    return nt.make_notes(step, _ends(starts | ~sounding, key, step), LOWEST_KEY + key)


def timed_notes(onset: Array, frame: Array, velocity: Array, rate: float, threshold: float = THRESHOLD) -> Notes:
    """Notes in seconds from (frames, keys) rolls at `rate`.

    A note starts at a peak of `onset`, moved towards its higher neighbour, and lasts while `frame` holds.
    """
    padded = np.pad(onset, ((1, 1), (0, 0)))
    is_peak = (onset >= threshold) & (onset > padded[:-2]) & (onset >= padded[2:])
    key, start = np.nonzero(is_peak.T)
    before, peak, after = (padded[start + side, key] for side in range(3))
    seconds = (start + 0.5 * (after - before) / (peak - np.minimum(before, after))).clip(0) / rate
    ends = _ends(is_peak | (frame < THRESHOLD), key, start) / rate
    return nt.unique(nt.make_notes(seconds, ends, LOWEST_KEY + key, velocity[start, key]))


def _ends(stops: Array, key: Array, start: Array) -> Array:
    """For each note, the first later row in which its key has a stop, or the number of rows."""
    rows = len(stops) + 1
    flat = np.flatnonzero(np.pad(stops, ((0, 1), (0, 0)), constant_values=True).T)
    return np.asarray(flat[np.searchsorted(flat, key * rows + start, side="right")] % rows)
