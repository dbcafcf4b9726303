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
    steps = len(sounding)
    starts = sounding & (struck | ~np.pad(sounding, ((1, 0), (0, 0)))[:-1])
    key, step = np.nonzero(starts.T)
    stops = np.flatnonzero(np.pad(starts | ~sounding, ((0, 1), (0, 0)), constant_values=True).T)
    ends = stops[np.searchsorted(stops, key * (steps + 1) + step, side="right")] % (steps + 1)
    return nt.make_notes(step, ends, LOWEST_KEY + key)
