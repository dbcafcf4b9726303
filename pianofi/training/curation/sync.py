"""Putting a cover on its song's clock and in its key.

Cross-correlation finds one offset and key. Dynamic time warping then follows the tempo and leaves out what only one
of the two plays, and a last pass lays the cover's strikes on the song's.
"""

from dataclasses import dataclass

import numpy as np

from pianofi.arrays import Array, cross_correlation, moving_average, span_means, unit_rows
from pianofi.errors import AudioError
from pianofi.listener.activations import NoteActivations
from pianofi.listener.network import FRAME_RATE
from pianofi.score import notes as nt
from pianofi.score.notes import KEYS, Notes

COARSE_RATE, FINE_RATE = 5, 2 * FRAME_RATE
CHANCE, BEND_COST = 0.3, 0.25  # a frame must be more alike than chance to lengthen the path; a change of pace costs
LEAST_MATCH, LEAST_SHARE, LEAST_SECONDS = 0.38, 0.5, 8  # likeness; of the shorter of the two; of music in common
SMOOTHING_SECONDS = 3
REACH, SLIP_COST = 20, 0.35  # fine frames that the last pass may move a note, and the cost of each one more or less


@dataclass(frozen=True)
class Sync:
    notes: Notes  # in the song's seconds and key
    start: float  # the seconds of the song that the cover plays
    end: float
    semitones: int  # by which the cover was moved
    offset: float  # seconds by which it was delayed, at the middle
    match: float


def synchronise(cover: Notes, song: NoteActivations) -> Sync:
    """Raises AudioError if the cover is not of this song."""
    heard = _coarse(nt.strongest_by_pitch_class(np.maximum(song.frame, song.melody[:, :KEYS])), FRAME_RATE)
    played = _coarse(_rolls(cover, int(cover["offset"].max() * FINE_RATE) + 2)[1], FINE_RATE)
    products = cross_correlation(heard, played)
    profiles = [heard.sum(0) @ np.roll(played.sum(0), shift) for shift in range(12)]
    shifts = {int(products.max(0).argmax()), *np.argsort(profiles)[-3:].tolist()}
    paths = {shift: _warping_path(np.roll(played, shift, 1), heard) for shift in sorted(shifts)}
    shift = max(paths, key=lambda each: paths[each][0])
    rows, columns = paths[shift][1].T
    times, delays = (rows + 0.5) / COARSE_RATE, _smoothed((columns - rows) / COARSE_RATE)
    semitones = (shift + 5) % 12 - 5
    notes = nt.on_keyboard(
        nt.transpose(cover[(cover["onset"] > times[0] - 0.5) & (cover["onset"] < times[-1] + 0.5)], semitones)
    )
    notes = nt.retime(notes, lambda time: time + np.interp(time, times, delays))
    for _ in range(2):
        notes = _on_the_strikes(notes, song)
    start, end = (float(times[side] + delays[side]) for side in (0, -1))
    match = _likeness(notes, heard, start, end)
    share = max((times[-1] - times[0]) / (np.ptp(cover["onset"]) + 1), (end - start) * COARSE_RATE / len(heard))
    if match < LEAST_MATCH or share < LEAST_SHARE or end - start < LEAST_SECONDS:
        raise AudioError(f"the cover does not follow the song (match {match:.2f} over {end - start:.0f} s)")
    return Sync(notes, start, end, semitones, float(np.median(delays)), match)


