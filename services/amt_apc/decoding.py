"""From the arranger's rolls to notes."""

import itertools

import numpy as np

from pianofi.arrays import Array
from pianofi.listener.analysis import Analysis
from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT
from pianofi.score.notes import Notes
from pianofi.services.amt_apc.cues import COMPASS, PITCHES, in_any_octave

# The share of empty cells that the onset and the frame loss see. It inflates the odds, and decoding takes that out.
ONSET_MASK, FRAME_MASK = 0.07, 0.2
SPREADING = 0.45  # how far a step's notes compete with each other before they compete with other steps'
# How far cells whose pitch class is heard are preferred. The bands that the network learnt from keep to their
# chords, so on its own it trusts the chord over a real band's riffs.
FAITHFULNESS = 2.0
FULLNESS = 1.2  # brings the default style from the published 7.5 notes a second to the 9 that pianists play
LONGEST = 4 * STEPS_PER_BEAT


def decode_notes(logits: Array, tune: Notes, heard: Analysis, emphasis: float = 1.0) -> Notes:
    """Play as many notes in each bar as the network expects there, on the likeliest cells.

    One threshold, as in the published system, would flood confident passages and leave doubtful ones empty.
    `emphasis` scales that count.
    """
    onset = _sigmoid(logits[..., 0] + np.log(ONSET_MASK))
    chosen, in_tune = (roll[:, COMPASS] > 0 for roll in nt.piano_roll(tune, len(onset)))
    onset[in_tune] = 0
    present = in_any_octave(np.maximum(heard.frame, heard.onset)[:, COMPASS])
    merit = onset * (present / (present.max(1, keepdims=True) + 0.1) + 0.1) ** FAITHFULNESS
    merit /= (merit.sum(1, keepdims=True) + 0.05) ** SPREADING
    for start, end in itertools.pairwise(heard.grid.bar_edges * STEPS_PER_BEAT):
        best = np.argsort(-merit[start:end], axis=None, kind="stable")[
            : round(emphasis * FULLNESS * onset[start:end].sum())
        ]
        chosen[start:end].flat[best] = True
    step, key = np.nonzero(chosen)
    sounding = np.pad(logits[..., 1] > 0, ((0, LONGEST), (0, 0)))
    length = 1 + sounding[step[:, None] + np.arange(1, LONGEST), key[:, None]].cumprod(1).sum(1)
    return nt.unique(nt.make_notes(step, step + length, PITCHES[key], 127 * _sigmoid(logits[step, key, 2])))


def _sigmoid(logits: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))
