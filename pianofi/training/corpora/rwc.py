"""RWC's multi-track MIDI pieces, which are band arrangements already."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mir_eval
import numpy as np
import symusic

from pianofi.arrays import Array
from pianofi.score import notes as nt
from pianofi.score.grid import Grid
from pianofi.score.harmony import NO_CHORD, nearest_chord
from pianofi.score.midi import track_notes
from pianofi.training.band.parts import BASS_PROGRAMS, Band, Part, Role

FIRST_EFFECT_PROGRAM = 112  # from here on, General MIDI's sounds have no reliable pitch
VOLUME = 7  # MIDI controller


def read_rwc(folder: Path) -> Iterator[Band]:
    for path in sorted(folder.rglob("RWC_*.mid")):
        root, relative = path.parents[2], Path(path.parent.name, path.stem + ".csv")
        beats = np.genfromtxt(root / "beats" / relative, delimiter=";", skip_header=1, filling_values=1)
        grid = Grid(beats[:, 0], beats[:-1, 1].astype(int) - 1)
        tracks = [track for track in symusic.Score(path, ttype="second").tracks if len(track.notes)]
        tunes = [track for track in tracks if track.name.lower().startswith(("melo", "vocal")) and not track.is_drum]
        tune = max(tunes, key=lambda track: len(track.notes), default=None)
        parts = [_part(t, t is tune) for t in tracks if t.is_drum or t.program < FIRST_EFFECT_PROGRAM]
        chords = root / "chords" / relative
        yield Band(f"rwc/{path.stem}", grid, parts, _read_chords(chords, grid) if chords.exists() else None)


def _part(track: Any, is_tune: bool) -> Part:
    notes = track_notes(track)
    role: Role = "drums" if track.is_drum else "bass" if track.program in BASS_PROGRAMS else "chords"
    if is_tune:
        return Part("lead", track.program, nt.monophonic(notes), 0)
    volume = np.median([control.value for control in track.controls if control.number == VOLUME] or [100])
    level = 30 * np.log10(max(volume * notes["velocity"].mean(), 1) / 100**2)
    return Part(role, track.program, notes, float(np.clip(level, -12, 2)) + (0 if role == "chords" else 5))


def _read_chords(path: Path, grid: Grid) -> Array:
    chords = np.full(grid.beat_count, NO_CHORD)
    middles = (grid.edges[:-1] + grid.edges[1:]) / 2
    for line in path.read_text().splitlines()[1:]:
        start, end, label = line.split(";")
        root, tones, _ = mir_eval.chord.encode(label)
        if root >= 0:
            span = slice(*np.searchsorted(middles, [float(start), float(end)]))
            chords[span] = nearest_chord(root + np.flatnonzero(tones), root)
    return chords
