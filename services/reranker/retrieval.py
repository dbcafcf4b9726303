"""How near a candidate's bars are to bars that pianists wrote."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import torch

from pianofi.arrays import Array
from pianofi.errors import UsageError
from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT, Grid
from pianofi.score.midi import MIDI_SUFFIXES, read_midi
from pianofi.score.notes import Notes
from pianofi.score.performance import Performance

FORMAT_VERSION = 1
MAX_BARS = 20000
POSITIONS, REGISTERS, INTERVALS = 16, (48, 60, 72), 24
FEATURES = POSITIONS * (len(REGISTERS) + 1) + INTERVALS
NEIGHBOURS = 3


def bar_features(notes: Notes, grid: Grid) -> Array:
    """A unit vector for each bar with notes: where each register is struck, and the intervals above its lowest note."""
    notes = nt.excerpt(nt.snap(notes), 0, grid.step_count)
    steps = notes["onset"].astype(int)
    bars = np.searchsorted(grid.bar_edges * STEPS_PER_BEAT, steps, side="right") - 1
    lowest = np.full(len(grid.bar_edges), 127)
    np.minimum.at(lowest, bars, notes["pitch"])
    interval = notes["pitch"] - lowest[bars]
    counts = np.zeros((len(lowest), FEATURES), np.float32)
    np.add.at(
        counts, (bars, np.digitize(notes["pitch"], REGISTERS) * POSITIONS + grid.step_positions[steps] % POSITIONS), 1
    )
    np.add.at(counts, (bars, FEATURES - INTERVALS + np.where(interval < 12, interval, 12 + interval % 12)), 1)
    features = np.sqrt(counts[counts.any(1)])
    return np.asarray(features / np.linalg.norm(features, axis=1, keepdims=True))


def arrangements_in(folder: Path, report: Callable[[UsageError], None]) -> Iterator[tuple[Notes, Grid]]:
    """The MIDI files in a folder, in steps of their own beats. One that cannot be read is reported and left out."""
    for path in sorted(path for path in folder.rglob("*") if path.suffix.lower() in MIDI_SUFFIXES):
        try:
            midi = read_midi(path, with_beats=True)
        except UsageError as error:
            report(error)
            continue
        if len(midi.beats) > 1 and len(midi.downbeats):
            beats = np.arange(len(midi.beats) - 1)
            starts = np.append(0, np.searchsorted(midi.beats, midi.downbeats - 0.01))
            grid = Grid(midi.beats, beats - starts[np.searchsorted(starts, beats, side="right") - 1])
            yield nt.retime(nt.merge(*midi.tracks), grid.steps), grid


@dataclass(frozen=True)
class Index:
    bars: Array  # (bars, FEATURES)

    @classmethod
    def build(cls, arrangements: Iterable[tuple[Notes, Grid]]) -> "Index":
        """From notes in steps of their grids. Of more than MAX_BARS distinct bars, a fixed sample is kept."""
        features = [bar_features(notes, grid).astype(np.float16) for notes, grid in arrangements]
        bars = np.unique(np.concatenate([np.empty((0, FEATURES), np.float16), *features]), axis=0)
        if len(bars) < NEIGHBOURS:
            raise UsageError("too few bars for an index")
        return cls(np.random.default_rng(0).permutation(bars)[:MAX_BARS].astype(np.float32))

    @classmethod
    def load(cls, path: Path) -> "Index":
        try:
            with np.load(path) as stored:
                if stored["format_version"] == FORMAT_VERSION:
                    return cls(stored["bars"].astype(np.float32))
        except (ValueError, KeyError, TypeError, EOFError, BadZipFile):
            pass
        raise UsageError(f"{path}: not a retrieval index of format {FORMAT_VERSION}; see `pianofi data index`")

    def to_bytes(self) -> bytes:
        np.savez_compressed(buffer := io.BytesIO(), format_version=FORMAT_VERSION, bars=self.bars.astype(np.float16))
        return buffer.getvalue()

    def nearness(self, performance: Performance) -> float:
        """The mean cosine between each bar and its nearest neighbours."""
        bars, index = torch.from_numpy(bar_features(performance.notes, performance.grid)), torch.from_numpy(self.bars)
        return float(torch.cat([(part @ index.T).topk(NEIGHBOURS).values for part in bars.split(256)]).mean())
