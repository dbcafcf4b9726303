"""Moving a sung or played tune to where a pianist's right hand would play it."""

import numpy as np

from pianofi.arrays import best_path
from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT
from pianofi.score.notes import Notes

CENTRE = 75  # MIDI pitch around which the tune should lie
LOWEST, HIGHEST = 60, 93
OCTAVES = np.arange(-3, 5) * 12
MID_PHRASE_COST, PHRASE_COST = 12.0, 4.0  # of changing the octave
HELD_STEPS = 2 * STEPS_PER_BEAT  # a rest up to this long is played as legato


def for_right_hand(melody: Notes, centre: int = CENTRE) -> Notes:
    """A line in steps, freed of octave slips, moved by whole phrases into the treble, and played legato."""
    if not len(melody):
        return melody
    line = _without_slips(melody)
    pitches = line["pitch"][:, None] + OCTAVES
    misfit = ((np.abs(pitches - centre) - 4).clip(0) / 9) ** 2 + 20 * ((pitches < LOWEST) | (pitches > HIGHEST))
    rests = np.append(line["onset"][1:] - line["offset"][:-1], np.inf)
    path = best_path(-misfit, np.where(np.roll(rests, 1) >= 2, PHRASE_COST, MID_PHRASE_COST))
    offset = line["offset"] + np.where(rests <= HELD_STEPS, rests, 2)
    return nt.make_notes(line["onset"], offset, line["pitch"] + OCTAVES[path], line["velocity"])


def _without_slips(melody: Notes) -> Notes:
    """A note that lies most of an octave from those around it is brought back to them."""
    pitch = melody["pitch"]
    around = np.median(np.lib.stride_tricks.sliding_window_view(np.pad(pitch, 3, mode="symmetric"), 7), axis=1)
    away = pitch - around
    return nt.transpose(melody, np.where(np.abs(away) > 9, -12 * np.rint(away / 12), 0).astype(int))
