"""Real unaccompanied singing with its notes: SSVD and MIR-1K."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pianofi.arrays import Array, best_path, runs

PITCH_HOP = 0.01  # seconds between MIR-1K's pitch labels, which are also this much early
NOTE_CHANGE_COST = 5.0  # semitone-frames that a new note must explain
MIN_NOTE_FRAMES = 6


@dataclass(frozen=True)
class Singing:
    group: str  # the singer where known, else the recording
    audio: Path
    notes: Array  # rows of onset and offset in seconds, and fractional MIDI pitch
    repeats_marked: bool  # whether a repeated pitch is labelled as a new note


def read_ssvd(folder: Path) -> Iterator[Singing]:
    recordings = {path.stem: path for path in folder.rglob("*") if path.suffix in (".opus", ".wav", ".mp3")}
    for path in sorted(folder.rglob("*.txt")):
        if path.stem in recordings:
            yield Singing(f"ssvd/{path.stem}", recordings[path.stem], np.loadtxt(path, ndmin=2), True)


def read_mir1k(folder: Path) -> Iterator[Singing]:
    recordings = {path.stem: path for path in folder.glob("voice/*")}
    for path in sorted(folder.rglob("*.pv")):
        notes = notes_of_pitch_curve(*np.loadtxt(path).T)
        yield Singing(mir1k_group(path), recordings[path.stem], notes + np.array([PITCH_HOP, PITCH_HOP, 0]), False)


def mir1k_group(path: Path) -> str:
    return f"mir-1k/{path.stem.split('_')[0]}"


def notes_of_pitch_curve(seconds: Array, hertz: Array) -> Array:
    """The level stretches that best explain a sung pitch curve, through its vibrato and scoops."""
    rows = []
    for start, end in zip(*runs(hertz > 0), strict=True):
        if hertz[start] <= 0 or end - start < MIN_NOTE_FRAMES:
            continue
        pitch = 69 + 12 * np.log2(hertz[start:end] / 440)
        levels = np.arange(pitch.min(), pitch.max() + 0.25, 0.25)
        path = best_path(-np.abs(pitch[:, None] - levels).clip(max=1.2), NOTE_CHANGE_COST)
        for first, last in zip(*runs(path), strict=True):
            onset = seconds[start + first]
            rows.append((onset, onset + (last - first) * PITCH_HOP, np.median(pitch[first:last])))
    return np.array(rows).reshape(-1, 3)
