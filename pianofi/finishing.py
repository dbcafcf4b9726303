"""From an expert's notes to a candidate."""

from dataclasses import replace

import numpy as np

from pianofi.arrays import Array, span_means
from pianofi.controls import controls_of
from pianofi.experts import Expert, Song
from pianofi.metrics.chroma import CHROMA_RATE
from pianofi.options import Options
from pianofi.result import Candidate
from pianofi.score import notes as nt
from pianofi.score.expression import pedalling, shape_dynamics, swell_of
from pianofi.score.form import echoed, legato, with_ending, without_strays
from pianofi.score.grid import STEPS_PER_BEAT
from pianofi.score.hands import two_hands
from pianofi.score.harmony import CHORD_TONES
from pianofi.score.levels import level_for
from pianofi.score.notes import Notes
from pianofi.score.pattern import patterned
from pianofi.score.performance import Performance
from pianofi.score.voicing import voiced

NO_NOTES = "no notes can be heard in it"
STRETCHES = (1, 2, 3)  # of an accompanying note's length, by `sustain`


def propose(expert: Expert, song: Song, options: Options) -> Candidate:
    """An expert's finished cover. Whatever goes wrong in one expert only fails its candidate."""
    try:
        notes = expert.arrange(song, options)
        performance = finish(notes, song, options)
    except Exception as error:
        return Candidate(failure=f"{type(error).__name__}: {error}")
    return Candidate(performance) if len(notes) and len(performance.notes) else Candidate(failure=NO_NOTES)


def finish(notes: Notes, song: Song, options: Options) -> Performance:
    """Put the tune on top, bring the rest to the difficulty and into two hands, and add dynamics and pedal."""
    heard, sheet, level = song.analysis, song.lead_sheet, level_for(options.difficulty, options.max_span)
    notes = nt.excerpt(nt.snap(nt.on_keyboard(notes)), 0, heard.grid.step_count)
    notes, tune = notes[heard.audible[notes["onset"].astype(int)]], sheet.tune.copy()
    if len(notes):  # where the expert has not played a note of the tune, it is as loud as its neighbours
        tune["velocity"] = np.interp(tune["onset"], notes["onset"], notes["velocity"])
    in_tune = nt.are_among(notes, tune)
    tune["velocity"][tune["onset"].searchsorted(notes["onset"][in_tune])] = notes["velocity"][in_tune]
    notes = without_strays(notes[~in_tune], sheet, nt.strongest_by_pitch_class(heard.frame))
    notes = patterned(notes, sheet)
    if options.pitch_overlap == 2:
        notes = voiced(notes, sheet, _chroma_by_beat(song))
    notes = _as_dictated(echoed(notes, sheet, song.earlier_bars), song)
    notes = legato(notes[heard.audible[notes["onset"].astype(int)]], sheet, STRETCHES[controls_of(options).sustain])
    notes = with_ending(notes, sheet)
    swell = swell_of(heard.loudness_db, heard.audible)
    notes, tune = level.adapt(notes, replace(sheet, tune=tune), swell)
    right, left = shape_dynamics(*two_hands(notes, tune, heard.grid, level.reach), tune, swell)
    pedal = pedalling(nt.merge(right, left), heard.chords * 12 + heard.basses, heard.grid)
    return Performance(right, left, pedal, heard.grid, heard.key)


def _chroma_by_beat(song: Song) -> Array:
    """A bar that is played again is voiced for all of its times."""
    grid = song.analysis.grid
    starts = grid.bar_edges[:-1]
    sources = np.arange(grid.beat_count) + np.repeat(starts[song.earlier_bars] - starts, np.diff(grid.bar_edges))
    pooled = np.zeros((grid.beat_count, 12))
    np.add.at(pooled, sources, span_means(song.chroma, grid.edges * CHROMA_RATE))
    return pooled


def _as_dictated(notes: Notes, song: Song) -> Notes:
    """Two experts play what they hear, so where a lead sheet says otherwise their notes move onto its chord."""
    heard = song.analysis
    if heard.dictated is None:
        return notes
    beats = notes["onset"].astype(int) // STEPS_PER_BEAT
    is_bass = (np.diff(notes["onset"], prepend=-1) > 0) & np.isin(notes["onset"], song.lead_sheet.changes)
    tones = np.where(is_bass[:, None], np.arange(12) == heard.basses[beats, None], CHORD_TONES[heard.chords[beats]])
    return nt.onto_pitch_classes(notes, tones & heard.dictated[beats, None])
