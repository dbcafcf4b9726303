"""Reading and writing MIDI files."""

import itertools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import symusic

from pianofi.arrays import Array
from pianofi.errors import UsageError
from pianofi.score.grid import Grid
from pianofi.score.notes import Notes, make_notes, merge
from pianofi.score.performance import Performance

MIDI_SUFFIXES = (".mid", ".midi")
LONGEST_SECONDS = 2 * 3600
TICKS_PER_QUARTER = 480
SUSTAIN = 64  # MIDI controller
RELEASE_TICKS = 8  # a key comes up this early, so that no player meets its next strike first


def track_notes(track: Any, scale: float = 1.0) -> Notes:
    """The notes of a symusic track, with their times multiplied by `scale`."""
    columns = track.notes.numpy()
    onset = columns["time"].astype(float)
    return make_notes(onset * scale, (onset + columns["duration"]) * scale, columns["pitch"], columns["velocity"])


@dataclass(frozen=True)
class MidiCover:
    """What a MIDI file holds, in seconds. By default, silence."""

    tracks: list[Notes] = field(default_factory=list)  # those with pitched notes
    pedal: Array = field(default_factory=lambda: np.empty((0, 2)))  # rows of (down, up)
    beats: Array = field(default_factory=lambda: np.empty(0))
    downbeats: Array = field(default_factory=lambda: np.empty(0))


def read_midi(source: Path | bytes, with_beats: bool = False) -> MidiCover:
    """From a file or its content."""
    name = _name_of(source)
    try:
        score = symusic.Score.from_midi(source if isinstance(source, bytes) else source.read_bytes(), ttype="second")
    except OSError as error:
        raise UsageError(f"{name}: cannot be read ({error.strerror})") from error
    except (RuntimeError, ValueError, IndexError) as error:
        raise UsageError(f"{name}: not a MIDI file") from error
    tracks = [track for track in score.tracks if len(track.notes) and not track.is_drum]
    if not tracks:
        return MidiCover()
    if not 0 <= score.start() <= score.end() <= LONGEST_SECONDS:
        raise UsageError(f"{name}: longer than {LONGEST_SECONDS // 3600} hours")
    controls = max(([control for control in track.controls if control.number == SUSTAIN] for track in tracks), key=len)
    times, down = np.array([(c.time, c.value >= 64) for c in controls] + [(score.end(), False)]).T
    pedal = times[np.diff(down, prepend=0) != 0].reshape(-1, 2)
    beats = [np.array(found, float) for found in (score.get_beats(), score.get_downbeats())] if with_beats else []
    return MidiCover([track_notes(track) for track in tracks], pedal, *beats)


def read_notes(source: Path | bytes) -> Notes:
    """Every pitched note of a MIDI file, in seconds. There must be some."""
    if not (tracks := read_midi(source).tracks):
        raise UsageError(f"{_name_of(source)}: holds no pitched notes")
    return merge(*tracks)


def _name_of(source: Path | bytes) -> str:
    return "the given MIDI" if isinstance(source, bytes) else str(source)


def to_midi(performance: Performance, title: str = "") -> bytes:
    """A track per hand, under a tempo map whose beats and bars fall where the song's do."""
    grid, score = performance.grid, symusic.Score(TICKS_PER_QUARTER)
    lead_in = _write_clock(score, grid)
    score.key_signatures.append(symusic.KeySignature(0, performance.key.sharps, int(performance.key.minor)))
    if title:
        score.markers.append(symusic.TextMeta(0, title))

    def ticks(steps: Array) -> Array:
        return np.asarray(lead_in + np.rint(grid.beats(steps) * _beat_ticks(grid)), np.int32)

    for name, notes in (("Right hand", performance.right), ("Left hand", performance.left)):
        track = symusic.Track(name)
        onset = ticks(notes["onset"])
        length = ticks(notes["offset"]) - onset - RELEASE_TICKS
        track.notes = symusic.Note.from_numpy(
            onset, length, notes["pitch"].astype("i1"), notes["velocity"].astype("i1")
        )
        for time, value in zip(ticks(performance.pedal.ravel()).tolist(), itertools.cycle((127, 0))):
            track.controls.append(symusic.ControlChange(time, SUSTAIN, value))
        score.tracks.append(track)
    return bytes(score.dumps_midi())


def _beat_ticks(grid: Grid) -> int:
    return TICKS_PER_QUARTER * 3 // 2 if grid.compound else TICKS_PER_QUARTER


def _write_clock(score: Any, grid: Grid) -> int:
    """Add tempos and time signatures, and return the tick of the grid's first beat.

    The part of a beat before that is a bar of its own, of the note value that keeps its tempo nearest the song's.
    """
    microseconds = np.rint(grid.edges * 1e6).astype(int)  # rounded once from the start, so that no error adds up
    lead_in = 0
    if microseconds[0] >= 1000:
        halvings = int(np.clip(np.rint(np.log2((grid.edges[1] - grid.edges[0]) / grid.edges[0])), 0, 4))
        lead_in = TICKS_PER_QUARTER >> halvings
        score.tempos.append(symusic.Tempo(0, mspq=int(microseconds[0]) << halvings))
        score.time_signatures.append(symusic.TimeSignature(0, 1, 4 << halvings))
    beat_ticks = _beat_ticks(grid)
    for beat, length in enumerate(np.diff(np.rint(microseconds * TICKS_PER_QUARTER / beat_ticks)).tolist()):
        score.tempos.append(symusic.Tempo(lead_in + beat * beat_ticks, mspq=int(length)))
    lengths = np.diff(grid.bar_edges)
    lengths[-1] = max(lengths[-1], grid.metre)  # the recording may end in mid-bar
    for bar in np.flatnonzero(np.diff(lengths, prepend=0)):
        tick = lead_in + int(grid.bar_edges[bar]) * beat_ticks
        score.time_signatures.append(symusic.TimeSignature(tick, *grid.signature(int(lengths[bar]))))
    return lead_in
