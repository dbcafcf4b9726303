"""The transformer block of GPT-NeoX: parallel residuals, and rotary positions on part of each head."""

from typing import TypeAlias

import torch
from torch import Tensor, nn
from torch.nn import functional

Rotation: TypeAlias = tuple[Tensor, Tensor]  # cosines and sines, as (..., positions, pairs)


def rotation(positions: Tensor, frequencies: Tensor) -> Rotation:
    angles = positions[..., None] * frequencies
    return angles.cos(), angles.sin()


class Block(nn.Module):
    """Starts as the identity, so that it can be added to a network that is already trained."""

    def __init__(self, width: int, heads: int, hidden: int) -> None:
        super().__init__()
        self.heads = heads
        self.input_layernorm = nn.LayerNorm(width)
        self.query_key_value = nn.Linear(width, 3 * width)
        self.dense = nn.Linear(width, width)
        self.post_attention_layernorm = nn.LayerNorm(width)
        self.dense_in = nn.Linear(width, hidden)
        self.dense_out = nn.Linear(hidden, width)
        for parameter in (*self.dense.parameters(), *self.dense_out.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, x: Tensor, turn: Rotation, causal: bool = False) -> Tensor:
        """Over (batch, positions, width)."""
        return self.finish(x, functional.scaled_dot_product_attention(*self.project(x, turn), is_causal=causal))

    def project(self, x: Tensor, turn: Rotation) -> tuple[Tensor, Tensor, Tensor]:
        """Queries, keys and values as (batch, heads, positions, size)."""
        fused = self.query_key_value(self.input_layernorm(x)).unflatten(-1, (self.heads, 3, -1)).permute(3, 0, 2, 1, 4)
        cos, sin = turn
        pairs = cos.shape[-1]
        turned, value = fused.split((2, 1))
        first, second, rest = turned.split((pairs, pairs, turned.shape[-1] - 2 * pairs), -1)
        query, key = torch.cat([first * cos - second * sin, second * cos + first * sin, rest], -1)
        return query, key, value.squeeze(0)

    def finish(self, x: Tensor, attended: Tensor) -> Tensor:
        fed: Tensor = self.dense_out(functional.gelu(self.dense_in(self.post_attention_layernorm(x))))
        return fed.add_(x).add_(self.dense(attended.transpose(1, 2).flatten(2)))
