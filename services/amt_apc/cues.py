"""What the arranger is told about each step and key, beside the listener's features."""

import numpy as np

from pianofi.arrays import Array
from pianofi.listener.analysis import Analysis
from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT
from pianofi.score.harmony import CHORD_TONES, NO_CHORD
from pianofi.score.notes import LOWEST_KEY, Notes

CUES = 22
PITCHES = np.arange(28, 94)  # the keys that the hands are given; the rest would only cost time
COMPASS = slice(PITCHES[0] - LOWEST_KEY, PITCHES[-1] - LOWEST_KEY + 1)
CLASSES = PITCHES % 12


def arranger_inputs(heard: Analysis, tune: Notes) -> dict[str, Array]:
    """The network's inputs in its order, each with a row per step."""
    steps = heard.grid.step_count
    chords, basses = (np.repeat(per_beat, STEPS_PER_BEAT)[:, None] for per_beat in (heard.chords, heard.basses))
    degree = np.where(chords == NO_CHORD, -1, (CLASSES - chords) % 12)
    top, bass = (nt.contour(line, steps)[:, None] for line in (tune, heard.bass))
    struck, held = (roll[:, COMPASS] > 0 for roll in nt.piano_roll(tune, steps))
    onset, frame = heard.onset[:, COMPASS], heard.frame[:, COMPASS]
    in_chord = CHORD_TONES[chords, CLASSES]
    cues = (
        onset,
        frame,
        in_any_octave(onset),
        in_any_octave(frame),
        heard.onset.sum(1, keepdims=True) / 4,
        heard.onset[:, :30].max(1, keepdims=True),
        struck,
        held,
        struck.any(1, keepdims=True),
        (top > 0) & (top < PITCHES),
        (top > PITCHES) & (top - PITCHES <= 12),
        (top > 0) & (top % 12 == CLASSES),
        (bass > 0) & (bass % 12 == CLASSES),
        in_chord,
        degree == 0,
        degree == 7,
        in_chord & (basses == CLASSES),
        np.diff(chords * 12 + basses, axis=0, prepend=-1) != 0,
        heard.key.scale[CLASSES],
        (heard.loudness_db[:, None] / 20).clip(-2.5),
        np.log2(heard.grid.tempo_bpm / 110),
        heard.grid.metre == 3,
    )
    stacked = np.empty((CUES, steps, len(PITCHES)), np.float32)
    for plane, cue in zip(stacked, cues, strict=True):
        plane[:] = cue
    return {
        "features": heard.features[:, COMPASS],
        "cues": stacked.transpose(1, 2, 0),
        "positions": heard.grid.step_positions,
    }


def in_any_octave(roll: Array) -> Array:
    return nt.strongest_by_pitch_class(roll, PITCHES[0])[:, CLASSES]
