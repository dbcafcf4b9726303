"""The network. Its parts carry the names that the published checkpoints give them."""

import math
import pickle
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from pianofi.cancellation import checkpoint
from pianofi.errors import UsageError
from pianofi.score.notes import KEYS

BANDS, WINDOW, MARGIN = 256, 512, 32  # mel bands; frames put out at once, and frames of context on each side
CHANNELS, KERNEL, STYLE_SIZE, VELOCITIES = 4, 5, 24, 128
HEADS = {"onset": 1, "offset": 1, "mpe": 1, "velocity": VELOCITIES}


@dataclass(frozen=True)
class Size:
    width: int = 256
    heads: int = 4
    hidden: int = 512
    chunk: int = 4096  # tokens through a block at once on a CPU, which bounds memory; a GPU takes 16 times as many


class Attention(nn.Module):
    def __init__(self, size: Size) -> None:
        super().__init__()
        self.heads = size.heads
        self.fc_q, self.fc_k, self.fc_v, self.fc_o = (nn.Linear(size.width, size.width) for _ in range(4))

    def forward(self, x: Tensor, source: Tensor) -> Tensor:
        parts = (self.fc_q(x), self.fc_k(source), self.fc_v(source))
        query, key, value = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in parts)
        attended: Tensor = self.fc_o(
            functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        )
        return attended


class Block(nn.Module):
    """Post-norm, with one LayerNorm for all of its sublayers."""

    def __init__(self, size: Size, to_itself: bool = True, to_bands: bool = False) -> None:
        super().__init__()
        self.layer_norm = nn.LayerNorm(size.width)
        self.self_attention = Attention(size) if to_itself else None
        self.encoder_attention = Attention(size) if to_bands else None
        layers = {"fc_1": nn.Linear(size.width, size.hidden), "fc_2": nn.Linear(size.hidden, size.width)}
        self.positionwise_feedforward = nn.ModuleDict(layers)

    def forward(self, x: Tensor, bands: Tensor | None = None) -> Tensor:
        if self.self_attention:
            x = self.layer_norm(x + self.self_attention(x, x))
        if self.encoder_attention:
            x = self.layer_norm(x + self.encoder_attention(x, bands))
        fed = self.positionwise_feedforward["fc_2"](self.positionwise_feedforward["fc_1"](x).relu_())
        normed: Tensor = self.layer_norm(x + fed)
        return normed


class Encoder(nn.Module):
    def __init__(self, size: Size) -> None:
        super().__init__()
        self.conv = nn.Conv2d(1, CHANNELS, (1, KERNEL))
        self.tok_embedding_freq = nn.Linear(CHANNELS * (2 * MARGIN + 2 - KERNEL), size.width)
        self.pos_embedding_freq = nn.Embedding(BANDS, size.width)
        self.layers_freq = nn.Sequential(*(Block(size) for _ in range(3)))

    def forward(self, surroundings: Tensor) -> Tensor:
        """From (frames, bands, 2 * MARGIN + 1) to (frames, bands, width)."""
        tokens = self.tok_embedding_freq(self.conv(surroundings[:, None]).transpose(1, 2).flatten(2))
        bands: Tensor = self.layers_freq(tokens * math.sqrt(tokens.shape[-1]) + self.pos_embedding_freq.weight)
        return bands


class Decoder(nn.Module):
    def __init__(self, size: Size) -> None:
        super().__init__()
        self.pos_embedding_freq = nn.Embedding(KEYS, size.width)
        self.layer_zero_freq = Block(size, to_itself=False, to_bands=True)
        self.layers_freq = nn.ModuleList(Block(size, to_bands=True) for _ in range(2))
        self.pos_embedding_time = nn.Embedding(WINDOW, size.width)
        self.layers_time = nn.Sequential(*(Block(size) for _ in range(3)))
        for name, outputs in HEADS.items():  # the "freq" heads serve only in training, but are in every checkpoint
            for axis in ("freq", "time"):
                self.add_module(f"fc_{name}_{axis}", nn.Linear(size.width, outputs))

    def across_keys(self, bands: Tensor) -> Tensor:
        keys = self.pos_embedding_freq.weight.expand(len(bands), -1, -1)
        for block in (self.layer_zero_freq, *self.layers_freq):
            keys = block(keys, bands)
        return keys

    def across_time(self, keys: Tensor) -> Tensor:
        """From (keys, WINDOW, width) to onset, offset and frame probabilities and the velocity, as a last axis."""
        x = self.layers_time(keys * math.sqrt(keys.shape[-1]) + self.pos_embedding_time.weight)
        *rolls, velocity = (self.get_submodule(f"fc_{name}_time")(x) for name in HEADS)
        return torch.cat([*(roll.sigmoid() for roll in rolls), velocity.argmax(-1, keepdim=True)], -1)


class Hft(nn.Module):
    def __init__(self, styled: bool, size: Size = Size()) -> None:
        super().__init__()
        self.styled, self.size = styled, size
        self.encoder, self.decoder = Encoder(size), Decoder(size)
        if styled:
            self.fc_sv = nn.Linear(STYLE_SIZE, size.width)
            self.gate_sv = nn.Sequential(
                nn.Linear(size.width, size.width), nn.ReLU(), nn.Linear(size.width, size.width)
            )

    def forward(self, mel: Tensor, style: Tensor | None = None) -> Tensor:
        """From (WINDOW + 2 * MARGIN, BANDS) to (WINDOW, KEYS, 4). Frames are independent at first, and keys after."""
        tokens, keys = self.size.chunk * (16 if mel.is_cuda else 1), []
        for frames in mel.unfold(0, 2 * MARGIN + 1, 1).split(max(tokens // BANDS, 1)):
            checkpoint()
            bands = self.encoder(frames)
            if style is not None and self.styled:
                bands = torch.lerp(self.fc_sv(style), bands, self.gate_sv(bands).sigmoid())
            keys.append(self.decoder.across_keys(bands))
        rows = torch.cat(keys).transpose(0, 1).split(max(tokens // WINDOW, 1))
        return torch.cat([self.decoder.across_time(row) for row in rows]).transpose(0, 1)


def load_checkpoint(path: Path) -> Hft:
    """Strictly, as tensors only, so that no code in the file is run. The file is only read."""
    try:
        state = torch.load(path, "cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, ValueError, LookupError) as error:
        raise UsageError(f"{path}: not a checkpoint that holds only tensors") from error
    try:
        network = Hft(styled="fc_sv.weight" in state)
        network.load_state_dict(state)
    except (RuntimeError, TypeError, AttributeError) as error:
        detail = str(error).splitlines()[-1].strip()[:160]
        raise UsageError(f"{path}: not AMT-APC's hFT network ({detail})") from error
    return network.eval()
