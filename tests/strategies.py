"""Seeded random music for property tests."""

import numpy as np
from hypothesis import strategies as st

from pianofi.score import notes as nt
from pianofi.score.grid import STRAIGHT, TRIPLET, Grid

rngs = st.integers(0, 2**32).map(np.random.default_rng)


def random_grid(rng, beats=None):
    beats = beats or int(rng.integers(3, 30))
    lengths = 60 / rng.uniform(55, 215) * rng.uniform(0.95, 1.05, beats)
    edges = rng.choice([0, rng.uniform(0, lengths[0])]) + np.append(0, np.cumsum(lengths))
    return Grid(edges, (np.arange(beats) + rng.integers(4)) % rng.choice([3, 4]), rng.choice([STRAIGHT, TRIPLET]))


def random_notes(rng, grid, per_step, low=21, high=108):
    onset = rng.integers(grid.step_count, size=int(per_step * grid.step_count))
    length, pitch = rng.choice([1, 2, 3, 4, 6, 8], len(onset)), rng.integers(low, high + 1, len(onset))
    return nt.unique(
        nt.make_notes(onset, np.minimum(onset + length, grid.step_count), pitch, rng.integers(20, 120, len(onset)))
    )


def random_tune(rng, grid):
    return nt.monophonic(random_notes(rng, grid, rng.uniform(0, 0.7), 60, 93))
