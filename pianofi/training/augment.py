"""Seeded transforms of a piece. Offline variants and on-the-fly augmentation draw on the same ones."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.random import Generator

from pianofi.arrays import Array, runs
from pianofi.score import notes as nt
from pianofi.score.harmony import NO_CHORD, QUALITIES, chord_of
from pianofi.score.notes import Notes
from pianofi.training.piece import Piece

Transform: TypeAlias = Callable[[Piece, Generator], Piece]

SEMITONES = (-6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6)
TEMPO_FACTORS, TEMPO_RANGE = (0.85, 0.9, 0.95, 1.05, 1.1), (32, 224)
WINDOW_BARS, WINDOW_STRIDE = range(4, 17), 4
VELOCITY_SCALES, VELOCITY_GAMMAS, VELOCITY_SIGMA = (0.7, 0.85, 1.15, 1.3), (0.5, 2.0), 8
SUBSTITUTION_PROBABILITY = 0.4
TIMING_SIGMA = 0.1  # steps
# Related chords by quality, as (semitones from the root, quality).
SUBSTITUTES = {
    "maj": ((0, "maj7"), (9, "min")),
    "min": ((0, "min7"), (3, "maj")),
    "7": ((0, "maj"), (4, "dim")),
    "maj7": ((0, "maj"), (9, "min7")),
    "min7": ((0, "min"), (3, "maj")),
    "sus2": ((7, "sus4"),),
    "sus4": ((5, "sus2"),),
    "dim": ((0, "hdim7"), (0, "dim7")),
    "hdim7": ((0, "dim"), (3, "min")),
    "dim7": ((0, "dim"), (3, "dim7")),
    "aug": ((4, "aug"),),
}


def transpose(piece: Piece, rng: Generator) -> Piece:
    return piece.transposed(int(rng.choice(SEMITONES)))


def tempo(piece: Piece, rng: Generator) -> Piece:
    new_tempo = np.clip(piece.grid.tempo_bpm * rng.choice(TEMPO_FACTORS), *TEMPO_RANGE)
    return replace(piece, grid=replace(piece.grid, edges=piece.grid.edges * piece.grid.tempo_bpm / new_tempo))


def subsequence(piece: Piece, rng: Generator) -> Piece:
    edges = piece.grid.bar_edges
    bars = min(int(rng.choice(WINDOW_BARS)), len(edges) - 1)
    first = rng.choice(range(0, len(edges) - bars, WINDOW_STRIDE))
    return piece.excerpt(edges[first], edges[first + bars])


def velocity_scale(piece: Piece, rng: Generator) -> Piece:
    scale = rng.choice(VELOCITY_SCALES)
    return _with_velocities(piece, lambda velocity: velocity * scale)


def velocity_gamma(piece: Piece, rng: Generator) -> Piece:
    gamma = rng.choice(VELOCITY_GAMMAS)
    return _with_velocities(piece, lambda velocity: 127 * (velocity / 127) ** gamma)


def velocity_jitter(piece: Piece, rng: Generator) -> Piece:
    return _with_velocities(piece, lambda velocity: rng.normal(velocity, VELOCITY_SIGMA))


def timing_jitter(piece: Piece, rng: Generator) -> Piece:
    def moved(notes: Notes) -> Notes:
        late = rng.normal(0, TIMING_SIGMA, len(notes))
        return nt.make_notes((notes["onset"] + late).clip(0), notes["offset"] + late, notes["pitch"], notes["velocity"])

    return replace(piece, melody=moved(piece.melody), accompaniment=moved(piece.accompaniment))


def chord_substitution(piece: Piece, rng: Generator) -> Piece:
    """Changes the lead sheet only, so that the performer learns to play through a chord that was misheard."""
    chords, qualities = piece.chords.copy(), list(QUALITIES)
    for start, end in zip(*runs(piece.chords), strict=True):
        if chords[start] != NO_CHORD and rng.random() < SUBSTITUTION_PROBABILITY:
            options = SUBSTITUTES[qualities[chords[start] // 12]]
            interval, quality = options[rng.integers(len(options))]
            chords[start:end] = chord_of(chords[start] + interval, quality)
    return replace(piece, chords=chords)


OFFLINE: dict[str, Sequence[Transform]] = {
    "transpose": [transpose],
    "tempo": [tempo],
    "subsequence": [subsequence],
    "velocity-scale": [velocity_scale],
    "velocity-gamma": [velocity_gamma],
    "velocity-jitter": [velocity_jitter],
    "chords": [chord_substitution],
    "transpose-tempo": [transpose, tempo],
    "transpose-velocity": [transpose, velocity_scale],
    "chords-gamma": [chord_substitution, velocity_gamma],
}
ON_THE_FLY = ((velocity_jitter, 0.15), (timing_jitter, 0.15), (transpose, 0.8))  # with their probabilities


def offline_variant(piece: Piece, strategy: str, rng: Generator) -> Piece:
    for transform in OFFLINE[strategy]:
        piece = transform(piece, rng)
    return piece


def on_the_fly(piece: Piece, rng: Generator) -> Piece:
    for transform, probability in ON_THE_FLY:
        if rng.random() < probability:
            piece = transform(piece, rng)
    return piece


def _with_velocities(piece: Piece, change: Callable[[Array], Array]) -> Piece:
    melody, accompaniment = piece.melody.copy(), piece.accompaniment.copy()
    for notes in (melody, accompaniment):
        notes["velocity"] = np.rint(change(notes["velocity"])).clip(1, 127)
    return replace(piece, melody=melody, accompaniment=accompaniment)
