"""What each difficulty makes of an expert's notes, before they are given to the hands. Times are whole steps."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pianofi.arrays import Array
from pianofi.score import notes as nt
from pianofi.score.easy import interludes, plain_left_hand, plain_tune
from pianofi.score.grid import STEPS_PER_BEAT, STRAIGHT
from pianofi.score.hands import Reach
from pianofi.score.harmony import CHORD_TONES
from pianofi.score.lead_sheet import LeadSheet
from pianofi.score.notes import Notes

VERSE_DB, CHORUS_DB = -2.0, 0.8  # from the song's usual level
MEDIUM_RUN_SECONDS, HARD_RUN_SECONDS = 0.13, 0.1  # an accompaniment has no quicker runs
HARD_NOTES_PER_SECOND, DENSITY_PER_DB = 12.0, 0.06  # of accompaniment, at least, at the song's usual level
OCTAVE_SECONDS = 0.2  # the least for which an octave is doubled


@dataclass(frozen=True)
class Level:
    reach: Reach
    usual_density: float  # notes a second that it allows at most, over a song
    # From the expert's notes, the lead sheet and each step's swell in dB, to the accompaniment and the tune.
    adapt: Callable[[Notes, LeadSheet, Array], tuple[Notes, Notes]]


def _easy(notes: Notes, sheet: LeadSheet, _: Array) -> tuple[Notes, Notes]:
    left, tune = plain_left_hand(notes, sheet), plain_tune(sheet)
    return left, nt.merge(tune, interludes(tune, notes, left, sheet))


def _medium(notes: Notes, sheet: LeadSheet, swell_db: Array) -> tuple[Notes, Notes]:
    """Between the half beats, the accompaniment has single notes of a run or plays with the tune, and no more.

    It loses its inner notes where the song is quiet, and gains octaves where it is loud.
    """
    notes = _without_runs(notes, sheet, MEDIUM_RUN_SECONDS)
    steps = notes["onset"].astype(int)
    is_between = (steps % 2 == 1) & (sheet.grid.swing == STRAIGHT) & ~np.isin(steps, sheet.tune["onset"])
    is_running = np.isin(steps - 1, steps) & np.isin(steps + 1, steps)
    is_upper = np.diff(steps, prepend=-1) == 0
    is_late = is_between & ~is_running & ~np.isin(steps - 1, steps)
    notes["onset"] -= is_late
    is_inner = is_upper & (np.diff(steps, append=-1) == 0)
    kept = (~is_between | is_late | (is_running & ~is_upper)) & ~(is_inner & (swell_db[steps] < VERSE_DB))
    return _in_octaves(nt.unique(notes[kept]), sheet, swell_db > CHORUS_DB), sheet.tune


def _without_runs(notes: Notes, sheet: LeadSheet, seconds: float) -> Notes:
    steps = notes["onset"].astype(int)
    is_quick = np.diff(sheet.grid.step_edges)[steps] < seconds
    is_running = np.isin(steps - 1, steps) | np.isin(steps + 1, steps)
    is_spare = (steps % STEPS_PER_BEAT == 3) & (sheet.grid.swing != STRAIGHT)  # a triplet feel's fourth step
    return np.asarray(notes[~(is_quick & is_running & (steps % 2 == 1)) & ~is_spare])


def _hard(notes: Notes, sheet: LeadSheet, swell_db: Array) -> tuple[Notes, Notes]:
    notes = _in_octaves(_without_runs(notes, sheet, HARD_RUN_SECONDS), sheet, swell_db > VERSE_DB / 2)
    return nt.unique(nt.merge(notes, _filling(notes, sheet, swell_db))), sheet.tune


def _in_octaves(notes: Notes, sheet: LeadSheet, where: Array) -> Notes:
    """On those steps, each chord's bass and the tune's broader notes are doubled."""
    grid, tune = sheet.grid, sheet.tune
    bass = notes[np.diff(notes["onset"], prepend=-1) > 0]
    bass = bass[np.isin(bass["onset"], sheet.changes) & (bass["pitch"] < 52)]
    broad = tune[(grid.seconds(tune["offset"]) - grid.seconds(tune["onset"]) >= OCTAVE_SECONDS) & (tune["pitch"] >= 69)]
    octaves = nt.merge(nt.transpose(bass, np.where(bass["pitch"] >= 41, -12, 12)), nt.transpose(broad, -12))
    return nt.unique(nt.merge(notes, octaves[where[octaves["onset"].astype(int)]]))


def _filling(notes: Notes, sheet: LeadSheet, swell_db: Array) -> Notes:
    """For bars that are thinner than the song is loud: chords under the tune, and broken chords in the gaps."""
    grid, rows = sheet.grid, []
    tops = dict(zip(sheet.tune["onset"].tolist(), sheet.tune["pitch"].tolist(), strict=True))
    for start, end in itertools.pairwise((grid.bar_edges * STEPS_PER_BEAT).tolist()):
        played = notes[slice(*notes["onset"].searchsorted((start, end)))]
        wanted = HARD_NOTES_PER_SECOND * np.exp(DENSITY_PER_DB * swell_db[start:end].mean())
        missing = int(wanted * (grid.step_edges[end] - grid.step_edges[start])) - len(played)
        if not len(played) or missing <= 0:
            continue
        added, velocity, struck = [], int(played["velocity"].mean()) - 6, set(played["onset"].tolist())
        last = int(played["onset"][-1]) + STEPS_PER_BEAT * (played["offset"][-1] < end)
        for step in range(int(played["onset"][0]), min(last + 1, end)):
            tones = CHORD_TONES[sheet.chords[step // STEPS_PER_BEAT]]
            if step in tops and step % 2 == 0:
                added += [
                    (1 + step % 4, step, tops[step] - gap) for gap in range(3, 10) if tones[(tops[step] - gap) % 12]
                ]
            is_slow = grid.step_edges[step + 1] - grid.step_edges[step] >= OCTAVE_SECONDS * 0.8
            if step not in struck and (step % 2 == 0 or (is_slow and grid.swing == STRAIGHT)) and tones.any():
                broken = [pitch for pitch in range(48, 65) if tones[pitch % 12]]
                added.append((2 * (step % 2), step, broken[(0, 1, 2, 1)[step // (1 if is_slow else 2) % 4]]))
        rows += [(step, step + 2 - step % 2, pitch, velocity) for _, step, pitch in sorted(added)[:missing]]
    return nt.from_rows(rows)


LEVELS = {
    "easy": Level(Reach(9, right_keys=1, left_keys=2, keys_per_second=30), 4.5, _easy),
    "medium": Level(Reach(16, right_keys=3, left_keys=3, keys_per_second=50, inner_steps=6), 12.0, _medium),
    "hard": Level(Reach(16), 20.0, _hard),
}


def level_for(difficulty: str, max_span: int) -> Level:
    level = LEVELS[difficulty]
    return replace(level, reach=replace(level.reach, span=min(level.reach.span, max_span)))
