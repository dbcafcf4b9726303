"""The source bars X: the listener's dense notes, on the beat grid."""

from dataclasses import dataclass

import numpy as np

from pianofi.arrays import Array, moving_average
from pianofi.generation.bars import Strikes, bars_of
from pianofi.generation.grammar import Brief, accompanied, briefs_of
from pianofi.listener.analysis import Analysis
from pianofi.listener.transcription import notes_of_roll
from pianofi.score import notes as nt
from pianofi.score.grid import Grid
from pianofi.score.notes import Notes

SOUNDING, BASS_BONUS = 0.2, 0.2  # probabilities
STRUCK = (0.65, 0.78)  # on the half beats, and between them
MAX_VOICES = 3


@dataclass(frozen=True)
class SourceBar:
    brief: Brief
    strikes: Strikes  # the tune, and the heard notes under it


def dense_notes(heard: Analysis) -> Notes:
    """Up to MAX_VOICES notes at a time beside the melody. What is held over a bar line is written again.

    Real recordings flicker far more than rendered ones, so a note that is not clearly struck starts and ends on
    the half beat.
    """
    steps = heard.grid.step_count
    strength = heard.frame.astype(np.float32) + BASS_BONUS * (nt.piano_roll(heard.bass, steps)[1] > 0)
    strength[nt.piano_roll(heard.melody, steps)[1] > 0] = 0
    halves = strength.reshape(steps // 2, 2, -1).mean(1)
    halves = (halves + moving_average(halves, 3)) / 2
    active = np.repeat((halves >= np.partition(halves, -MAX_VOICES)[:, -MAX_VOICES, None]) & (halves > SOUNDING), 2, 0)
    struck = (heard.onset > np.take(STRUCK, np.arange(steps) % 2)[:, None]) & (strength > SOUNDING)
    active[::2] &= ~struck[1::2] | (strength[::2] > SOUNDING)
    return notes_of_roll(active | struck, struck | (heard.grid.step_positions == 0)[:, None])


def source_bars(notes: Notes, tune: Notes, grid: Grid, audible: Array | None = None) -> list[SourceBar]:
    """Notes that lie above the tune are brought under it by octaves."""
    bars = bars_of(grid)
    music = accompanied(tune, nt.unique(nt.folded_under(notes, tune)), bars)
    return [SourceBar(*pair) for pair in zip(briefs_of(tune, bars, audible), music, strict=True)]
