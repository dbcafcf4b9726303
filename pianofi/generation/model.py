"""A decoder-only transformer in GPT-NeoX's layout, over words of several ids."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from pianofi.generation.vocabulary import Vocabulary
from pianofi.nn.transformer import Block, Rotation, rotary_rates, rotation


@dataclass(frozen=True)
class Size:
    layers: int = 3
    width: int = 128
    heads: int = 4  # which all share one key and one value
    hidden: int = 384
    rotary_share: float = 0.5  # of each head


class CausalModel(nn.Module):
    """Predicts the next word's id in each of `predicted`, which are fields at the start of the vocabulary."""

    shared: Tensor
    rates: Tensor

    def __init__(self, vocabulary: Vocabulary, predicted: Sequence[range], size: Size) -> None:
        super().__init__()
        self.predicted, self.size = predicted, size
        self.embedding = nn.Parameter(0.25 * torch.randn(vocabulary.size, size.width))
        self.blocks = nn.ModuleList(Block(size.width, size.heads, size.hidden, size.heads) for _ in range(size.layers))
        self.final_layer_norm = nn.LayerNorm(size.width)
        self.unembedding = nn.Parameter(0.01 * torch.randn(vocabulary.size, size.width))
        self._pairs = pairs = int(size.width // size.heads * size.rotary_share) // 2
        self.register_buffer(
            "rates",
            rotary_rates(1000 ** -(torch.arange(pairs) / pairs), size.width, size.heads, size.heads),
            persistent=False,
        )
        shared = torch.tensor([vocabulary.shared.get(index, 0) for index in range(vocabulary.size)])
        self.register_buffer("shared", shared, persistent=False)

    def tables(self) -> tuple[Tensor, Tensor]:
        """The input and output embeddings, with shared rows added in."""
        has_shared = (self.shared > 0)[:, None]
        inputs, outputs = (table + table[self.shared] * has_shared for table in (self.embedding, self.unembedding))
        return inputs, outputs[: self.predicted[-1].stop]

    def embed(self, words: Tensor, table: Tensor, positions: Tensor) -> tuple[Tensor, Rotation]:
        x = functional.embedding_bag(words.flatten(0, 1), table, mode="sum", padding_idx=0)
        return x.unflatten(0, words.shape[:2]), rotation(positions, self.rates, self._pairs)

    def forward(self, words: Tensor) -> Tensor:
        """Logits by id after each of (batch, length, slots) words."""
        inputs, outputs = self.tables()
        x, turn = self.embed(words, inputs, torch.arange(words.shape[1], device=words.device))
        for block in self.blocks:
            x = block(x, turn, causal=True)
        return functional.linear(self.final_layer_norm(x), outputs)
