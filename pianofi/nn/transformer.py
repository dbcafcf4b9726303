"""The transformer block of GPT-NeoX: parallel residuals, and rotary positions on part of each head."""

from typing import TypeAlias

from torch import Tensor, nn
from torch.nn import functional

Rotation: TypeAlias = tuple[Tensor, Tensor, Tensor, int]


def rotary_rates(frequencies: Tensor, width: int, heads: int) -> Tensor:
    """For each output of the fused projection, its frequency: as (either, first, second) of a rotated pair."""
    pairs, rates = len(frequencies), frequencies.new_zeros(3, heads, 3, width // heads)
    rates[1, :, :2, :pairs], rates[2, :, :2, pairs : 2 * pairs] = -frequencies, frequencies
    rates[0] = rates[1] + rates[2]
    return rates.flatten(1)


def rotation(positions: Tensor, rates: Tensor, pairs: int) -> Rotation:
    """Factors over whole rows, since three passes over those are far quicker than cutting every head apart."""
    own, ahead, behind = (positions[..., None, None] * rates).unbind(-2)
    return own.cos(), ahead[..., :-pairs].sin(), behind[..., pairs:].sin(), pairs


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
        fused, (own, ahead, behind, pairs) = self.query_key_value(self.input_layernorm(x)), turn
        turned = fused * own
        turned[..., :-pairs].addcmul_(fused[..., pairs:], ahead)
        turned[..., pairs:].addcmul_(fused[..., :-pairs], behind)
        query, key, value = turned.unflatten(-1, (self.heads, 3, -1)).permute(3, 0, 2, 1, 4)
        return query, key, value

    def finish(self, x: Tensor, attended: Tensor) -> Tensor:
        fed: Tensor = self.dense_out(functional.gelu(self.dense_in(self.post_attention_layernorm(x))))
        return fed.add_(x).add_(self.dense(attended.transpose(1, 2).flatten(2)))
