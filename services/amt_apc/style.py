"""AMT-APC's style vector: three 8-bin histograms of a cover's velocities, pitches and onset rates."""

import numpy as np

from pianofi.arrays import Array
from pianofi.score.notes import Notes

STYLE_SIZE = 24
BIN_EDGES = np.linspace(-2, 2, 7)  # standard deviations; the outer bins are open
# Mean and standard deviation of each quantity in the published system's corpus.
VELOCITY, PITCH, ONSET_RATE = (80.4831, 15.2234), (61.1960, 14.9660), (0.121620, 0.050815)
BLOCK_FRAMES, FRAMES_PER_SECOND = 512, 62  # the onset rate is onsets per frame, once per block

# The published system's three levels, in thousandths.
PRESETS = {
    "calm": (
        (22, 48, 118, 297, 337, 140, 34, 5),
        (6, 79, 192, 215, 233, 226, 44, 5),
        (28, 38, 255, 527, 135, 16, 1, 0),
    ),
    "balanced": (
        (22, 48, 118, 297, 337, 140, 34, 5),
        (14, 106, 188, 178, 218, 225, 61, 10),
        (20, 20, 86, 359, 387, 114, 13, 2),
    ),
    "full": (
        (9, 23, 60, 169, 324, 276, 117, 21),
        (21, 115, 183, 159, 205, 234, 70, 13),
        (14, 20, 30, 136, 364, 337, 86, 13),
    ),
}


def style_of_notes(notes: Notes) -> Array:
    """The style of at least one note, timed in seconds."""
    frames = (notes["onset"] - notes["onset"][0]) * FRAMES_PER_SECOND
    length = max(frames[-1], FRAMES_PER_SECOND)
    blocks = max(round(length / BLOCK_FRAMES), 1)  # stretched a little, so that no part block reads as sparse
    rates = np.histogram(frames, blocks, (0, length))[0] / (length / blocks)
    histograms = [
        np.bincount(np.digitize((values - mean) / deviation, BIN_EDGES), minlength=8) / len(values)
        for values, (mean, deviation) in ((notes["velocity"], VELOCITY), (notes["pitch"], PITCH), (rates, ONSET_RATE))
    ]
    return np.concatenate(histograms).astype(np.float32)


def preset(name: str) -> Array:
    return np.ravel(PRESETS[name]).astype(np.float32) / 1000
