"""A musician's corrections to the grid. Each keeps as much of the heard pulse as it can."""

from dataclasses import dataclass, replace

import numpy as np

from pianofi.arrays import Array
from pianofi.listener.beats import PERIODS, RATE, Pulse, track_grid
from pianofi.score.grid import STRAIGHT, TRIPLET, Grid
from pianofi.score.harmony import Key
from pianofi.score.lead_sheet import LeadSheet

SAME_TEMPO = 0.08  # in log ratio: a tapped tempo is no more exact
LEVELS = (1 / 3, 1 / 2, 1, 2, 3)
SLOWEST_COMPOUND_BPM = 40
OFF_THE_BEAT = 0.25  # of a beat: a downbeat that is further from the heard beats moves them all


@dataclass(frozen=True)
class Corrections:
    tempo: float | str | None = None  # beats a minute, "half" or "double"
    metre: tuple[int, int] | None = None
    first_downbeat: float | None = None  # seconds
    key: Key | None = None
    sheet: LeadSheet | None = None


def corrected_grid(heard: Grid, pulse: Pulse, wanted: Corrections) -> Grid:
    """After any correction, all bars have one length."""
    if (wanted.tempo, wanted.metre, wanted.first_downbeat) == (None, None, None):
        return heard
    compound = wanted.metre is not None and wanted.metre[1] == 8
    factor = _factor(heard, wanted.tempo, compound)
    level = min(LEVELS, key=lambda level: abs(np.log(level / factor)))
    if abs(np.log(level / factor)) > SAME_TEMPO:
        bpm = heard.tempo_bpm * factor
        level = 2 if bpm > 60 * RATE / PERIODS[0] else 1 / 2 if bpm < 60 * RATE / PERIODS[-1] else 1
        heard = track_grid(pulse, bpm / level)
    anchor = 0.0 if wanted.first_downbeat is None else _beat_at(heard, wanted.first_downbeat)
    if abs(anchor - round(anchor)) * max(level, 1) <= OFF_THE_BEAT:
        anchor = round(anchor)
    elif level >= 1:
        anchor = round(anchor * 2 * level) / (2 * level)
    metre = heard.metre if wanted.metre is None else wanted.metre[0] // (3 if compound else 1)
    if wanted.first_downbeat is None:
        anchor = _likeliest_downbeat(heard, pulse, level, metre)
    grid = regridded(heard, anchor, level, metre)
    is_triple = compound or (heard.swing == TRIPLET if level == 1 else pulse.has_triplet_feel(grid))
    compound |= wanted.metre is None and level == 1 and heard.compound
    return replace(grid, swing=TRIPLET if is_triple else STRAIGHT, compound=compound)


def regridded(grid: Grid, downbeat: float, level: float, metre: int) -> Grid:
    """`level` beats for each of the grid's, over the same time, with a bar line at its beat number `downbeat`."""
    first = int(np.floor(-downbeat * level))
    counts = np.arange(first, int(np.ceil((grid.beat_count - downbeat) * level - 1e-6)) + 2)
    edges = _seconds(grid, downbeat + counts / level)
    kept = (edges > -0.04) & (np.append(0, edges[:-1]) < grid.edges[-1] - 1e-6)
    if kept.sum() < 2:  # a recording shorter than the new beat
        return replace(grid, edges=np.array([0, edges[1] - edges[0]]), positions=np.zeros(1, int))
    return replace(grid, edges=edges[kept].clip(0), positions=counts[kept][:-1] % metre)


def _seconds(grid: Grid, beats: Array) -> Array:
    """Beyond its ends, the grid goes on at its tempo."""
    inside = beats.clip(0, grid.beat_count)
    return np.asarray(
        np.interp(inside, np.arange(grid.beat_count + 1), grid.edges) + (beats - inside) * 60 / grid.tempo_bpm
    )


def _beat_at(grid: Grid, seconds: float) -> float:
    return float(
        np.interp(seconds, grid.edges, np.arange(grid.beat_count + 1))
        + min(seconds - grid.edges[0], 0) * grid.tempo_bpm / 60
    )


def _factor(heard: Grid, tempo: float | str | None, compound: bool) -> float:
    """The wanted tempo over the heard one."""
    if isinstance(tempo, str):
        return {"half": 1 / 2, "double": 2}[tempo]
    if tempo is not None:
        return tempo / heard.tempo_bpm
    if compound and heard.metre == 3 and heard.swing == STRAIGHT:  # its quavers were counted, singly or in twos
        return 1 / 3 if heard.tempo_bpm / 3 >= SLOWEST_COMPOUND_BPM else 2 / 3
    return 1


def _likeliest_downbeat(heard: Grid, pulse: Pulse, level: float, metre: int) -> float:
    """Of the heard beats, the one from which bars of the new length fall best."""

    def evidence(beat: int) -> float:
        seconds = _seconds(heard, np.arange(beat, max(heard.beat_count, beat + 0.1), metre / level))
        return float(pulse.downbeat_evidence(seconds).mean())

    return max(range(int(np.ceil(metre * max(1 / level, 1)))), key=evidence)
