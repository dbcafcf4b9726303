"""What the listener knows of a song."""

from dataclasses import dataclass

from pianofi.arrays import Array
from pianofi.score.grid import Grid
from pianofi.score.harmony import Key
from pianofi.score.notes import Notes

SILENT_DB = -42.0  # below the song's loud parts


@dataclass(frozen=True)
class Analysis:
    """Everything lies on `grid`: notes are timed in its steps, and arrays have a row per step or per beat."""

    grid: Grid
    key: Key
    tuning_cents: float
    melody: Notes
    bass: Notes
    chords: Array  # (beats,) as numbered in pianofi.score.harmony
    basses: Array  # (beats,) the pitch class under each chord
    onset: Array  # (steps, keys) probability that a note starts on the step
    frame: Array  # (steps, keys) probability that a note sounds during it
    velocity: Array  # (steps, keys) from 0 to 1, for a note that starts there
    features: Array  # (steps, keys, channels) what the listener's transcriber reads at the start of the step
    loudness_db: Array  # (steps,) relative to the song's loud parts
    genre: str | None = None  # where the classifier is confident
    dictated: Array | None = None  # given a lead sheet, the beats on which its chord is not the heard one
    sheet_semitones: int = 0  # by which that sheet is written above the recording

    @property
    def audible(self) -> Array:
        """The steps in which the song plays."""
        return self.loudness_db > SILENT_DB
