"""The arranger: the listener's transcriber, fine-tuned behind a style gate and attention across pitch and time."""

import math

import torch
from torch import Tensor, nn

from pianofi.listener.network import WIDTH, Transcriber
from pianofi.nn.transformer import Block, rotary_rates, rotation
from pianofi.services.amt_apc.cues import CUES, PITCHES
from pianofi.services.amt_apc.style import STYLE_SIZE

KEYS = len(PITCHES)
WINDOW = 64  # steps that attention across time spans
BAR_STEPS = 16
LAYERS, HEADS = 2, 2
# Periods of the rotary positions: octaves and their divisions in keys, bars and their divisions in steps.
PITCH_PERIODS, TIME_PERIODS = (3, 4, 12 / 5, 12, 40, 176), (2, 4, 8, 16, 40, 160)


class StyleGate(nn.Module):
    """Eq. 1: h <- r h + (1 - r) h_sv, where the gate r sees only h."""

    def __init__(self) -> None:
        super().__init__()
        self.style = nn.Linear(STYLE_SIZE, WIDTH)
        self.hidden = nn.Linear(WIDTH, WIDTH)
        self.gate = nn.Linear(WIDTH, WIDTH)
        nn.init.normal_(self.style.weight, std=2.0)  # histograms differ by tenths
        nn.init.constant_(self.gate.bias, 1.5)  # mostly open, so that training starts near the transcription

    def forward(self, h: Tensor, style: Tensor) -> Tensor:
        r = torch.sigmoid(self.gate(torch.relu(self.hidden(h))))
        return torch.lerp(self.style(style - 1 / 8)[:, None, None], h, r)


class Arranger(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.cues = nn.Linear(CUES, WIDTH)
        self.key_embedding = nn.Parameter(torch.zeros(KEYS, WIDTH))
        self.register = nn.Linear(8, WIDTH)
        self.position_embedding = nn.Parameter(torch.zeros(BAR_STEPS, WIDTH))
        self.style_gate = StyleGate()
        self.across_pitch = nn.ModuleList(Block(WIDTH, HEADS, 2 * WIDTH) for _ in range(LAYERS))
        self.across_time = nn.ModuleList(Block(WIDTH, HEADS, 2 * WIDTH) for _ in range(LAYERS))
        self.transcriber = Transcriber()

    def forward(self, features: Tensor, cues: Tensor, positions: Tensor, style: Tensor) -> Tensor:
        """Onset, frame and velocity logits as (batch, steps, keys, 3)."""
        batch, steps = positions.shape
        keys = torch.arange(KEYS, device=style.device)
        register = torch.cos(keys[:, None] * torch.arange(1, 9, device=style.device) * math.pi / KEYS)
        h = features.float() + 4 * self.cues(cues) + (self.key_embedding + 2 * self.register(register))
        h = self.style_gate(h + 4 * self.position_embedding[positions % BAR_STEPS][:, :, None], style)
        by_pitch, by_time = (
            rotation(places, rotary_rates(2 * math.pi / style.new_tensor(periods), WIDTH, HEADS), len(periods))
            for places, periods in ((keys, PITCH_PERIODS), (torch.arange(steps, device=style.device), TIME_PERIODS))
        )
        for across_pitch, across_time in zip(self.across_pitch, self.across_time, strict=True):
            h = across_pitch(h.flatten(0, 1), by_pitch).unflatten(0, (batch, steps))
            h = across_time(h.transpose(1, 2).flatten(0, 1), by_time).unflatten(0, (batch, KEYS)).transpose(1, 2)
        logits: Tensor = self.transcriber(h)
        return logits
