"""Names for pitches. A name is a place on the line of fifths, where F is -1, C is 0 and F sharp is 6."""

from typing import NamedTuple

import numpy as np

from pianofi.arrays import Array, best_path
from pianofi.score.harmony import CHORD_TONES, FIFTHS, QUALITIES, Key
from pianofi.score.notes import Notes

INTERVAL_FIFTHS = {0: 0, 2: 2, 3: -3, 4: 4, 5: -1, 6: -6, 7: 1, 8: 8, 9: 3, 10: -2, 11: 5}
FLATTEST, SHARPEST = -8, 12  # F flat and B sharp
HOME_BONUS, MODULATION_COST = 0.14, 1.6  # in bars whose every note is out of key


class Name(NamedTuple):
    letter: str
    alter: int

    @classmethod
    def at(cls, fifths: int) -> "Name":
        return cls(FIFTHS[(fifths + 1) % 7], (fifths + 1) // 7)

    def octave(self, pitch: int) -> int:
        return (pitch - self.alter) // 12 - 1


def signature_alter(letter: str, key: Key) -> int:
    return (key.sharps + 6 - FIFTHS.index(letter)) // 7


def root_fifths(chord: int, key: Key) -> int:
    """Out of the key, a major chord is borrowed from the flat side and any other leads from the sharp."""
    is_major = 3 not in list(QUALITIES.values())[chord // 12]
    return _nearest(chord % 12, key, key.sharps - (5 if is_major else 3))


def spell(pitch: int, chord: int, key: Key) -> Name:
    """As the key has it, else as the chord has it, else as the nearer neighbour of the key."""
    if not key.scale[pitch % 12] and CHORD_TONES[chord, pitch % 12]:
        fifths = root_fifths(chord, key) + INTERVAL_FIFTHS[(pitch - chord) % 12]
        if FLATTEST <= fifths <= SHARPEST:
            return Name.at(fifths)
    return Name.at(_nearest(pitch % 12, key, key.sharps - 3 + key.minor))


def _nearest(pitch_class: int, key: Key, flattest: int) -> int:
    """Outside the key, never a double accidental or a white key with one."""
    fifths = flattest + (7 * pitch_class - flattest) % 12
    return fifths if key.sharps - 1 <= fifths <= key.sharps + 5 else fifths + 12 * (fifths < -6) - 12 * (fifths > 10)


def keys_by_bar(notes: Notes, starts: Array, home: Key) -> list[Key]:
    """The key signature changes where the song stays in another key, unless somebody has chosen it."""
    if home.spelt is not None:
        return [home] * len(starts)
    counts = np.zeros((len(starts), 12))
    np.add.at(counts, (starts.searchsorted(notes["onset"], side="right") - 1, notes["pitch"] % 12), 1)
    keys = [home.transposed(semitones) for semitones in range(12)]
    scores = counts / (counts.sum(1, keepdims=True) + 1) @ np.array([key.scale for key in keys]).T
    scores[:, 0] += HOME_BONUS
    scores[0, 0] += MODULATION_COST
    return [keys[index] for index in best_path(scores, MODULATION_COST)]
