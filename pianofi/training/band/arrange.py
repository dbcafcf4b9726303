"""Casting a band for a piece: instruments, patterns, levels and human timing, all drawn at random."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from pianofi.arrays import moving_average
from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT, STRAIGHT, TRIPLET, Grid
from pianofi.score.notes import Notes
from pianofi.training.band import players
from pianofi.training.band.parts import BASS_PROGRAMS, DISTORTED_GUITARS, SINGER, Band, Part, Role
from pianofi.training.corpora.grooves import Groove
from pianofi.training.piece import Piece

# General MIDI programs, from 0; repeats make an instrument likelier.
LEADS = (0, 0, 4, 11, 21, 22, 24, 25, 26, 27, 29, 30, 40, 40, 41, 42, 48, 56, 57, 59, 64, 65, 66, 68, 71, 73, 80, 81)
STRUMMED = (0, 0, 1, 4, 5, 7, 17, 18, 24, 25, 25, 25, 26, 27, 27, 28, 61, 62, 81, 90, 105)
PADS = (16, 18, 19, 21, 44, 48, 48, 49, 50, 52, 60, 88, 89, 90, 95)
PLUCKED = (0, 0, 1, 2, 4, 5, 6, 11, 12, 24, 25, 25, 27, 27, 45, 46, 80)
DRUM_KITS = (0, 0, 8, 16, 16, 24, 25, 32, 40)
SUNG_SHARE = 0.4


def vary(piece: Piece, seconds: float, rng: Generator) -> Piece:
    """An excerpt of about `seconds` in a new key and tempo, and sometimes a new metre or feel."""
    if piece.grid.metre == 4 and rng.random() < 0.12:
        piece = piece.in_three()
    tempo = piece.grid.tempo_bpm * np.exp(rng.uniform(-0.1, 0.35))
    if not 62 < tempo < 190 or (piece.grid.metre == 3 and tempo < 85):
        tempo = rng.uniform(85, 170)
    beats = min(round(seconds * tempo / 60), piece.grid.beat_count)
    first = int(rng.integers(piece.grid.beat_count - beats + 1))
    piece = piece.excerpt(first, first + beats).transposed(int(rng.integers(-5, 7)))
    drift = moving_average(rng.normal(size=beats), 8) * rng.choice([0, 0, 0.02, 0.05, 0.14])
    edges = rng.uniform(0.05, 0.8) + np.append(0, np.cumsum(60 / tempo * np.exp(drift)))
    swung = rng.random() < (0.1 if len(piece.accompaniment) else 0.5)
    return replace(piece, grid=Grid(edges, piece.grid.positions, TRIPLET if swung else STRAIGHT))


def lead_part(melody: Notes, rng: Generator) -> Part:
    """A melody in seconds, given to a singer or an instrument in a register that suits."""
    sung = rng.random() < SUNG_SHARE
    centre = rng.uniform(53, 70) if sung else rng.uniform(63, 79)
    octaves = round((centre - np.median(melody["pitch"])) / 12) if len(melody) else 0
    return Part("lead", SINGER if sung else int(rng.choice(LEADS)), nt.transpose(melody, 12 * octaves), 0)


def full_band(piece: Piece, grooves: list[Groove], rng: Generator) -> Band:
    """A lead over players who work from the chords. At most one of them borrows from the piano arrangement."""
    grid, parts = piece.grid, [lead_part(_perform(_legato(piece.melody, rng), piece.grid, rng), rng)]

    def add(role: Role, programs: tuple[int, ...] | range, notes: Notes, level_db: float, clock: Grid = grid) -> None:
        if rng.random() < 0.2:  # the player joins late or leaves early
            bar = rng.choice(grid.bar_edges) * STEPS_PER_BEAT - 0.5
            notes = notes[(notes["onset"] < bar) == (rng.random() < 0.4)]
        parts.append(Part(role, int(rng.choice(programs)), _perform(notes, clock, rng), level_db + rng.uniform(-4, 4)))

    borrows = len(piece.accompaniment) > 0 and rng.random() < 0.6
    if borrows:
        kept = rng.random(len(piece.accompaniment)) < rng.uniform(0.7, 1.1)
        add("chords", PLUCKED, _pedalled(piece.accompaniment[kept], piece), 1)
    for player in rng.choice(4, rng.integers(1, 4) - borrows, replace=False, p=[0.4, 0.25, 0.17, 0.18]):
        if player == 0:
            add("chords", STRUMMED, players.strum(piece, rng), -1)
        elif player == 1:
            add("chords", PADS, players.strum(piece, rng, held=True), -5)
        elif player == 2:
            add("chords", PLUCKED, players.arpeggio(piece, rng), -3)
        else:
            add("chords", DISTORTED_GUITARS, players.strum(piece, rng, power=True), 0)
    if rng.random() < 0.85:
        add("bass", BASS_PROGRAMS, players.bass_line(piece, rng), 1)
    if grooves and grid.metre == 4 and rng.random() < 0.5:
        add("drums", DRUM_KITS, players.drummer(grid, grooves, rng), 0, Grid(grid.edges, grid.positions))
    elif rng.random() < 0.65:
        add("drums", DRUM_KITS, players.drum_machine(grid, rng), 0)
    return Band(piece.name, grid, parts, piece.chords)


def solo_piano(piece: Piece, rng: Generator) -> Band:
    """The piano arrangement itself, as one part."""
    notes = nt.merge(piece.melody, piece.accompaniment)
    notes = nt.unique(_pedalled(notes, piece) if rng.random() < 0.6 else notes)
    part = Part("chords", int(rng.choice([0, 0, 0, 1])), nt.retime(notes, piece.grid.seconds), 0)
    return Band(piece.name, piece.grid, [part], piece.chords)


def _legato(melody: Notes, rng: Generator) -> Notes:
    """Piano melodies are often tapped short, where a singer would hold on to the next note."""
    line = nt.monophonic(melody)
    gaps = np.diff(line["onset"], append=np.inf)
    held = np.where(gaps <= 6, gaps * rng.uniform(0.8, 1), np.maximum(line["offset"] - line["onset"], 3))
    return nt.make_notes(line["onset"], line["onset"] + held, line["pitch"], line["velocity"].clip(75, 110))


def _pedalled(notes: Notes, piece: Piece) -> Notes:
    """Notes that ring until the chord changes or the half bar ends."""
    lifts = np.flatnonzero((np.diff(piece.chords, prepend=-1) != 0) | (piece.grid.positions % 2 == 0))
    lifts = np.append(lifts * STEPS_PER_BEAT, piece.grid.step_count + 1)
    ends = lifts[np.searchsorted(lifts, notes["onset"] + 0.5).clip(max=len(lifts) - 1)]
    return nt.unique(
        nt.make_notes(notes["onset"], np.maximum(notes["offset"], ends), notes["pitch"], notes["velocity"])
    )


def _perform(notes: Notes, grid: Grid, rng: Generator) -> Notes:
    """Steps become seconds, with a player's small errors of time and touch."""
    late = rng.normal(0, rng.uniform(0, 0.01), len(notes))
    onset = (grid.seconds(notes["onset"]) + late).clip(0)
    offset = np.maximum(grid.seconds(notes["offset"]) + late, onset + 0.04)
    return nt.make_notes(
        onset, offset, notes["pitch"], (notes["velocity"] + rng.normal(0, 6, len(notes))).clip(25, 127)
    )
