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
SHORTEST_PEDAL = 0.7  # seconds
PEDAL_DELAY = 0.5  # steps after a change at which the pedal goes down again, once the old keys are up


def swell_of(loudness_db: Array, audible: Array) -> Array:
    """By step, how many dB the song lies above its usual level."""
    level = 10 * np.log10(moving_average(10 ** (loudness_db / 10), 2 * STEPS_PER_BEAT))
    return np.asarray((level - np.median(level[audible])).clip(QUIETEST_DB, LOUDEST_DB))


def shape_dynamics(right: Notes, left: Notes, melody: Notes, swell_db: Array) -> tuple[Notes, Notes]:
    """Add the song's swells to the expert's velocities, and keep the tune above whatever is played under it."""
    notes = np.concatenate([right, left])
    steps = notes["onset"].astype(int)
    is_tune = np.zeros(len(notes), bool)
    is_tune[: len(right)] = np.isin(right["onset"], melody["onset"]) & (np.diff(right["onset"], append=np.inf) > 0)
    velocity = notes["velocity"] + VELOCITY_PER_DB * swell_db[steps]
    total, count = (
        moving_average(np.bincount(steps, weights, len(swell_db)), 4 * STEPS_PER_BEAT) for weights in (velocity, None)
    )
    usual = (total / np.maximum(count, 1e-9))[steps]
    lead = usual + MELODY_LEAD
    velocity = np.where(is_tune, np.maximum(lead + (velocity - lead) / 3, lead - 3), np.minimum(velocity - 4, lead - 8))
    notes["velocity"] = np.rint(velocity).clip(SOFTEST + 4 * is_tune, HARDEST + 4 * is_tune)
    return notes[: len(right)], notes[len(right) :]


def pedalling(notes: Notes, harmony: Array, grid: Grid) -> Array:
    """Rows of (down, up) in steps.

    The pedal is changed at every bar line and with the harmony, which is given per beat. It is also cleared on a
    beat whose notes would blur into a second with notes that only the pedal is holding.
    """
    _, held = nt.piano_roll(notes, grid.step_count)
    by_beat = (held > 0).reshape(grid.beat_count, STEPS_PER_BEAT, -1).any(1)
    keys = [int.from_bytes(row.tobytes()) for row in np.packbits(by_beat, axis=1)]  # one bit per key
    always = {*grid.bar_edges.tolist(), *(np.flatnonzero(np.diff(harmony)) + 1).tolist()}
    changes: list[int] = []
    ringing = 0
    for beat, down in enumerate(keys):
        blurs = (ringing & ~down) & (down << 1 | down << 2 | down >> 1 | down >> 2)
        if beat in always or (blurs and _is_leisurely(grid, changes[-1], beat, always)):
            changes.append(beat)
            ringing = 0
        ringing |= down
    spans = [span for span in itertools.pairwise([*changes, grid.beat_count]) if any(keys[slice(*span)])]
    return np.asarray(np.reshape(spans, (-1, 2)) * STEPS_PER_BEAT + (PEDAL_DELAY, 0))


def _is_leisurely(grid: Grid, since: int, beat: int, always: set[int]) -> bool:
    """Whether a change on this beat leaves the foot time on both sides."""
    is_last = beat + 1 in always
    return bool(
        min(grid.edges[beat] - grid.edges[since], grid.edges[beat + 1] - grid.edges[beat] if is_last else np.inf)
        >= SHORTEST_PEDAL
    )
