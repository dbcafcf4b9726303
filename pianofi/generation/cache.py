"""The key/value cache of a batch of sequences that advance a bar at a time."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pianofi.arrays import Array
from pianofi.generation.model import CausalModel
from pianofi.generation.vocabulary import Word
from pianofi.nn.transformer import Block

HEADROOM = 128  # columns added whenever the cache is full
NOTHING = -1  # the bar of a column that holds only padding for a row
VISIBLE, HIDDEN = np.float32(0), np.float32(-1e9)


class Cache:
    """All rows write to the same columns. Each attends to its own words of this bar and `context_bars` before it."""

    def __init__(self, model: CausalModel, rows: int, context_bars: int) -> None:
        self._model, self._context_bars = model, context_bars
        self._blocks = [block for block in model.blocks if isinstance(block, Block)]
        self._inputs, self._outputs = model.tables()
        size = model.size
        self._states = self._inputs.new_zeros(size.layers, 2, rows, 1, 0, size.width // size.heads)
        self._bars, self._lengths = np.zeros((rows, 0), int), np.zeros((rows, 1), int)
        self._used = self._bar = 0

    def next_bar(self) -> None:
        """Forget the bar that leaves the context, and close the gaps that padding left."""
        self._bar += 1
        bars = self._bars[:, : self._used]
        bars[bars < self._bar - self._context_bars] = NOTHING
        self._used = int((bars != NOTHING).sum(1).max())
        columns = np.argsort(bars == NOTHING, axis=1, kind="stable")[:, : self._used]
        bars[:, : self._used] = np.take_along_axis(bars, columns, 1)
        for row, order in enumerate(self._sent(columns)):
            self._states[:, :, row, :, : self._used] = self._states[:, :, row].index_select(3, order)

    def feed(self, words: list[list[Word]]) -> Tensor:
        """Append each row's words, and return the logits after the last word of each row that has any."""
        active = [row for row, fed in enumerate(words) if fed]
        rows = slice(active[0], active[-1] + 1)  # those outside have finished their bar, and cost nothing
        counts = np.array([[len(row)] for row in words])
        count, blank = int(counts.max()), [0] * len(words[active[0]][0])
        fed = np.array([row + [blank] * (count - len(row)) for row in words[rows]])
        start, end, offsets = self._used, self._used + count, np.arange(count)
        if end > self._bars.shape[1]:
            self._states = functional.pad(self._states, (0, 0, 0, count + HEADROOM))
            self._bars = np.pad(self._bars, ((0, 0), (0, count + HEADROOM)))
        self._bars[:, start:end] = np.where(offsets < counts, self._bar, NOTHING)
        visible = (self._bars[rows, None, None, :end] != NOTHING) & (np.arange(end) <= start + offsets[:, None])
        mask = self._sent(np.where(visible, VISIBLE, HIDDEN))
        x, turn = self._model.embed(self._sent(fed), self._inputs, self._sent(self._lengths[rows] + offsets))
        for block, (keys, values) in zip(self._blocks, self._states[:, :, rows, :, :end], strict=True):
            query, keys[:, :, start:], values[:, :, start:] = block.project(x, turn)
            if block is self._blocks[-1] and count > 1:  # of whose outputs only each row's last is read
                last = self._sent(np.arange(len(x))), self._sent(counts[rows, 0] - 1)
                x, query, mask = (each[last].unsqueeze(-2) for each in (x, query.transpose(1, 2), mask.transpose(1, 2)))
            x = block.finish(x, _attend(query, keys, values, mask))
        self._used, self._lengths = end, self._lengths + counts
        logits = functional.linear(self._model.final_layer_norm(x[:, 0]), self._outputs)
        return logits if len(active) == len(logits) else logits[self._sent(np.subtract(active, rows.start))]

    def _sent(self, values: Array) -> Tensor:
        return torch.from_numpy(values).to(self._inputs.device)


def _attend(query: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
    """A single word's heads pose as positions, so that the keys that they share are read once."""
    if query.shape[2] > 1:
        return functional.scaled_dot_product_attention(query, keys, values, mask, enable_gqa=True)
    return functional.scaled_dot_product_attention(query.transpose(1, 2), keys, values, mask).transpose(1, 2)
