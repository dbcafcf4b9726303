"""The transformer block of GPT-NeoX: parallel residuals, and rotary positions on part of each head.

Several heads may share their keys and values, which a sampler then has less of to read at every step.
"""

from typing import TypeAlias

from torch import Tensor, nn
from torch.nn import functional

Rotation: TypeAlias = tuple[Tensor, Tensor, Tensor, int]


def rotary_rates(frequencies: Tensor, width: int, heads: int, sharing: int = 1) -> Tensor:
    """For each output of the fused projection, its frequency: as (either, first, second) of a rotated pair."""
    pairs, rates = len(frequencies), frequencies.new_zeros(3, heads // sharing, sharing + 2, width // heads)
    rates[1, :, :-1, :pairs], rates[2, :, :-1, pairs : 2 * pairs] = -frequencies, frequencies
    rates[0] = rates[1] + rates[2]
    return rates.flatten(1)


def rotation(positions: Tensor, rates: Tensor, pairs: int) -> Rotation:
    """Factors over whole rows, since three passes over those are far quicker than cutting every head apart."""
    own, ahead, behind = (positions[..., None, None] * rates).unbind(-2)
    return own.cos(), ahead[..., :-pairs].sin(), behind[..., pairs:].sin(), pairs


class Block(nn.Module):
    """Starts as the identity, so that it can be added to a network that is already trained."""

    def __init__(self, width: int, heads: int, hidden: int, sharing: int = 1) -> None:
        super().__init__()
        self._layout = (heads // sharing, sharing + 2, width // heads)  # groups of some queries, a key and a value
        self.input_layernorm = nn.LayerNorm(width)
        self.query_key_value = nn.Linear(width, width + 2 * width // sharing)
        self.dense = nn.Linear(width, width)
        self.post_attention_layernorm = nn.LayerNorm(width)
        self.dense_in = nn.Linear(width, hidden)
        self.dense_out = nn.Linear(hidden, width)
        for parameter in (*self.dense.parameters(), *self.dense_out.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, x: Tensor, turn: Rotation, causal: bool = False) -> Tensor:
        """Over (batch, positions, width)."""
        attended = functional.scaled_dot_product_attention(*self.project(x, turn), is_causal=causal, enable_gqa=True)
        return self.finish(x, attended)

    def project(self, x: Tensor, turn: Rotation) -> tuple[Tensor, Tensor, Tensor]:
        """Queries, keys and values as (batch, heads, positions, size)."""
        fused, (own, ahead, behind, pairs) = self.query_key_value(self.input_layernorm(x)), turn
        turned = fused * own
        turned[..., :-pairs].addcmul_(fused[..., pairs:], ahead)
        turned[..., pairs:].addcmul_(fused[..., :-pairs], behind)
        parts = turned.unflatten(-1, self._layout).permute(0, 2, 3, 1, 4)
        return parts[:, :, :-2].flatten(1, 2), parts[:, :, -2], parts[:, :, -1]

    def finish(self, x: Tensor, attended: Tensor) -> Tensor:
        fed: Tensor = self.dense_out(functional.gelu(self.dense_in(self.post_attention_layernorm(x))))
        return fed.add_(x).add_(self.dense(attended.transpose(1, 2).flatten(2)))
