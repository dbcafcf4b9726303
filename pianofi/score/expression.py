"""Dynamics that follow the song, and pedalling that follows its harmony."""

import itertools

import numpy as np

from pianofi.arrays import Array, moving_average
from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT, Grid
from pianofi.score.notes import Notes

VELOCITY_PER_DB = 1.5
QUIETEST_DB, LOUDEST_DB = -14, 5  # around the song's usual level
MELODY_LEAD = 12  # velocity by which the tune stands out from the mean of the notes around it
SOFTEST, HARDEST = 24, 120
LONGEST_PEDAL = 1.6  # seconds, past which a bar is pedalled in halves
PEDAL_DELAY = 0.5  # steps after a change at which the pedal goes down again, once the old keys are up


def shape_dynamics(right: Notes, left: Notes, melody: Notes, loudness_db: Array, audible: Array) -> tuple[Notes, Notes]:
    """Add the song's swells to the expert's velocities, and keep the tune above whatever is played under it."""
    level = 10 * np.log10(moving_average(10 ** (loudness_db / 10), 2 * STEPS_PER_BEAT))
    swell = VELOCITY_PER_DB * (level - np.median(level[audible])).clip(QUIETEST_DB, LOUDEST_DB)
    notes = np.concatenate([right, left])
    steps = notes["onset"].astype(int)
    is_tune = np.zeros(len(notes), bool)
    is_tune[: len(right)] = np.isin(right["onset"], melody["onset"]) & (np.diff(right["onset"], append=np.inf) > 0)
    velocity = notes["velocity"] + swell[steps]
    total, count = (
        moving_average(np.bincount(steps, weights, len(level)), 4 * STEPS_PER_BEAT) for weights in (velocity, None)
    )
    usual = (total / np.maximum(count, 1e-9))[steps]
    lead = usual + MELODY_LEAD
    velocity = np.where(is_tune, np.maximum(lead + (velocity - lead) / 3, lead - 3), np.minimum(velocity - 4, lead - 8))
    notes["velocity"] = np.rint(velocity).clip(SOFTEST + 4 * is_tune, HARDEST + 4 * is_tune)
    return notes[: len(right)], notes[len(right) :]


def pedalling(notes: Notes, harmony: Array, grid: Grid) -> Array:
    """Rows of (down, up) in steps. The pedal is changed with the harmony, given per beat, and at every bar line."""
    changes = np.union1d(grid.bar_edges, np.flatnonzero(np.diff(harmony)) + 1)
    slow = (np.diff(grid.edges[changes]) > LONGEST_PEDAL) & (np.diff(changes) >= 4)
    changes = np.union1d(changes, changes[:-1][slow] + 2) * STEPS_PER_BEAT
    held = nt.contour(notes, grid.step_count) > 0
    spans = [(start + PEDAL_DELAY, end) for start, end in itertools.pairwise(changes) if held[start:end].any()]
    return np.array(spans, float).reshape(-1, 2)
