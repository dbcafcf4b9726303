"""From chord activations to the key, and to a chord and its bass note on every beat."""

import numpy as np

from pianofi.arrays import Array, best_path, runs, span_means
from pianofi.listener.network import FRAME_RATE
from pianofi.listener.structure_network import CHORD_STRIDE
from pianofi.score.grid import Grid
from pianofi.score.harmony import CHORD_TONES, NO_CHORD, QUALITIES, Key

CHANGE_COSTS = (0.8, 3.0, 1.8, 2.8)  # of a new chord on each beat of the bar
OUT_OF_KEY_COST = 0.3  # per chord tone and beat
INVERSION_MARGIN = 1.6  # how much more another chord tone must be heard in the bass than the root
# How well each degree of the scale belongs to a major and to a minor key.
DEGREES = np.array(
    [
        [1.0, 0.0, 0.6, 0.05, 0.75, 0.55, 0.05, 0.9, 0.05, 0.6, 0.15, 0.45],
        [1.0, 0.05, 0.55, 0.75, 0.05, 0.6, 0.05, 0.9, 0.45, 0.12, 0.55, 0.2],
    ]
)
TONIC_CHORD_WEIGHT = 0.35
MINOR_CHORDS = np.repeat([3 in tones for tones in QUALITIES.values()], 12)


def estimate_key(chroma: Array, chord: Array) -> Key:
    """The key whose scale fits the heard pitch classes and whose tonic chord is heard most."""
    weight = chroma.sum(1)[::CHORD_STRIDE]
    shares = (weight @ np.exp(chord[:, :NO_CHORD])) / (weight.sum() + 1e-6)
    profile = chroma.sum(0) - chroma.sum(0).mean()
    profile /= np.linalg.norm(profile) + 1e-6
    templates = DEGREES - DEGREES.mean(1, keepdims=True)
    templates /= np.linalg.norm(templates, axis=1, keepdims=True)

    def fit(key: Key) -> float:
        tonic_chords = shares[key.tonic :: 12][MINOR_CHORDS[::12] == key.minor].sum()
        return float(np.roll(templates[int(key.minor)], key.tonic) @ profile + TONIC_CHORD_WEIGHT * tonic_chords)

    return max((Key(tonic, minor) for minor in (False, True) for tonic in range(12)), key=fit)


def decode_chords(chord: Array, bass_chroma: Array, grid: Grid, key: Key) -> tuple[Array, Array]:
    """Per beat, the chord and the pitch class in its bass."""
    scores = span_means(chord, grid.edges * FRAME_RATE / CHORD_STRIDE)
    scores -= OUT_OF_KEY_COST * (CHORD_TONES & ~key.scale).sum(1)
    chords = best_path(scores, np.take(CHANGE_COSTS, grid.positions, mode="clip"))
    heard, basses = span_means(bass_chroma, grid.edges * FRAME_RATE), chords % 12
    for start, end in zip(*runs(chords), strict=True):
        root = chords[start] % 12
        votes = (heard[start:end].mean(0) + heard[start] / 2 + 0.1) * CHORD_TONES[chords[start]]
        basses[start:end] = votes.argmax() if votes.max() > INVERSION_MARGIN * votes[root] else root
    return chords, basses
