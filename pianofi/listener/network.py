"""The listener's note network: convolutions that are shared across the keys, over stacked harmonics."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_weights

from pianofi.audio.spectrum import BINS_PER_SEMITONE, SEMITONES, SPECTRUM_RATE
from pianofi.nn.layers import TimeConvolutions
from pianofi.score.notes import KEYS

FRAME_RATE = SPECTRUM_RATE // 2  # of everything that the note network puts out
WIDTH, CONTEXT_WIDTH = 48, 64
HARMONICS = (-12, 0, 7, 12, 19, 24, 28, 31, 34, 36, 38, 40)  # semitones from the key to each partial that it reads
BELOW, VIEWS = -min(HARMONICS), 4
STEM_FRAMES = 32  # stacked at once, so that they stay in the processor's cache
REACH = 48  # frames of context that an output depends on, each way
POWER_FLOOR = 3e-7
REST = KEYS  # the class that follows the keys where a line is silent


class Heard(NamedTuple):
    """Logits as (batch, frames, keys). The three lines have one more class, REST."""

    onset: Tensor
    frame: Tensor
    velocity: Tensor
    melody: Tensor  # the tune, whoever has it
    voice: Tensor  # the tune where it is sung
    bass: Tensor
    melody_onset: Tensor  # given that the tune is on this key, a new note starts
    features: Tensor  # (batch, frames, keys, WIDTH): what the transcriber reads


def log_spectrum(power: Tensor) -> Tensor:
    """Roughly zero-centred log power."""
    return torch.log(power + POWER_FLOOR) / 4 + 2


class Block(nn.Module):
    """A residual convolution over (batch, WIDTH, frames, keys). A spacing of 0 leaves that axis alone."""

    def __init__(self, frames_apart: int, keys_apart: int) -> None:
        super().__init__()
        spacing = (frames_apart, keys_apart)
        kernel = (3 if frames_apart else 1, 3 if keys_apart else 1)
        dilation = (frames_apart or 1, keys_apart or 1)
        self.convolution = nn.Conv2d(WIDTH, WIDTH, kernel, padding=spacing, dilation=dilation, bias=False)
        self.norm = nn.BatchNorm2d(WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        if self.training:
            return x + torch.relu_(self.norm(self.convolution(x)))
        norm, convolution = self.norm, self.convolution  # folded into one, which saves two passes over x
        assert norm.running_mean is not None and norm.running_var is not None
        weight, bias = fuse_conv_bn_weights(
            convolution.weight, None, norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias
        )
        # x + relu(c) is max(x + c, x), and the middle tap can add x: one more pass saved.
        itself = nn.init.dirac_(torch.empty_like(weight))
        return functional.conv2d(x, weight + itself, bias, 1, convolution.padding, convolution.dilation).clamp_min_(x)


class Transcriber(nn.Module):
    """The last layers, from each key's features to its onset, frame and velocity logits."""

    def __init__(self) -> None:
        super().__init__()
        self.hidden = nn.Linear(WIDTH, WIDTH // 2)
        self.out = nn.Linear(WIDTH // 2, 3)
        self.out.bias.data = torch.tensor([-4.0, -3.0, 0.0])

    def forward(self, features: Tensor) -> Tensor:
        logits: Tensor = self.out(torch.relu(self.hidden(features)))
        return logits


class NoteNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Linear(len(HARMONICS) * VIEWS * BINS_PER_SEMITONE, WIDTH)
        self.key_embedding = nn.Parameter(torch.zeros(KEYS, WIDTH))
        self.local = nn.Sequential(Block(1, 1), Block(0, 12), Block(2, 0))
        self.pool = nn.Linear(2 * WIDTH, CONTEXT_WIDTH)
        self.context = TimeConvolutions(CONTEXT_WIDTH, (1, 2, 4, 8, 16))
        self.spread = nn.Linear(CONTEXT_WIDTH, WIDTH)
        self.wide = nn.Sequential(Block(4, 0), Block(0, 7), Block(1, 2), Block(0, 12), Block(8, 0))
        self.norm = nn.BatchNorm2d(WIDTH)
        self.transcriber = Transcriber()
        self.lines = nn.Linear(WIDTH, 4)
        self.rests = nn.Linear(CONTEXT_WIDTH, 3)

    def forward(self, power: Tensor) -> Heard:
        """From (batch, 2 * frames, windows, bins) of `power_spectrum`."""
        stems = [self.stem(_harmonic_stack(part)) for part in _views(power).split(STEM_FRAMES, 3)]
        x = torch.cat([each.view(len(power), -1, KEYS, WIDTH) for each in stems], 1).add_(self.key_embedding).relu_()
        x = self.local(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        context = self.context(self.pool(torch.cat([x.amax(2), x.mean(2)], -1)))
        x = x + self.spread(context)[:, :, None]
        features = self.norm(self.wide(x.permute(0, 3, 1, 2))).permute(0, 2, 3, 1)
        onset, frame, velocity = self.transcriber(features).unbind(-1)
        lines, melody_onset = self.lines(features).split(3, -1)
        melody, voice, bass = torch.cat([lines, self.rests(context)[:, :, None]], 2).unbind(-1)
        return Heard(onset, frame, velocity, melody, voice, bass, melody_onset[..., 0], features)


def _views(power: Tensor) -> Tensor:
    """Level, two kinds of peakiness, and attack, as (VIEWS, BINS_PER_SEMITONE, batch, frames, padded semitones)."""
    long, short = log_spectrum(power[:, ::2, 0]), log_spectrum(power[:, :, 1])
    bins = torch.arange(long.shape[-1], device=power.device)
    near = ((bins[:, None] - bins).abs() <= 7).float()
    peaks = 2 * (torch.diag(torch.ones_like(near[0])) - near / near.sum(0))  # a product is quicker than pooling
    attack = 2 * torch.diff(short[:, 1::2], dim=1, prepend=short[:, :1])
    views = torch.stack((long, long @ peaks, short[:, ::2] @ peaks, attack)).unflatten(-1, (SEMITONES, -1))
    return functional.pad(views.permute(0, 4, 1, 2, 3), (BELOW, KEYS + max(HARMONICS) - SEMITONES)).contiguous()


def _harmonic_stack(views: Tensor) -> Tensor:
    """A row for each frame and key, of the bins around its partials."""
    # Stacked with the keys last, where they are copied a row at a time, and then only viewed the other way.
    stacked = torch.stack([views[..., BELOW + shift : BELOW + shift + KEYS] for shift in HARMONICS])
    return stacked.flatten(0, 2).flatten(1).T
