"""The lead sheet that the performer plays from, a bar at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pianofi.arrays import Array, moving_average, span_means
from pianofi.controls import Controls
from pianofi.experts import Song
from pianofi.generation.bars import Strikes, bars_of
from pianofi.generation.grammar import Brief, accompanied, briefs_of
from pianofi.listener.analysis import Analysis
from pianofi.score.grid import STEPS_PER_BEAT, Grid
from pianofi.score.notes import strongest_by_pitch_class
from pianofi.training.piece import Piece

TUNE_NOTES_PER_SECOND = 1.5
DENSITY_PER_DB = 0.06  # so that a louder passage is played fuller
HEARD_SHARE = 0.4  # of the strongest pitch class
NOTE_SECONDS = 0.7
TOUCH, BASS_REGISTER = 74, 38


@dataclass(frozen=True)
class Direction:
    """How a bar is to be played. Without it, sections that are sampled apart would each choose for themselves."""

    density: float  # notes of accompaniment per beat
    thickness: float  # of those, per strike
    length: float  # their mean, in steps
    touch: float  # their mean velocity
    bass_register: float  # MIDI pitch


@dataclass(frozen=True)
class SheetBar:
    brief: Brief
    harmony: list[tuple[int, int]]  # the chord and its bass, by beat of the bar
    tempo_bpm: float
    direction: Direction
    palette: list[list[bool]] | None = None  # by position, the pitch classes that the band is heard to play


def extract(song: Song, controls: Controls) -> list[SheetBar]:
    """The lead sheet of a heard song."""
    heard, grid = song.analysis, song.analysis.grid
    level = span_means(moving_average(heard.loudness_db.clip(-30), STEPS_PER_BEAT), grid.bar_edges * STEPS_PER_BEAT)
    swell = (level - np.median(heard.loudness_db[heard.audible])).clip(-9, 3)
    directions = [_direction(controls, grid.tempo_bpm, decibels) for decibels in swell]
    sheet = _sheet(briefs_of(song.tune, bars_of(grid), heard.audible), heard.chords, heard.basses, grid, directions)
    palette = _palette(heard).tolist()
    return [replace(bar, palette=[[]] * bar.brief.bar.positions.start + palette[bar.brief.bar.steps]) for bar in sheet]


def _direction(controls: Controls, tempo_bpm: float, swell_db: float = 0) -> Direction:
    density = max(controls.notes_per_s - TUNE_NOTES_PER_SECOND, 1) * 60 / tempo_bpm * np.exp(DENSITY_PER_DB * swell_db)
    length = NOTE_SECONDS * tempo_bpm / 60 * STEPS_PER_BEAT
    return Direction(density, max(controls.notes_per_strike - 0.2, 1), length, TOUCH, BASS_REGISTER)


def _palette(heard: Analysis) -> Array:
    """A chord symbol says too little of a riff or a bare fifth, so the performer keeps to what is heard."""
    strength = strongest_by_pitch_class(heard.frame)
    strength = (strength + np.roll(strength, -1, 0)) / 2
    return np.asarray(strength >= HEARD_SHARE * strength.max(1, keepdims=True))


def sheet_and_performance(piece: Piece, controls: Controls | None = None) -> tuple[list[SheetBar], list[Strikes]]:
    """A revoiced arrangement as a lead sheet and the bars that were played from it.

    The directions are measured from those bars, unless `controls` give them.
    """
    bars = bars_of(piece.grid)
    briefs, music = briefs_of(piece.melody, bars), accompanied(piece.melody, piece.accompaniment, bars)
    rest = piece.accompaniment
    touch, register = (
        (rest["velocity"].mean(), np.percentile(rest["pitch"], 8)) if len(rest) else (TOUCH, BASS_REGISTER)
    )
    directions = []
    for brief, strikes in zip(briefs, music, strict=True):
        chords = [under for position, tones in strikes.items() if (under := tones[position in brief.tune :])]
        lengths = [tone.steps for chord in chords for tone in chord]
        density = len(lengths) * STEPS_PER_BEAT / len(brief.audible)
        thickness, length = (len(lengths) / len(chords), sum(lengths) / len(lengths)) if chords else (1, 1)
        directions.append(
            _direction(controls, piece.grid.tempo_bpm)
            if controls
            else Direction(density, thickness, length, touch, register)
        )
    return _sheet(briefs, piece.chords, piece.basses, piece.grid, directions), music


def _sheet(
    briefs: Sequence[Brief], chords: Array, basses: Array, grid: Grid, directions: Sequence[Direction]
) -> list[SheetBar]:
    harmony, tempo = list(zip(chords.tolist(), basses.tolist(), strict=True)), grid.tempo_bpm
    sheet = []
    for brief, direction in zip(briefs, directions, strict=True):
        beats = range(brief.bar.origin // STEPS_PER_BEAT, brief.bar.steps.stop // STEPS_PER_BEAT)
        sheet.append(SheetBar(brief, [harmony[max(beat, 0)] for beat in beats], tempo, direction))
    return sheet
