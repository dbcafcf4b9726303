"""Finding the passages that a song plays again."""

import numpy as np

from pianofi.arrays import Array, runs
from pianofi.listener.analysis import Analysis
from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT

PHRASE_BARS = 4  # the shortest repeat, and the least distance of one
ALIKE = 0.82  # mean correlation of the pitch classes of two phrases, half a beat at a time
SAME_LEVEL_DB = 2.5  # a passage that comes back louder is arranged anew


def earlier_bars(heard: Analysis) -> Array:
    """For each bar, the earlier one that it repeats with the same chords and at the same level, or itself."""
    grid = heard.grid
    starts, lengths = grid.bar_edges[:-1], np.diff(grid.bar_edges)
    beats = (starts[:, None] + np.arange(grid.metre)).clip(max=grid.beat_count - 1)
    chroma = nt.strongest_by_pitch_class(heard.frame).reshape(grid.beat_count, 2, -1, 12).mean(2)
    bars = (chroma - chroma.mean(-1, keepdims=True))[beats].reshape(len(beats), -1)
    bars *= (lengths == grid.metre)[:, None] / (np.linalg.norm(bars, axis=1, keepdims=True) + 0.1)
    levels = heard.loudness_db.clip(-40).reshape(-1, STEPS_PER_BEAT)[beats].mean((1, 2))
    roots, likeness = (heard.chords % 12 + 12 * heard.basses)[beats], bars @ bars.T
    phrases = []
    for lag in range(PHRASE_BARS, len(bars) - PHRASE_BARS + 1):
        alike = np.convolve(np.diagonal(likeness, lag), np.ones(PHRASE_BARS) / PHRASE_BARS, "valid") > ALIKE
        phrases += [
            (end - start + PHRASE_BARS - 1, lag, lag + start)
            for start, end in zip(*runs(alike), strict=True)
            if alike[start]
        ]
    sources = np.arange(len(bars))
    for length, lag, first in sorted(phrases):  # the longest is written last
        later = np.arange(first, first + length)
        same = (roots[later] == roots[later - lag]).all(1) & (
            np.abs(levels[later] - levels[later - lag]) < SAME_LEVEL_DB
        )
        same &= (lengths[later] == grid.metre) & (lengths[later - lag] == grid.metre)
        sources[later[same]] = later[same] - lag
    for bar, source in enumerate(sources):
        sources[bar] = sources[source]
    return sources
