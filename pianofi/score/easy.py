"""The easy level: a tune and a left hand for a second-year pupil. Times are whole steps."""

import numpy as np

from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT, STRAIGHT
from pianofi.score.harmony import CHORD_TONES, NO_CHORD
from pianofi.score.lead_sheet import LeadSheet
from pianofi.score.notes import Notes
from pianofi.score.register import for_right_hand

CENTRE = 70  # MIDI pitch around which a pupil's tune lies
BASS, TOP = range(41, 55), 59
INTERLUDE, INTERLUDE_BARS, BREATH_STEPS = range(62, 77), 3, 4  # its keys, its least length, and the rests around it
PULSE_SECONDS = 0.42  # about the least between two strikes of the left hand
LIBERTY = 0.05  # the share of the tune's time that may be changed to simplify it
NOTE_SECONDS = 0.14  # a quicker note of the tune is an ornament


def plain_tune(sheet: LeadSheet) -> Notes:
    """Nearer middle C, without ornaments, and on the half beats wherever that loses no note."""
    tune, grid = sheet.tune, sheet.grid
    if not len(tune):
        return tune
    seconds = grid.seconds(tune["offset"]) - grid.seconds(tune["onset"])
    is_ornament = (seconds < NOTE_SECONDS) & (tune["offset"] - tune["onset"] == 1) & (tune["onset"] % 2 == 1)
    allowed = int(LIBERTY * (tune["offset"] - tune["onset"]).sum())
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
    placed = for_right_hand(nt.monophonic(tune), CENTRE)
    placed["offset"] = nt.monophonic(tune)["offset"]
    gaps = np.append(placed["onset"][1:] - placed["offset"][:-1], 0)
    placed["offset"] += np.where(gaps <= 2, gaps, 0)
    return placed


def interludes(tune: Notes, played: Notes, left: Notes, sheet: LeadSheet) -> Notes:
    """Where the tune rests for bars, the right hand has the expert's highest chord tone at each strike of the left."""
    rows, pitch = [], CENTRE
    starts, ends = np.append(0, tune["offset"]), np.append(tune["onset"], sheet.grid.step_count + BREATH_STEPS)
    for strike in nt.monophonic(left).tolist():
        onset, offset = int(strike[0]), int(strike[1])
        gap = tune["onset"].searchsorted(onset, side="right")
        is_free = starts[gap] + BREATH_STEPS * bool(gap) <= onset < ends[gap] - BREATH_STEPS
        if is_free and ends[gap] - starts[gap] >= INTERLUDE_BARS * sheet.grid.metre * STEPS_PER_BEAT:
            tones = CHORD_TONES[sheet.chords[onset // STEPS_PER_BEAT]]
            heard = played["pitch"][slice(*played["onset"].searchsorted((onset, offset)))]
            if len(heard := heard[tones[heard % 12]]):
                keys = (key for key in INTERLUDE if key % 12 == heard.max() % 12)
                pitch = min(keys, key=lambda key: abs(key - pitch))
                rows.append((onset, min(offset, ends[gap] - BREATH_STEPS), pitch, strike[3]))
    return nt.from_rows(rows)


def plain_left_hand(notes: Notes, sheet: LeadSheet) -> Notes:
    """A slow pulse of the expert's chord tones in one position: the bass where a chord begins, and others between."""
    grid = sheet.grid
    every = int(np.ceil(PULSE_SECONDS * grid.tempo_bpm / 60))
    pulse = np.flatnonzero(grid.positions % (every if grid.metre % every == 0 else grid.metre) == 0) * STEPS_PER_BEAT
    starts, changes = np.union1d(pulse, [0, grid.step_count]), set(sheet.changes.tolist())
    rows: list[list[int]] = []
    bass, waiting, last_time = BASS[len(BASS) // 2], True, -np.inf
    for start, end in zip(starts[:-1].tolist(), starts[1:].tolist(), strict=True):
        waiting |= not changes.isdisjoint(range(start - STEPS_PER_BEAT * (every - 1), start + 1))
        first, last = notes["onset"].searchsorted((start - waiting, end if waiting else start + 1))
        played, beat = notes[first:last], start // STEPS_PER_BEAT
        if not len(played) or grid.step_edges[start] - last_time < 0.8 * PULSE_SECONDS:
            continue
        chord = sheet.chords[beat]
        tones = CHORD_TONES[chord] | (chord == NO_CHORD)
        votes = np.bincount(played["pitch"] % 12, minlength=12) + 0.5
        if waiting:
            lowest = played["pitch"].min() % 12 if chord == NO_CHORD else sheet.basses[beat]
            bass = min((key for key in BASS if key % 12 == lowest), key=lambda key: abs(key - bass))
        above = [key for key in range(bass + (3 if bass >= 47 else 7), min(bass + 9, TOP) + 1) if tones[key % 12]]
        partner = sorted(above, key=lambda key: -votes[key % 12])[:1]
        pitches = [bass, *partner] if waiting else [max([bass, *partner], key=lambda key: votes[key % 12])]
        until = int(sheet.changes[sheet.changes.searchsorted(start, side="right")])
        rows += [[start, max(until, end), pitch, int(played["velocity"].mean())] for pitch in pitches]
        waiting, last_time = False, grid.step_edges[start]
    return nt.from_rows(rows)
