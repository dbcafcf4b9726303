"""Comparing two piano rolls."""

import numpy as np

from pianofi.arrays import Array, span_means
from pianofi.score import notes as nt
from pianofi.score.notes import KEYS, LOWEST_KEY, Notes

ROLL_RATE = 25  # frames per second
EPSILON = 0.01  # a roll of zeros and ones is read as these probabilities away from them
SEGMENT_FRAMES, MAX_SEGMENTS = 25, 256  # of the self-similarity matrices
_PITCH_CLASSES = (LOWEST_KEY + np.arange(KEYS)[:, None]) % 12 == np.arange(12)


def roll_of(notes: Notes, seconds: float) -> Array:
    """Which keys are held in each frame, for notes timed in seconds."""
    return nt.piano_roll(nt.retime(notes, lambda time: time * ROLL_RATE), int(seconds * ROLL_RATE) + 1)[1] > 0


def bce_loss(roll: Array, reference: Array) -> float:
    wrong = int(np.count_nonzero(roll != reference)) / roll.size
    return float(-wrong * np.log(EPSILON) - (1 - wrong) * np.log(1 - EPSILON))


def frame_f1(roll: Array, reference: Array) -> float:
    return 2 * int((roll & reference).sum()) / max(int(roll.sum() + reference.sum()), 1)


def structural_similarity(roll: Array, reference: Array) -> float:
    """Whether the same passages repeat in both: the correlation of their chroma self-similarity, mapped to [0, 1]."""
    edges = np.linspace(0, len(roll), np.clip(len(roll) // SEGMENT_FRAMES, 3, MAX_SEGMENTS) + 1)
    patterns = []
    for each in (roll, reference):
        chroma = span_means(each, edges) @ _PITCH_CLASSES
        chroma /= np.linalg.norm(chroma, axis=1, keepdims=True) + 1e-9
        similarity = (chroma @ chroma.T)[np.triu_indices(len(chroma), 1)]
        patterns.append((similarity - similarity.mean()) / (similarity.std() + 1e-6))
    return float((1 + np.mean(patterns[0] * patterns[1])) / 2)
