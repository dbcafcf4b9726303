"""Voicing each beat as the recording does. Times are whole steps."""

import numpy as np

from pianofi.arrays import Array
from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT
from pianofi.score.harmony import CHORD_TONES
from pianofi.score.lead_sheet import LeadSheet
from pianofi.score.notes import Notes

CHORD_TONE, OTHER_TONE = 0.3, 0.6  # how strong, against the strongest, a pitch class must be to be wanted
TUNE_WEIGHT = 0.35  # of each step of the tune, in accompanying notes
BASS_CEILING, INNER_LOWEST = 52, 48
ROUNDS, MISSING = 2, 0.15


def voiced(notes: Notes, sheet: LeadSheet, chroma: Array) -> Notes:
    """Inner notes that only double others give way to pitch classes that the recording stresses and the beat lacks.

    The rhythm and the bass stay the expert's. `chroma` is the recording's power by (beats, 12).
    """
    notes, rows = notes.copy(), np.arange(len(chroma))
    beats, tones = notes["onset"].astype(int) // STEPS_PER_BEAT, CHORD_TONES[sheet.chords]
    top = nt.contour(sheet.tune, sheet.grid.step_count)
    in_tune = ((top[:, None] % 12 == np.arange(12)) & (top[:, None] > 0)).reshape(-1, STEPS_PER_BEAT, 12).sum(1)
    strength = chroma / (chroma.max(1, keepdims=True) + 1e-9)
    is_wanted = np.where(tones, strength > CHORD_TONE, sheet.key.scale & (strength > OTHER_TONE) & (in_tune == 0))
    is_inner = (np.diff(notes["onset"], prepend=-1) == 0) | (notes["pitch"] >= BASS_CEILING)
    for _ in range(ROUNDS):
        counts = TUNE_WEIGHT * in_tune
        np.add.at(counts, (beats, notes["pitch"] % 12), 1)
        totals = counts.sum(1) + 1e-9
        lack = chroma / (chroma.sum(1, keepdims=True) + 1e-9) - counts / totals[:, None]
        wanted = np.where(is_wanted, lack, -1).argmax(1)
        gain = np.where(is_wanted[rows, wanted], lack[rows, wanted], -np.inf)
        surplus = np.where(is_inner, -lack[beats, notes["pitch"] % 12], -np.inf)
        order = np.lexsort((-surplus, beats))
        spare = order[np.diff(beats[order], prepend=-1) > 0]  # each beat's most expendable note
        spare = spare[(surplus[spare] > 0) & (surplus[spare] + gain[beats[spare]] > 1.2 / totals[beats[spare]])]
        pitch = notes["pitch"][spare] + (wanted[beats[spare]] - notes["pitch"][spare] + 5) % 12 - 5
        notes["pitch"][spare] = pitch + 12 * np.ceil((INNER_LOWEST - pitch) / 12).clip(0)
    is_missing = (gain > MISSING) & (counts[rows, wanted] < 0.5) & tones[rows, wanted] & ~np.isin(rows, beats[spare])
    added = notes[(np.diff(beats, prepend=-1) > 0) & is_missing[beats]]
    added["pitch"] = 55 + (wanted[added["onset"].astype(int) // STEPS_PER_BEAT] - 55) % 12
    return nt.unique(nt.merge(notes, added))
