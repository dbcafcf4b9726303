"""What each difficulty makes of an expert's notes, before they are given to the hands. Times are whole steps."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pianofi.arrays import Array
from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT, STRAIGHT
from pianofi.score.hands import Reach
from pianofi.score.harmony import CHORD_TONES, NO_CHORD
from pianofi.score.lead_sheet import LeadSheet
from pianofi.score.notes import Notes
from pianofi.score.register import for_right_hand

EASY_CENTRE = 70  # MIDI pitch around which a pupil's tune lies
EASY_BASS, EASY_TOP = range(41, 55), 59
EASY_PULSE_SECONDS = 0.42  # the least between two strikes of a pupil's left hand
EASY_LIBERTY = 0.05  # the share of the tune's time that may be changed to simplify it
EASY_NOTE_SECONDS = 0.14  # a quicker note of the tune is an ornament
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
    return _plain_left_hand(notes, sheet), _plain_tune(sheet)


def _plain_tune(sheet: LeadSheet) -> Notes:
    """Nearer middle C, without ornaments, and on the half beats wherever that loses no note."""
    tune, grid = sheet.tune, sheet.grid
    if not len(tune):
        return tune
    seconds = grid.seconds(tune["offset"]) - grid.seconds(tune["onset"])
    is_ornament = (seconds < EASY_NOTE_SECONDS) & (tune["offset"] - tune["onset"] == 1) & (tune["onset"] % 2 == 1)
    allowed = int(EASY_LIBERTY * (tune["offset"] - tune["onset"]).sum())
    is_ornament &= is_ornament.cumsum() <= allowed
    tune, steps = tune[~is_ornament], np.arange(grid.step_count)
    is_fiddly = steps % 2 == 1 if grid.swing == STRAIGHT else steps % STEPS_PER_BEAT == 3
    onsets = [-1, *tune["onset"].astype(int).tolist(), grid.step_count]
    fiddly = np.flatnonzero(is_fiddly[onsets[1:-1]])
    is_repeat = np.diff(tune["pitch"], prepend=0)[fiddly] == 0  # moving it changes no pitch that is heard
    fiddly = fiddly[np.lexsort((tune["onset"][fiddly] % STEPS_PER_BEAT == 1, ~is_repeat))]
    for index in (fiddly[: is_repeat.sum() + allowed - is_ornament.sum()] + 1).tolist():
        before, step, after = onsets[index - 1 : index + 2]
        nearest = sorted((step - 1, step + 1), key=lambda other: other % STEPS_PER_BEAT)
        onsets[index] = next((other for other in nearest if before < other < after), step)
    tune["onset"] = onsets[1:-1]
    tune["offset"] = np.maximum(
        tune["offset"] + is_fiddly.take(tune["offset"].astype(int), mode="clip"), tune["onset"] + 1
    )
    placed = for_right_hand(nt.monophonic(tune), EASY_CENTRE)
    placed["offset"] = nt.monophonic(tune)["offset"]
    gaps = np.append(placed["onset"][1:] - placed["offset"][:-1], 0)
    placed["offset"] += np.where(gaps <= 2, gaps, 0)
    return placed


def _plain_left_hand(notes: Notes, sheet: LeadSheet) -> Notes:
    """A slow pulse of the expert's chord tones in one position: the bass where a chord begins, and others between."""
    grid = sheet.grid
    every = int(np.ceil(EASY_PULSE_SECONDS * grid.tempo_bpm / 60))
    pulse = np.flatnonzero(grid.positions % (every if grid.metre % every == 0 else grid.metre) == 0) * STEPS_PER_BEAT
    starts, changes = np.union1d(pulse, [0, grid.step_count]), set(sheet.changes.tolist())
    rows: list[list[int]] = []
    bass, waiting, last_time = EASY_BASS[len(EASY_BASS) // 2], True, -np.inf
    for start, end in zip(starts[:-1].tolist(), starts[1:].tolist(), strict=True):
        waiting |= not changes.isdisjoint(range(start - STEPS_PER_BEAT * (every - 1), start + 1))
        first, last = notes["onset"].searchsorted((start - waiting, end if waiting else start + 1))
        played, beat = notes[first:last], start // STEPS_PER_BEAT
        if not len(played) or grid.step_edges[start] - last_time < 0.8 * EASY_PULSE_SECONDS:
            continue
        chord = sheet.chords[beat]
        tones = CHORD_TONES[chord] | (chord == NO_CHORD)
        votes = np.bincount(played["pitch"] % 12, minlength=12) + 0.5
        if waiting:
            lowest = played["pitch"].min() % 12 if chord == NO_CHORD else sheet.basses[beat]
            bass = min((key for key in EASY_BASS if key % 12 == lowest), key=lambda key: abs(key - bass))
        above = [key for key in range(bass + (3 if bass >= 47 else 7), min(bass + 9, EASY_TOP) + 1) if tones[key % 12]]
        partner = sorted(above, key=lambda key: -votes[key % 12])[:1]
        pitches = [bass, *partner] if waiting else [max([bass, *partner], key=lambda key: votes[key % 12])]
        until = int(sheet.changes[sheet.changes.searchsorted(start, side="right")])
        rows += [[start, max(until, end), pitch, int(played["velocity"].mean())] for pitch in pitches]
        waiting, last_time = False, grid.step_edges[start]
    return nt.from_rows(rows)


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
