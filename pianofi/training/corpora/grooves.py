"""Played drum parts from the Groove MIDI data set."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import symusic

from pianofi.score.grid import STEPS_PER_BEAT
from pianofi.score.midi import track_notes
from pianofi.score.notes import Notes

GENERAL_MIDI_OF_PAD = {22: 42, 26: 46, 58: 43}  # the electronic kit's edge and rim sounds
MIN_BARS = 4


@dataclass(frozen=True)
class Groove:
    hits: Notes  # in steps, from a downbeat, in 4/4
    bars: int
    tempo_bpm: float
    swung: bool


def read_grooves(folder: Path) -> list[Groove]:
    grooves = []
    for index in sorted(folder.rglob("info.csv")):
        for row in csv.DictReader(index.read_text().splitlines()):
            if row["beat_type"] != "beat" or row["time_signature"] != "4-4":
                continue
            score = symusic.Score(index.parent / row["midi_filename"])
            hits = track_notes(score.tracks[0], STEPS_PER_BEAT / score.tpq)
            hits["pitch"] = [GENERAL_MIDI_OF_PAD.get(pad, pad) for pad in hits["pitch"].tolist()]
            phase = hits["onset"] / STEPS_PER_BEAT % 1
            swung = np.sum(np.abs(phase - 2 / 3) < 0.06) > np.sum(np.abs(phase - 1 / 2) < 0.06)
            bars = int(hits["onset"].max() // (4 * STEPS_PER_BEAT))
            if bars >= MIN_BARS:
                grooves.append(Groove(hits, bars, float(row["bpm"]), bool(swung)))
    return grooves
