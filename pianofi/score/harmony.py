"""Chords and keys."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from pianofi.arrays import Array

QUALITIES = {
    "maj": (0, 4, 7),
    "min": (0, 3, 7),
    "7": (0, 4, 7, 10),
    "maj7": (0, 4, 7, 11),
    "min7": (0, 3, 7, 10),
    "sus2": (0, 2, 7),
    "sus4": (0, 5, 7),
    "dim": (0, 3, 6),
    "hdim7": (0, 3, 6, 10),
    "dim7": (0, 3, 6, 9),
    "aug": (0, 4, 8),
}
NO_CHORD = 12 * len(QUALITIES)  # every other chord is numbered 12 * quality + root
CHORD_TONES = np.array(
    [np.isin((np.arange(12) - root) % 12, tones) for tones in QUALITIES.values() for root in range(12)] + [[False] * 12]
)  # (chords, pitch classes)
FIFTHS = "FCGDAEB"
NATURALS = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}


def pitch_class(name: str) -> int:
    """The pitch class of a name such as `F#` or `Bb`."""
    return (NATURALS[name[0]] + name.count("#") - name[1:].count("b")) % 12


def chord_of(root: int, quality: str) -> int:
    return 12 * list(QUALITIES).index(quality) + root % 12


def nearest_chord(pitches: Iterable[int], bass: int) -> int:
    """The chord that differs least from the pitches, preferring one rooted on the bass."""
    present = np.isin(np.arange(12), [pitch % 12 for pitch in pitches])
    differences = (present != CHORD_TONES[:NO_CHORD]).sum(1) + 0.5 * (np.arange(NO_CHORD) % 12 != bass % 12)
    return int(differences.argmin())


def transpose_chords(chords: Array, semitones: int) -> Array:
    return np.where(chords == NO_CHORD, NO_CHORD, chords // 12 * 12 + (chords % 12 + semitones) % 12)


@dataclass(frozen=True)
class Key:
    tonic: int  # pitch class
    minor: bool
    spelt: int | None = field(default=None, compare=False)  # the key signature, where somebody has chosen one

    @classmethod
    def named(cls, name: str) -> "Key":
        """From a name such as `Eb`, `F#m` or `b flat minor`."""
        pattern = r"([a-g])[ -]?(?:(#|♯|sharp)|(b|♭|flat))?[ -]?(?:(m|min|minor)|maj|major)?"
        if not (match := re.fullmatch(pattern, name.strip().lower())):
            raise ValueError("a key is written like Eb, F#m or B minor")
        letter, sharp, flat, minor = match.groups()
        fifths = FIFTHS.index(letter.upper()) - 1 + 7 * (bool(sharp) - bool(flat))
        return cls.signed(fifths - 3 * bool(minor), bool(minor))

    @classmethod
    def signed(cls, sharps: int, minor: bool) -> "Key":
        return cls((7 * sharps - 3 * minor) % 12, minor, sharps if abs(sharps) <= 7 else None)

    def transposed(self, semitones: int) -> "Key":
        return Key((self.tonic + semitones) % 12, self.minor) if semitones % 12 else self

    @property
    def sharps(self) -> int:
        """The key signature; by default from -6 (six flats) to 5."""
        return (7 * (self.tonic + 3 * self.minor) + 6) % 12 - 6 if self.spelt is None else self.spelt

    @property
    def scale(self) -> Array:
        """Which pitch classes the key signature holds."""
        return np.asarray((7 * np.arange(12) + 1 - self.sharps) % 12 < 7)

    def __str__(self) -> str:
        fifths = self.sharps + 3 * self.minor + 1  # the tonic's place on the line of fifths, from F
        accidental = {-1: "b", 0: "", 1: "#"}[fifths // 7]
        return f"{FIFTHS[fifths % 7]}{accidental} {'minor' if self.minor else 'major'}"
