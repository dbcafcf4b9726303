"""Laying a lead sheet over the recording. Editors keep no record of where it began, so that is found by ear."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pianofi.arrays import Array, cross_correlation, span_means, unit_rows
from pianofi.listener.analysis import Analysis
from pianofi.listener.beats import Pulse
from pianofi.listener.corrections import Corrections, corrected_grid, regridded
from pianofi.listener.network import FRAME_RATE
from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT, Grid
from pianofi.score.harmony import CHORD_TONES, NO_CHORD
from pianofi.score.lead_sheet import LeadSheet

MATCH = 0.3  # correlation below which the sheet is taken to be new music for the recording's bars
PLAIN_READING = 1.15  # how much the recording's own key, beat and tempo are preferred
LOWEST_MEDIAN, HIGHEST_MEDIAN = 64, 86  # a tune that lies outside is moved by octaves


class Placement(NamedTuple):
    fit: float
    grid: Grid
    first_beat: int  # of the grid, on which the sheet begins; before the recording if negative
    semitones: int  # by which the sheet lies above the recording


def place(sheet: LeadSheet, grid: Grid, pulse: Pulse, chroma: Array, wanted: Corrections) -> Placement:
    """The best of every start and key, on the given grid and, unless the tempo was corrected, on other levels."""
    grids = [grid]
    if wanted.tempo is None:
        tempos: list[float | str] = ["half", "double", float(np.clip(sheet.grid.tempo_bpm, 30, 300))]
        grids += [corrected_grid(grid, pulse, Corrections(tempo)) for tempo in tempos]
    if wanted.first_downbeat is None:
        grids += [regridded(each, 0.5, 1, each.metre) for each in grids]
    plain, *others = (_best_on(sheet, each, chroma) for each in grids)
    best = max([plain._replace(fit=plain.fit * PLAIN_READING), *others], key=lambda each: each.fit)
    if best.fit < MATCH:
        loud = np.flatnonzero(span_means(chroma.sum(1), grid.edges * FRAME_RATE) > 0.1 * chroma.sum(1).mean())
        bar_lines = np.flatnonzero(grid.positions == 0)
        first = next(iter(bar_lines[bar_lines >= loud[:1].sum()]), 0)
        best = Placement(best.fit, grid, int(first) - int(np.argmax(sheet.grid.positions == 0)), 0)
    return best._replace(grid=_barred(best.grid, sheet.grid, best.first_beat))


def following(heard: Analysis, sheet: LeadSheet, placement: Placement, wanted: Corrections) -> Analysis:
    """The analysis with the sheet's tune, and with its chords wherever it has any."""
    sheet, start = sheet.transposed(-placement.semitones), placement.first_beat * STEPS_PER_BEAT
    tune = nt.monophonic(nt.excerpt(nt.retime(sheet.tune, lambda step: step + start), 0, heard.grid.step_count))
    middle = np.median(tune["pitch"]) if len(tune) else LOWEST_MEDIAN
    octaves = int(np.ceil((LOWEST_MEDIAN - middle) / 12).clip(0) - np.ceil((middle - HIGHEST_MEDIAN) / 12).clip(0))
    places = np.arange(heard.grid.beat_count) - placement.first_beat
    chords, basses = sheet.chords.take(places, mode="clip"), sheet.basses.take(places, mode="clip")
    written = (places >= 0) & (places < sheet.grid.beat_count) & (chords != NO_CHORD)
    return replace(
        heard,
        key=wanted.key or sheet.key,
        melody=nt.on_keyboard(nt.transpose(tune, 12 * octaves)),
        chords=np.where(written, chords, heard.chords),
        basses=np.where(written, basses, heard.basses),
        dictated=written & ((chords != heard.chords) | (basses != heard.basses)),
        sheet_semitones=placement.semitones,
    )


def _best_on(sheet: LeadSheet, grid: Grid, chroma: Array) -> Placement:
    """By the correlation of pitch classes, a beat at a time, over the beats that both have."""
    held = nt.piano_roll(sheet.tune, sheet.grid.step_count)[1] > 0
    tune = nt.strongest_by_pitch_class(held).reshape(-1, STEPS_PER_BEAT, 12).mean(1)
    written, heard = (
        unit_rows(each) for each in (CHORD_TONES[sheet.chords] + 2 * tune, span_means(chroma, grid.edges * FRAME_RATE))
    )
    products = cross_correlation(heard, written)
    products[:, 1:] /= PLAIN_READING
    lag, shift = divmod(int(products.argmax()), 12)
    fit = products[lag, shift] / (min(np.square(written).sum(), np.square(heard).sum()) + 1)
    return Placement(float(fit), grid, lag if lag < len(heard) else lag - len(products), (5 - shift) % 12 - 5)


def _barred(grid: Grid, written: Grid, first_beat: int) -> Grid:
    """The recording's beats under the sheet's bar lines, which go on evenly beyond it."""
    places = np.arange(grid.beat_count) - first_beat
    inside = places.clip(0, written.beat_count - 1)
    beyond = (written.positions[inside] + places - inside) % written.metre
    positions = np.where(places == inside, written.positions[inside], beyond)
    return Grid(grid.edges, positions, max(grid.swing, written.swing), written.compound)
