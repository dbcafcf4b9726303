"""A cover as piano music: whether it can be played, how it is written, and its top line. Times are seconds."""

from collections.abc import Sequence

import numpy as np

from pianofi.arrays import Array
from pianofi.score import notes as nt
from pianofi.score.hands import FINGERS, SPAN
from pianofi.score.notes import Notes

TOGETHER = 0.03  # notes this close are one strike
LEGATO = 0.06  # a key that overlaps the next strike by less is not held
FASTEST_TRAVEL = 100  # keys per second


def strikes(notes: Notes) -> list[Notes]:
    groups: list[Notes] = []
    start = 0
    while start < len(notes):
        end = int(notes["onset"].searchsorted(notes["onset"][start] + TOGETHER, side="right"))
        groups.append(notes[start:end])
        start = end
    return groups


def keys_down(notes: Notes, time: float) -> Array:
    begun = notes[: notes["onset"].searchsorted(time + TOGETHER, side="right")]
    return np.unique(begun["pitch"][(begun["onset"] >= time) | (begun["offset"] > time + LEGATO)])


def playable_share(tracks: Sequence[Notes]) -> float:
    """The share of strikes that hands can make. Two tracks are two hands, whose held keys and travel count too."""
    possible = []
    if len(tracks) == 2:
        for hand in tracks:
            moves = strikes(hand)
            for previous, strike in zip(moves[:1] + moves, moves, strict=False):
                time, reach = strike["onset"][0], np.ptp(np.append(previous["pitch"], strike["pitch"]))
                in_time = reach <= SPAN + FASTEST_TRAVEL * (time - previous["onset"][0])
                possible.append(in_time and _fits_a_hand(keys_down(hand, time)))
    else:
        for strike in strikes(nt.merge(*tracks)):
            keys = np.unique(strike["pitch"])
            left = min(FINGERS, int(np.sum(keys <= keys[0] + SPAN)))
            possible.append(_fits_a_hand(keys[left:]))
    return float(np.mean(possible))


def texture(notes: Notes) -> dict[str, float]:
    return {
        "notes_per_s": len(notes) / max(notes["offset"].max() - notes["onset"][0], 1),
        "notes_per_strike": len(notes) / len(strikes(notes)),
        "pitch_sd": float(notes["pitch"].std()),
        "velocity_sd": float(notes["velocity"].std()),
    }


def top_line(tracks: Sequence[Notes]) -> Notes:
    """The upper track's notes that no held key lies above, each until the next at the latest."""
    everything, upper = nt.merge(*tracks), max(tracks, key=lambda track: float(track["pitch"].mean()))
    return nt.monophonic(upper[[note["pitch"] >= keys_down(everything, note["onset"]).max() for note in upper]])


def _fits_a_hand(keys: Array) -> bool:
    return not len(keys) or bool(len(keys) <= FINGERS and np.ptp(keys) <= SPAN)
