"""From an expert's notes to a candidate."""

import numpy as np

from pianofi.experts import Expert, Song
from pianofi.options import Options
from pianofi.result import Candidate
from pianofi.score import notes as nt
from pianofi.score.expression import pedalling, shape_dynamics
from pianofi.score.hands import two_hands
from pianofi.score.notes import Notes
from pianofi.score.performance import Performance

NO_NOTES = "no notes can be heard in it"


def propose(expert: Expert, song: Song, options: Options) -> Candidate:
    """An expert's finished cover. Whatever goes wrong in one expert only fails its candidate."""
    try:
        notes = expert.arrange(song, options)
        performance = finish(notes, song)
    except Exception as error:
        return Candidate(failure=f"{type(error).__name__}: {error}")
    return Candidate(performance) if len(notes) and len(performance.notes) else Candidate(failure=NO_NOTES)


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
