"""The key/value cache of a batch of sequences that advance a bar at a time."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pianofi.generation.model import CausalModel
from pianofi.generation.vocabulary import Word
from pianofi.nn.transformer import Block

HEADROOM = 128  # columns added whenever the cache is full
NOTHING = -1  # the bar of a column that holds only padding for a row


class Cache:
    """All rows write to the same columns. Each attends to its own words of this bar and `context_bars` before it."""

    def __init__(self, model: CausalModel, rows: int, context_bars: int) -> None:
        self._model, self._context_bars = model, context_bars
        self._blocks = [block for block in model.blocks if isinstance(block, Block)]
        self._inputs, self._outputs = model.tables()
        size, device = model.size, self._inputs.device
        self._states = self._inputs.new_zeros(size.layers, 2, rows, size.heads, 0, size.width // size.heads)
        self._bars = torch.zeros(rows, 0, dtype=torch.long, device=device)
        self._lengths = torch.zeros(rows, 1, dtype=torch.long, device=device)
        self._used = self._bar = 0

    def next_bar(self) -> None:
        """Forget the bar that leaves the context, and close the gaps that padding left."""
        self._bar += 1
        kept = self._bars[:, : self._used] >= max(self._bar - self._context_bars, 0)
        self._used = int(kept.sum(1).max())
        columns = kept.to(torch.uint8).argsort(dim=1, descending=True, stable=True)[:, : self._used]
        self._bars[:, : self._used] = torch.where(kept.gather(1, columns), self._bars.gather(1, columns), NOTHING)
        for row, order in enumerate(columns):
            self._states[:, :, row, :, : self._used] = self._states[:, :, row].index_select(3, order)

    def feed(self, words: list[list[Word]]) -> Tensor:
        """Append each row's words, and return the logits after the last word of each row that has any."""
        active = [row for row, fed in enumerate(words) if fed]
        rows = slice(active[0], active[-1] + 1)  # those outside have finished their bar, and cost nothing
        count, device = max(map(len, words)), self._inputs.device
        blank = [0] * len(words[active[0]][0])
        fed = torch.from_numpy(np.array([row + [blank] * (count - len(row)) for row in words[rows]])).to(device)
        counts = torch.tensor([[len(row)] for row in words], device=device)
        start, end = self._used, self._used + count
        if end > self._bars.shape[1]:
            self._states = functional.pad(self._states, (0, 0, 0, count + HEADROOM))
            self._bars = functional.pad(self._bars, (0, count + HEADROOM))
        offsets = torch.arange(count, device=device)
        self._bars[:, start:end] = torch.where(offsets < counts, self._bar, NOTHING)
        visible = self._bars[rows, None, None, :end] != NOTHING
        if count > 1:
            visible = visible & (torch.arange(end, device=device) <= start + offsets[:, None])
        mask = torch.where(visible, 0.0, -1e9)
        x, turn = self._model.embed(fed, self._inputs, self._lengths[rows] + offsets)
        for block, (keys, values) in zip(self._blocks, self._states[:, :, rows, :, :end], strict=True):
            query, keys[:, :, start:], values[:, :, start:] = block.project(x, turn)
            if block is self._blocks[-1] and count > 1:  # of whose outputs only each row's last is read
                last = torch.arange(len(x), device=device), counts[rows, 0] - 1
                x, query, mask = (each[last].unsqueeze(-2) for each in (x, query.transpose(1, 2), mask.transpose(1, 2)))
            x = block.finish(x, functional.scaled_dot_product_attention(query, keys, values, mask))
        self._used, self._lengths = end, self._lengths + counts
        return functional.linear(
            self._model.final_layer_norm(x[[row - rows.start for row in active], 0]), self._outputs
        )
