"""Seeded random music for property tests."""

from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

from pianofi.experts import Song
from pianofi.listener.analysis import Analysis
from pianofi.listener.repeats import earlier_bars
from pianofi.metrics.chroma import audio_chroma
from pianofi.score import notes as nt
from pianofi.score.grid import STRAIGHT, TRIPLET, Grid
from pianofi.score.harmony import CHORD_TONES, NO_CHORD, Key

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


def random_song(rng):
    grid = random_grid(rng)
    grid = replace(grid, compound=bool(grid.swing == TRIPLET and rng.random() < 0.5))
    steps, tune = grid.step_count, random_tune(rng, grid)
    chords = np.repeat(rng.integers(NO_CHORD + 1, size=grid.beat_count), rng.integers(1, 5))[: grid.beat_count]
    basses = np.where(rng.random(len(chords)) < 0.9, chords % 12, CHORD_TONES[chords].argmax(1))
    key, rolls = Key(int(rng.integers(12)), bool(rng.integers(2))), rng.random((4, steps, 88))
    samples = rng.normal(size=int(grid.edges[-1] * 16000)).astype("f4")
    heard = Analysis(grid, key, 0, tune, tune[:0], chords, basses, *rolls, rng.uniform(-9, 0, steps))
    return Song(samples, heard, tune, audio_chroma(samples), earlier_bars(heard))
