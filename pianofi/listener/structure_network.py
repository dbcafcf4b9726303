"""The listener's second stage: beats, downbeats and chords, from the spectrum and what the note network heard."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from pianofi.listener.network import Heard, log_spectrum
from pianofi.nn.layers import TimeConvolutions
from pianofi.score.harmony import QUALITIES
from pianofi.score.notes import KEYS, LOWEST_KEY

BANDS = 32  # of the coarse spectrum, each three semitones wide
TONAL_VIEWS = 5
WIDTH, CHORD_WIDTH = 48, 24
CHORD_STRIDE = 4  # frames per chord frame
REACH = 400  # frames of context that an output depends on, each way


class Summary(NamedTuple):
    """What the second stage reads, per frame of the note network."""

    bands: Tensor  # (batch, 2 * frames, BANDS) log power
    tonal: Tensor  # (batch, frames, TONAL_VIEWS, 12) by pitch class: notes, onsets, bass, melody, melody onsets


class Structure(NamedTuple):
    beat: Tensor  # (batch, frames) logits
    downbeat: Tensor  # (batch, frames) logits, given that the frame holds a beat
    chord: Tensor  # (batch, frames / CHORD_STRIDE, chords) logits


def by_pitch_class(keys: Tensor) -> Tensor:
    octaves = functional.pad(keys, (LOWEST_KEY % 12, -(LOWEST_KEY + KEYS) % 12))
    return torch.unflatten(octaves, -1, (-1, 12)).sum(-2)


def summarise(power: Tensor, heard: Heard) -> Summary:
    bands = log_spectrum(power[:, :, 1, -9 * BANDS :].unflatten(-1, (BANDS, 9)).mean(-1))
    bass, melody = (line.softmax(-1)[..., :KEYS] for line in (heard.bass, heard.melody))
    views = (heard.frame.sigmoid(), heard.onset.sigmoid(), bass, melody, melody * heard.melody_onset.sigmoid())
    return Summary(bands, torch.stack([by_pitch_class(view) for view in views], 2))


class AroundTheOctave(nn.Module):
    """A layer over (batch, time, 12, channels) that reads every pitch class relative to its own."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.linear = nn.Linear(12 * channels, width)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(self.linear(torch.cat([x.roll(-interval, 2) for interval in range(12)], -1)))


class StructureNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.intervals = AroundTheOctave(3 * TONAL_VIEWS, CHORD_WIDTH)
        self.chord_time = TimeConvolutions(CHORD_WIDTH, (1, 2, 4))
        self.relations = AroundTheOctave(CHORD_WIDTH, CHORD_WIDTH)
        self.qualities = nn.Linear(CHORD_WIDTH, len(QUALITIES))
        self.no_chord = nn.Linear(CHORD_WIDTH, 1)
        self.attacks = nn.Conv1d(2 * BANDS, WIDTH, 4, stride=2, padding=1)
        self.changes = nn.Linear(6 * TONAL_VIEWS + CHORD_WIDTH, WIDTH)
        self.time = TimeConvolutions(WIDTH, (1, 2, 4, 8, 16, 32, 64, 1, 3, 6, 12, 24, 48, 96, 2, 1), dropout=0.1)
        self.norm = nn.LayerNorm(WIDTH)
        self.beats = nn.Linear(WIDTH, 2)

    def forward(self, summary: Summary) -> Structure:
        tonal, frames = summary.tonal.sqrt(), summary.tonal.shape[1]
        coarse = _pooled(tonal, CHORD_STRIDE, CHORD_STRIDE)
        coarse = torch.cat([coarse, _pooled(coarse, 7, 1), _pooled(coarse, 41, 1)], 2)  # now, the beat, and the key
        roots = self.intervals(coarse.mT).transpose(1, 2)
        roots = self.chord_time(roots.flatten(0, 1)).unflatten(0, (-1, 12)).transpose(1, 2)
        roots = roots + self.relations(roots)
        harmony = roots.max(2).values
        chord = torch.cat([self.qualities(roots).mT.flatten(2), self.no_chord(harmony)], -1)

        level = summary.bands - _pooled(summary.bands, 201, 1)
        rise = 3 * torch.diff(level, dim=1, prepend=level[:, :1]).relu()
        novelty = [tonal.mean(-1), tonal.amax(-1), *(_novelty(tonal, span) for span in (3, 7, 15, 31))]
        harmony = harmony.repeat_interleave(CHORD_STRIDE, 1)[:, :frames]
        x = self.attacks(torch.cat([level, rise], -1).mT).mT + self.changes(torch.cat([*novelty, harmony / 4], -1))
        beat, downbeat = self.beats(self.norm(self.time(torch.relu(x)))).unbind(-1)
        return Structure(beat, downbeat, chord)


def _pooled(x: Tensor, size: int, stride: int) -> Tensor:
    """Means over time: centred if the stride is 1, else of consecutive groups."""
    starts = torch.arange(0, x.shape[1], stride, device=x.device) - (size // 2 if stride == 1 else 0)
    first, last = starts.clamp(min=0), (starts + size).clamp(max=x.shape[1])
    sums = functional.pad(x.flatten(2), (0, 0, 1, 0)).cumsum(1, dtype=torch.float64)
    means = (sums[:, last] - sums[:, first]) / (last - first)[:, None]
    return torch.unflatten(means.to(x.dtype), 2, x.shape[2:])


def _novelty(tonal: Tensor, span: int) -> Tensor:
    """How much the `span` frames after each frame differ from the `span` before it."""
    sums = functional.pad(tonal, (0, 0, 0, 0, span + 1, span - 1)).cumsum(1)
    change = (sums[:, 2 * span :] - 2 * sums[:, span:-span] + sums[:, : -2 * span]) / span
    return change.square().sum(-1).sqrt()
