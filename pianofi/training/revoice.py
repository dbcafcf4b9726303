"""Revoicing a corpus arrangement as one of many pianists might play it.

POP909 is narrower than pianists play and Pop1k7 thinner. Drawing width, weight and touch at random also gives
the experts' style controls something to learn from.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT
from pianofi.score.harmony import CHORD_TONES
from pianofi.score.notes import LOWEST_KEY, Notes
from pianofi.score.register import for_right_hand
from pianofi.training.piece import Piece

BASS_CEILING = 55


def revoice(piece: Piece, rng: Generator, touch: float | None = None) -> Piece:
    """The piece in whole steps, with the tune in the treble and the rest under it, around the velocity `touch`."""
    tune, rest = _in_steps(piece)
    fullness = rng.uniform(-0.7, 1)  # below 0 thins the arrangement, above 0 thickens it
    rest = _deepened(rest, rng.random(), fullness, rng)
    rest = _thinned(rest, -fullness, rng) if fullness < 0 else nt.merge(rest, _under_tune(tune, piece, fullness, rng))
    rest = nt.unique(nt.folded_under(rest, tune))
    if touch is None:
        touch = piece.accompaniment["velocity"].mean() if len(piece.accompaniment) else 70
    return replace(piece, melody=_touched(tune, touch + 12), accompaniment=_touched(rest, touch - 4))


def as_played(piece: Piece) -> Piece:
    """The piece in whole steps, with the tune in the treble and the rest under it, and otherwise unchanged."""
    tune, rest = _in_steps(piece)
    return replace(piece, melody=tune, accompaniment=nt.unique(nt.folded_under(rest, tune)))


def _in_steps(piece: Piece) -> tuple[Notes, Notes]:
    length = piece.grid.step_count
    tune, rest = (nt.excerpt(nt.snap(part), 0, length) for part in (piece.melody, piece.accompaniment))
    return nt.excerpt(for_right_hand(nt.monophonic(tune)), 0, length), rest


def conformed(notes: Notes, source: Notes) -> Notes:
    """Each note moved to the nearest pitch class that the source is sounding, if any. Times are whole steps."""
    steps = notes["onset"].astype(int)
    step, key = np.nonzero(nt.piano_roll(source, steps.max(initial=0) + 1)[1])
    sounding = np.zeros((steps.max(initial=0) + 1, 12), bool)
    sounding[step, (LOWEST_KEY + key) % 12] = True
    return nt.onto_pitch_classes(notes, sounding[steps])


def _deepened(notes: Notes, depth: float, fullness: float, rng: Generator) -> Notes:
    """Bass notes, the lowest within a beat either way, moved or doubled an octave down."""
    if not len(notes):
        return notes
    steps = notes["onset"].astype(int)
    lowest = np.full(steps.max() + 2 * STEPS_PER_BEAT, 127)
    np.minimum.at(lowest, steps + STEPS_PER_BEAT - 1, notes["pitch"])
    nearby = np.lib.stride_tricks.sliding_window_view(lowest, 2 * STEPS_PER_BEAT - 1).min(1)[steps]
    chosen = (notes["pitch"] == nearby) & (notes["pitch"] <= BASS_CEILING) & (notes["pitch"] >= 50 - 11 * depth)
    doubled = rng.random() < 0.5 + fullness / 2
    return nt.merge(notes if doubled else notes[~chosen], nt.transpose(notes[chosen], -12))


def _thinned(notes: Notes, amount: float, rng: Generator) -> Notes:
    """Without the weakest steps, and without some of the notes above the lowest of each strike."""
    every = 4 if amount > 0.55 else 2 if amount > 0.25 else 1
    notes = notes[notes["onset"] % every == 0]
    return np.asarray(notes[(np.diff(notes["onset"], prepend=-1) > 0) | (rng.random(len(notes)) > amount / 2)])


def _under_tune(tune: Notes, piece: Piece, amount: float, rng: Generator) -> Notes:
    """Chord tones and octaves in the right hand, under the tune's stronger and longer notes."""
    weight = (tune["onset"] % STEPS_PER_BEAT == 0) * 1.0 + (tune["offset"] - tune["onset"]).clip(max=6) / 4
    tones = CHORD_TONES[piece.chords[tune["onset"].astype(int) // STEPS_PER_BEAT]]
    parts = [nt.transpose(tune[weight > 2.5 - 2.5 * amount], -12)] if rng.random() < amount else []
    for interval in range(3, 10):
        fits = tones[np.arange(len(tune)), (tune["pitch"] - interval) % 12]
        parts.append(nt.transpose(tune[fits & (weight > 2.4 - 1.8 * amount)], -interval))
    added = nt.merge(*parts)
    added["velocity"] = piece.accompaniment["velocity"].mean() if len(piece.accompaniment) else 64
    return added


def _touched(notes: Notes, velocity: float) -> Notes:
    """Velocities around a new mean, with their accents kept but no wider than a pianist's."""
    if len(notes):
        accents = notes["velocity"] - notes["velocity"].mean()
        notes["velocity"] = (velocity + accents * min(1, 9 / (accents.std() + 1e-6))).clip(20, 124)
    return notes
