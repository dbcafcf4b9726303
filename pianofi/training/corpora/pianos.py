"""Piano arrangements: POP909 with the corrections of POP909-CL, and Pop1k7."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import symusic

from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT, Grid
from pianofi.score.harmony import NO_CHORD, chord_of, nearest_chord, pitch_class
from pianofi.score.midi import track_notes
from pianofi.score.notes import Notes
from pianofi.training.piece import Piece, steady_grid

POP1K7_QUALITIES = {
    "M": "maj", "m": "min", "7": "7", "M7": "maj7", "m7": "min7", "sus2": "sus2", "sus4": "sus4",
    "o": "dim", "/o7": "hdim7", "o7": "dim7", "+": "aug",
}  # fmt: skip
MIDDLE_C = 60


def read_pop909(folder: Path, corrected: Path) -> Iterator[Piece]:
    """Parts and tempo from POP909; bars and chords from POP909-CL. Songs not counted in quarter notes are left out."""
    for path in sorted(corrected.rglob("[0-9][0-9][0-9].mid")):
        labels = symusic.Score(path)
        original = symusic.Score(folder / "POP909" / path.stem / path.name)
        if len(labels.tracks) < 2 or any(signature.denominator != 4 for signature in labels.time_signatures):
            continue
        merged, chord_notes = (track_notes(track, STEPS_PER_BEAT / labels.tpq) for track in labels.tracks[:2])
        parts = {track.name: track_notes(track, STEPS_PER_BEAT / original.tpq) for track in original.tracks}
        shift = _shift_onto(parts["MELODY"], merged)
        if shift is None:
            continue
        beats = int(merged["offset"].max()) // STEPS_PER_BEAT + 1
        chords, basses = np.full(beats, NO_CHORD), np.zeros(beats, int)
        for onset in np.unique(chord_notes["onset"]):
            chord = chord_notes[chord_notes["onset"] == onset]
            span = slice(round(onset / STEPS_PER_BEAT), round(chord["offset"].max() / STEPS_PER_BEAT))
            chords[span], basses[span] = nearest_chord(chord["pitch"], chord["pitch"][0]), chord["pitch"][0] % 12
        tempo = float(np.median([tempo.qpm for tempo in original.tempos]))
        grid = steady_grid(np.arange(beats) % labels.time_signatures[0].numerator, tempo)
        melody = nt.excerpt(parts.pop("MELODY"), -shift, np.inf)
        rest = nt.excerpt(nt.merge(*parts.values()), -shift, np.inf)
        yield Piece(f"pop909/{path.stem}", grid, melody, rest, chords, basses)


def _shift_onto(melody: Notes, merged: Notes) -> float | None:
    """The delay in steps that lays the melody on the corrected score, or None if no single delay does."""
    delays = (merged["onset"] - melody["onset"][:, None])[merged["pitch"] == melody["pitch"][:, None]]
    delays = delays[np.abs(delays) < 16 * STEPS_PER_BEAT]
    if not len(delays):
        return None
    likeliest = Counter(np.rint(delays * 4).tolist()).most_common(1)[0][0] / 4
    agreeing = delays[np.abs(delays - likeliest) < 0.4]
    return float(np.median(agreeing)) if len(agreeing) > 0.85 * len(melody) else None


def read_pop1k7(folder: Path) -> Iterator[Piece]:
    """Transcribed covers. They have no melody track, so the melody is their top voice."""
    for path in sorted(folder.rglob("*.mid")):
        score = symusic.Score(path)
        notes = track_notes(score.tracks[0], STEPS_PER_BEAT / score.tpq)
        beats = int(notes["offset"].max()) // STEPS_PER_BEAT + 1
        chords, basses = np.full(beats, NO_CHORD), np.zeros(beats, int)
        for marker in score.markers:
            root, quality, bass = marker.text.split("_")
            if quality in POP1K7_QUALITIES:
                chords[marker.time // score.tpq :] = chord_of(pitch_class(root), POP1K7_QUALITIES[quality])
                basses[marker.time // score.tpq :] = pitch_class(bass)
        tempos = score.tempos.numpy()
        current = np.searchsorted(tempos["time"], np.arange(beats) * score.tpq, side="right") - 1
        grid = Grid(np.append(0, np.cumsum(tempos["mspq"][current] / 1e6)), np.arange(beats) % 4)
        on_top = top_voice(notes)
        yield Piece(f"pop1k7/{path.parent.name}-{path.stem}", grid, notes[on_top], notes[~on_top], chords, basses)


def top_voice(notes: Notes) -> np.ndarray:
    """Which notes carry the tune: the highest of their step, from middle C up, unless well under a held one."""
    steps = np.rint(notes["onset"])
    order = np.lexsort((notes["pitch"], steps))
    chosen = np.zeros(len(notes), bool)
    last_pitch, last_end = 0, 0.0
    for index in order[np.diff(steps[order], append=np.inf) > 0]:
        onset, offset, pitch, _ = notes[index].item()
        if pitch >= MIDDLE_C and (pitch > last_pitch - 8 or onset > last_end):
            chosen[index], last_pitch, last_end = True, pitch, min(offset - 1, onset + 2 * STEPS_PER_BEAT)
    return chosen
