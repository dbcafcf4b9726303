"""From an expert's notes to a performance."""

import numpy as np

from pianofi.experts import Song
from pianofi.score import notes as nt
from pianofi.score.expression import pedalling, shape_dynamics
from pianofi.score.hands import two_hands
from pianofi.score.notes import Notes
from pianofi.score.performance import Performance


def finish(notes: Notes, song: Song) -> Performance:
    """Put the tune on top, split the notes between two hands, and add dynamics and pedal."""
    heard = song.analysis
    notes = nt.excerpt(nt.snap(nt.on_keyboard(notes)), 0, heard.grid.step_count)
    notes, tune = (part[heard.audible[part["onset"].astype(int)]] for part in (notes, song.tune))
    if len(notes):  # where the expert has not played a note of the tune, it is as loud as its neighbours
        tune["velocity"] = np.interp(tune["onset"], notes["onset"], notes["velocity"])
    right, left = shape_dynamics(*two_hands(notes, tune, heard.grid), tune, heard.loudness_db, heard.audible)
    pedal = pedalling(nt.merge(right, left), heard.chords * 12 + heard.basses, heard.grid)
    return Performance(right, left, pedal, heard.grid, heard.key)
