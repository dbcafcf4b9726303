"""The array type and the few array idioms that several modules use."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def runs(values: Array) -> tuple[Array, Array]:
    """Start and end (exclusive) of each stretch of equal neighbours."""
    edges = np.flatnonzero(np.diff(values, prepend=np.nan, append=np.nan) != 0)
    return edges[:-1], edges[1:]


def moving_average(values: Array, width: int) -> Array:
    """Centred mean over `width` rows; near the ends, over the rows that exist."""
    sums = np.cumsum(np.concatenate([np.zeros_like(values[:1]), values]), axis=0, dtype=np.float64)
    first = np.arange(len(values)) - width // 2
    low, high = first.clip(0), (first + width).clip(max=len(values))
    return np.asarray(((sums[high] - sums[low]).T / (high - low)).T)


def span_means(values: Array, edges: Array) -> Array:
    """Mean of the rows between each pair of neighbouring edges. An empty span takes its nearest row."""
    edges = np.rint(edges).astype(int).clip(0, len(values))
    rows = values[: max(edges[-1], edges[-2] + 1)]
    sums = np.add.reduceat(rows, edges[:-1].clip(max=len(rows) - 1), axis=0, dtype=np.float32)
    return np.asarray((sums.T / np.diff(edges).clip(1).astype(np.float32)).T)


def best_path(scores: Array, change_cost: float | Array) -> Array:
    """Viterbi over (times, states) scores where any change of state has one cost, which may vary with time."""
    costs = np.broadcast_to(change_cost, len(scores))
    totals = np.empty(scores.shape)
    totals[0] = scores[0]
    for time in range(1, len(scores)):
        totals[time] = np.maximum(totals[time - 1], totals[time - 1].max() - costs[time]) + scores[time]
    path: Array = totals.argmax(1)
    for time in range(len(scores) - 1, 0, -1):
        if totals[time - 1, path[time]] >= totals[time - 1, path[time - 1]] - costs[time]:
            path[time - 1] = path[time]
    return path


def unit_rows(values: Array) -> Array:
    """Rows with a mean of 0 and a length of 1, or less where there is next to nothing."""
    centred = values - values.mean(1, keepdims=True)
    return np.asarray(centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 0.05))


def cross_correlation(fixed: Array, moved: Array) -> Array:
    """Of two (times, 12) chromagrams, by the delay of `moved` (negative ones last) and the semitones it is raised."""
    shape = (len(fixed) + len(moved), 12)
    return np.fft.irfft2(np.fft.rfft2(fixed, shape) * np.fft.rfft2(moved, shape).conj(), shape)