def _smoothed(delays: Array) -> Array:
    """A warping path can dodge from frame to frame, where a player's tempo drifts."""
    half = min(SMOOTHING_SECONDS * COARSE_RATE // 2, len(delays) - 1)
    mirrored = np.pad(delays, half, mode="reflect", reflect_type="odd")
    return moving_average(mirrored, 2 * half + 1)[half : len(mirrored) - half]


def _likeness(notes: Notes, heard: Array, start: float, end: float) -> float:
    """The correlation of how the pitch classes change. Any two pieces in one key share which they are."""
    played = _coarse(_rolls(notes, len(heard) * FINE_RATE // COARSE_RATE)[1], FINE_RATE)
    span = slice(max(int(start * COARSE_RATE), 0), min(int(end * COARSE_RATE) + 1, len(heard)))
    ours, theirs = ((each - moving_average(each, 4 * COARSE_RATE))[span].ravel() for each in (played, heard))
    return float(ours @ theirs / (np.linalg.norm(ours) * np.linalg.norm(theirs) + 1e-6))


def _rolls(notes: Notes, frames: int) -> tuple[Array, Array]:
    """Strikes and held notes by pitch class, at FINE_RATE."""
    struck, held = nt.piano_roll(nt.retime(notes, lambda time: time * FINE_RATE), frames)
    return nt.strongest_by_pitch_class(struck > 0).astype(np.float32), nt.strongest_by_pitch_class(held > 0).astype(
        np.float32
    )


def _coarse(chroma: Array, rate: int) -> Array:
    edges = np.arange(0, len(chroma) + rate // COARSE_RATE, rate // COARSE_RATE)
    return unit_rows(moving_average(span_means(chroma, edges), 3)).astype(np.float32)


def _warping_path(played: Array, heard: Array) -> tuple[float, Array]:
    """The best local path by steps of (1, 1), (2, 1) and (1, 2), as its score and its rows of (played, heard)."""
    moves = np.zeros((len(played), len(heard)), np.uint8)
    one_back, two_back, nothing = np.zeros((3, len(heard) + 2), np.float32)
    best, end = 0.0, (0, 0)
    for row, frame in enumerate(played):
        options = np.stack([nothing[2:], one_back[1:-1], two_back[1:-1] - BEND_COST, one_back[:-2] - BEND_COST])
        moves[row], one_back, two_back = options.argmax(0), two_back, one_back
        one_back[2:] = options.max(0) + heard @ frame - CHANCE
        if (top := float(one_back.max())) > best:
            best, end = top, (row, int(one_back[2:].argmax()))
    path = [end]
    while move := moves[path[-1]]:
        path.append((path[-1][0] - 1 - (move == 2), path[-1][1] - 1 - (move == 3)))
    return best, np.array(path[::-1], int)


def _on_the_strikes(notes: Notes, song: NoteActivations) -> Notes:
    """Viterbi over the delay at each moment, which changes by a frame at a time."""
    onsets = nt.strongest_by_pitch_class(song.onset)
    heard = np.repeat(onsets, 2, 0)
    heard = np.pad((heard + np.roll(heard, -1, 0)) / 2 - moving_average(heard, FINE_RATE), ((REACH, REACH), (0, 0)))
    struck, _ = _rolls(notes, len(heard) - 2 * REACH)
    scores = np.einsum("tc,tcd->td", struck, np.lib.stride_tricks.sliding_window_view(heard, 2 * REACH + 1, 0))
    scores -= struck.any(1, keepdims=True) * 0.004 * np.abs(np.arange(-REACH, REACH + 1))
    frames = np.flatnonzero(struck.any(1))
    if not len(frames):
        return notes
    slips = np.abs(np.subtract.outer(*[np.arange(2 * REACH + 1)] * 2))
    total, previous = scores[frames[0]], []
    for frame, gap in zip(frames[1:], np.diff(frames), strict=True):
        options = total - SLIP_COST * slips * (1 + slips / gap) / 2
        previous.append(options.argmax(1))
        total = options.max(1) + scores[frame]
    path = [int(total.argmax())]
    for choices in reversed(previous):
        path.append(int(choices[path[-1]]))
    delays = moving_average((np.array(path[::-1]) - REACH) / FINE_RATE, 3)
    return nt.retime(notes, lambda time: time + np.interp(time, frames / FINE_RATE, delays))
