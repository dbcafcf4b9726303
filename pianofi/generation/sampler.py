"""Sampling a song's sections side by side, under each expert's grammar."""

import random
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import torch
from torch import nn

from pianofi.arrays import Array
from pianofi.cancellation import checkpoint
from pianofi.generation.bars import Strikes, with_lead_ins
from pianofi.generation.cache import Cache
from pianofi.generation.model import CausalModel
from pianofi.generation.vocabulary import Word
from pianofi.nn.batching import Batcher

# Writes one bar. It yields the words to append and the ids that may follow, and is sent one id per predicted field.
# It returns the bar, and the words that close it.
BarWriter: TypeAlias = Generator[tuple[list[Word], list[int]], list[int], tuple[Strikes, list[Word]]]

SECTION_BARS, MAX_ROWS = 4, 40  # a step costs almost the same for one row as for ten, so sections are short
TOP_P = 0.9


@dataclass(frozen=True)
class _Section:
    writer: Callable[[int], BarWriter]
    bars: list[int]
    seed: str  # its own, so that it does not matter which sections are sampled beside it


class Sampler:
    def __init__(self, model: CausalModel, context_bars: int, temperature: float) -> None:
        self._model, self._context_bars, self._temperature = model, context_bars, temperature
        self._batcher = Batcher(self._sample, model.embedding.device)
        widest = max(map(len, model.predicted))
        self._fields = np.array([[*field, *[0] * (widest - len(field))] for field in model.predicted])
        for layer in model.modules():
            if isinstance(layer, nn.Linear):  # stored by column, a product with a few rows is twice as quick
                layer.weight.data = layer.weight.data.T.contiguous().T

    def __call__(self, writer: Callable[[int], BarWriter], wanted: Array, seed: int) -> list[Strikes]:
        """The bars of a song, where `writer(i)` writes bar i. Those that are not `wanted` may be left empty.

        Each section first plays the bar before it, which is then thrown away, so that it enters in mid-flow.
        """
        bars = np.flatnonzero(with_lead_ins(wanted)).tolist()
        sections = [
            _Section(writer, bars[max(start - 1, 0) : start + SECTION_BARS], f"{seed}/{bars[start]}")
            for start in range(0, len(bars), SECTION_BARS)
        ]
        music: dict[int, Strikes] = {}
        batches = -(-len(sections) // MAX_ROWS)
        for number in range(batches):
            batch = sections[len(sections) * number // batches : len(sections) * (number + 1) // batches]
            for section, written in zip(batch, self._batcher(batch), strict=True):
                for index, strikes in zip(section.bars, written, strict=True):
                    music.setdefault(index, strikes)
        return [music.get(index, {}) for index in range(len(wanted))]

    @torch.inference_mode()
    def _sample(self, sections: Sequence[_Section]) -> list[list[Strikes]]:
        cache = Cache(self._model, len(sections), self._context_bars)
        dice = [random.Random(section.seed).random for section in sections]
        results: list[list[Strikes]] = [[] for _ in sections]
        closing: list[list[Word]] = [[] for _ in sections]
        for bar in range(max(len(section.bars) for section in sections)):
            checkpoint()
            writers = {row: each.writer(each.bars[bar]) for row, each in enumerate(sections) if bar < len(each.bars)}
            requests = {row: next(each) for row, each in writers.items()}
            while requests:
                words = [closing[row] + requests[row][0] if row in requests else [] for row in range(len(sections))]
                logits = cache.feed(words).cpu().numpy()
                allowed = np.zeros(logits.shape, bool)
                for mask, (_, ids) in zip(allowed, requests.values(), strict=True):
                    mask[ids] = True
                luck = np.array([[dice[row]() for _ in self._model.predicted] for row in requests])
                places = draw(np.where(allowed, logits / self._temperature, -1e9)[:, self._fields], luck)
                for row, ids in zip(list(requests), (self._fields[:, 0] + places).tolist(), strict=True):
                    try:
                        requests[row], closing[row] = writers[row].send(ids), []
                    except StopIteration as done:
                        strikes, closing[row] = done.value
                        results[row].append(strikes)
                        del requests[row]
            cache.next_bar()
        return results


def draw(scores: Array, luck: Array) -> Array:
    """Nucleus sampling along the last axis of log odds, given a uniform number in [0, 1) for each draw."""
    odds = np.exp(scores - scores.max(-1, keepdims=True))
    ranked = np.sort(odds)
    mass = ranked.cumsum(-1)
    least = np.where(mass > (1 - TOP_P) * mass[..., -1:], ranked, 1).min(-1, keepdims=True)
    mass = np.where(odds >= least, odds, 0).cumsum(-1)
    return np.asarray((mass <= luck[..., None] * mass[..., -1:]).sum(-1))
