"""What a cover needs beyond one bar after another: repeats, legato, no stray notes, and an ending. Times are steps."""

import numpy as np

from pianofi.arrays import Array
from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT
from pianofi.score.harmony import CHORD_TONES, NO_CHORD
from pianofi.score.lead_sheet import LeadSheet
from pianofi.score.notes import Notes

HEARD_IN_KEY, HEARD_OUT_OF_KEY = 0.3, 0.45  # of the strongest pitch class
LAST_CHORD_BEATS = 8  # for which the last chord is held at most


def legato(notes: Notes, sheet: LeadSheet, stretch: float) -> Notes:
    """Notes lengthened, and then held to the end of a beat, but not into the next bar or chord."""
    change = sheet.changes[sheet.changes.searchsorted(notes["onset"], side="right")]
    end = notes["onset"] + stretch * (notes["offset"] - notes["onset"])
    unit = STEPS_PER_BEAT if stretch > 1 else 2
    return nt.make_notes(
        notes["onset"], np.minimum(np.ceil(end / unit) * unit, change), notes["pitch"], notes["velocity"]
    )


def with_ending(notes: Notes, sheet: LeadSheet) -> Notes:
    """The accompaniment, coming to rest on the last chord in which it plays."""
    harmonised = notes[sheet.chords[notes["onset"].astype(int) // STEPS_PER_BEAT] != NO_CHORD]
    if not len(harmonised):
        return notes
    start = int(sheet.changes[sheet.changes.searchsorted(harmonised["onset"][-1], side="right") - 1])
    start = int(harmonised["onset"][harmonised["onset"] >= start][0])
    if notes["onset"][-1] - start > LAST_CHORD_BEATS * STEPS_PER_BEAT:
        return notes
    chord, bass = (int(per_beat[start // STEPS_PER_BEAT]) for per_beat in (sheet.chords, sheet.basses))
    low = 34 + (bass - 34) % 12
    pitches = [low, low + 12, *(pitch for pitch in range(60, 72) if CHORD_TONES[chord, pitch % 12])]
    bar_ends = sheet.grid.bar_edges * STEPS_PER_BEAT
    end = bar_ends[bar_ends.searchsorted(notes["onset"][-1], side="right")]
    last = nt.make_notes([start] * len(pitches), end, pitches, harmonised["velocity"][-8:].mean())
    return nt.merge(nt.excerpt(notes, 0, start), last)


def echoed(notes: Notes, sheet: LeadSheet, earlier_bars: Array) -> Notes:
    """The accompaniment, with each bar that repeats an earlier one played as that was."""
    edges = sheet.grid.bar_edges * STEPS_PER_BEAT
    firsts, parts = notes["onset"].searchsorted(edges), []
    for bar, source in enumerate(earlier_bars.tolist()):
        parts.append(part := notes[firsts[source] : firsts[source + 1]].copy())
        for time in ("onset", "offset"):
            part[time] += edges[bar] - edges[source]
    return nt.merge(*parts)


def without_strays(notes: Notes, sheet: LeadSheet, heard: Array) -> Notes:
    """Notes outside the chord stay only where the band has them. `heard` is (steps, 12) probabilities."""
    steps, classes = notes["onset"].astype(int), notes["pitch"] % 12
    tones = CHORD_TONES[sheet.chords[steps // STEPS_PER_BEAT]]
    needed = np.where(sheet.key.scale[classes], HEARD_IN_KEY, HEARD_OUT_OF_KEY)
    is_stray = ~tones[np.arange(len(notes)), classes] & (heard[steps, classes] < needed * heard[steps].max(1))
    return nt.onto_pitch_classes(notes, tones & is_stray[:, None])
