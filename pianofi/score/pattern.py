"""Giving the accompaniment one figure for a phrase, as a pianist does. Times are whole steps."""

import numpy as np

from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT
from pianofi.score.harmony import CHORD_TONES, NO_CHORD
from pianofi.score.lead_sheet import LeadSheet
from pianofi.score.notes import Notes

PHRASE_BARS = 4
FIGURE_CEILING = 60  # the figure is what lies below this pitch


def patterned(notes: Notes, sheet: LeadSheet) -> Notes:
    """Strikes that no other bar of the phrase has are dropped, and those that all the others have are added.

    An added strike is the nearest bar's, moved with the bass and onto the chord. Changes of chord keep their strike.
    """
    grid = sheet.grid
    edges, length = grid.bar_edges * STEPS_PER_BEAT, grid.metre * STEPS_PER_BEAT
    steps, is_low = notes["onset"].astype(int), notes["pitch"] < FIGURE_CEILING
    struck = np.bincount(steps[is_low], minlength=grid.step_count) > 0
    bars = [start for start in edges[:-1][np.diff(edges) == length] if struck[start : start + length].any()]
    is_odd, models = np.zeros(grid.step_count, bool), np.full(grid.step_count, -1)
    for first in range(0, len(bars) - PHRASE_BARS + 2, PHRASE_BARS):
        places = np.add.outer(bars[first : first + PHRASE_BARS], np.arange(length))
        counts = struck[places].sum(0)
        is_odd[places] = struck[places] & (counts == 1)
        models[places] = np.where(~struck[places] & (counts == len(places) - 1), np.roll(places, 1, 0), -1)
    is_odd[sheet.changes[:-1]] = False
    models[np.repeat(sheet.chords == NO_CHORD, STEPS_PER_BEAT)] = -1
    targets = np.full(grid.step_count, -1)
    targets[models[models >= 0]] = np.flatnonzero(models >= 0)
    added = notes[is_low & (targets[steps] >= 0)]
    origin = added["onset"].astype(int)
    beats = targets[origin] // STEPS_PER_BEAT
    added["pitch"] += (sheet.basses[beats] - sheet.basses[origin // STEPS_PER_BEAT] + 6) % 12 - 6
    for time in ("onset", "offset"):
        added[time] += targets[origin] - origin
    added = nt.onto_pitch_classes(added, CHORD_TONES[sheet.chords[beats]])
    return nt.unique(nt.merge(notes[~(is_low & is_odd[steps])], added))
