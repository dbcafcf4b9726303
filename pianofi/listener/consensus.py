"""Hearing a phrase again makes it clearer: the tune's activations are averaged with those of its repeats."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pianofi.arrays import Array, span_means
from pianofi.listener.network import FRAME_RATE
from pianofi.score import notes as nt
from pianofi.score.grid import Grid
from pianofi.score.notes import KEYS

PHRASE_BEATS, NEAREST_BEATS, FURTHEST_BEATS = 13, 8, 640
REPEATS = 3  # that each beat is averaged with, at most
UNRELATED, THE_SAME = 0.65, 0.8  # likeness of two phrases at which a repeat counts for nothing, and in full
CHUNK = 512  # beats


def with_repeats(probability: Array, onset: Array, grid: Grid) -> tuple[Array, Array]:
    """From and to the line's (frames, keys and rest) probabilities, and its (frames, keys) onsets."""
    beats = np.arange(grid.beat_count + 1)
    position = np.interp(np.arange(len(onset)) / FRAME_RATE, grid.edges, beats)
    beat = position.astype(int).clip(max=grid.beat_count - 1)
    pooled, struck = probability.copy(), onset.copy()
    counts, onset_counts = np.ones((len(onset), 1), np.float32), np.ones_like(onset)
    for others, likeness in zip(*_likest(probability, grid), strict=True):
        weight = ((likeness - UNRELATED) / (THE_SAME - UNRELATED)).clip(0, 1)[beat, None]
        seconds = np.interp(position - beat + others[beat], beats, grid.edges)
        frames = np.rint(seconds * FRAME_RATE).astype(int).clip(max=len(onset) - 1)
        on_key = weight * np.minimum(2 * probability[frames, :KEYS], 1)  # an onset means nothing off the line
        pooled += weight * probability[frames]
        struck += on_key * onset[frames]
        counts += weight
        onset_counts += on_key
    return pooled / counts, struck / onset_counts


def _likest(probability: Array, grid: Grid) -> tuple[Array, Array]:
    """As (REPEATS, beats): the beats around which the tune is most like that around each, and how much."""
    steps = nt.strongest_by_pitch_class(np.sqrt(span_means(probability[:, :KEYS], grid.step_edges * FRAME_RATE)))
    padded = np.pad(steps.reshape(grid.beat_count, -1), ((PHRASE_BEATS // 2,) * 2, (0, 0)))
    phrases = sliding_window_view(padded, PHRASE_BEATS, 0).reshape(grid.beat_count, -1)
    phrases = phrases / np.sqrt(np.square(phrases).sum(1, keepdims=True) + 1)
    others, likeness = [], []
    for start in range(0, len(phrases), CHUNK):
        rows = np.arange(start, min(start + CHUNK, len(phrases)))
        columns = np.arange(max(start - FURTHEST_BEATS, 0), min(rows[-1] + FURTHEST_BEATS, len(phrases)))
        apart = np.abs(rows[:, None] - columns)
        alike = phrases[rows] @ phrases[columns].T * ((apart >= NEAREST_BEATS) & ((apart % 2 == 0) | (grid.metre == 3)))
        best = np.argsort(-alike, axis=1, kind="stable")[:, :REPEATS]
        others.append(columns[best])
        likeness.append(np.take_along_axis(alike, best, 1))
    return np.concatenate(others).T, np.concatenate(likeness).T
