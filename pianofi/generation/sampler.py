"""Sampling a song's sections side by side, under each expert's grammar."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import torch

from pianofi.arrays import Array
from pianofi.cancellation import checkpoint
from pianofi.generation.bars import Strikes, with_lead_ins
from pianofi.generation.cache import Cache
from pianofi.generation.model import CausalModel
from pianofi.generation.vocabulary import Word

# Writes one bar. It yields the words to append and the ids that may follow, and is sent one id per predicted field.
# It returns the bar, and the words that close it.
BarWriter: TypeAlias = Generator[tuple[list[Word], list[int]], list[int], tuple[Strikes, list[Word]]]

SECTION_BARS, MAX_ROWS = 4, 40  # a step costs almost the same for one row as for ten, so sections are short


@dataclass(frozen=True)
class Sampling:
    context_bars: int
    temperature: float
    top_p: float = 0.9


@torch.inference_mode()
def sample_song(
    model: CausalModel, writer: Callable[[int], BarWriter], wanted: Array, sampling: Sampling, seed: int
) -> list[Strikes]:
    """The bars of a song, where `writer(i)` writes bar i. Those that are not `wanted` may be left empty.

    Each section first plays the bar before it, which is then thrown away, so that it enters in mid-flow.
    """
    bars = np.flatnonzero(with_lead_ins(wanted)).tolist()
    sections = [bars[max(start - 1, 0) : start + SECTION_BARS] for start in range(0, len(bars), SECTION_BARS)]
    rng, batches = np.random.default_rng(seed), -(-len(sections) // MAX_ROWS)
    music: dict[int, Strikes] = {}
    for number in range(batches):
        batch = sections[len(sections) * number // batches : len(sections) * (number + 1) // batches]
        for section, written in zip(batch, _sample_sections(model, writer, batch, sampling, rng), strict=True):
            for index, strikes in zip(section, written, strict=True):
                music.setdefault(index, strikes)
    return [music.get(index, {}) for index in range(len(wanted))]


def _sample_sections(
    model: CausalModel,
    writer: Callable[[int], BarWriter],
    sections: Sequence[list[int]],
    sampling: Sampling,
    rng: np.random.Generator,
) -> list[list[Strikes]]:
    cache = Cache(model, len(sections), sampling.context_bars)
    results: list[list[Strikes]] = [[] for _ in sections]
    closing: list[list[Word]] = [[] for _ in sections]
    for bar in range(max(map(len, sections))):
        checkpoint()
        writers = {row: writer(section[bar]) for row, section in enumerate(sections) if bar < len(section)}
        requests = {row: next(each) for row, each in writers.items()}
        while requests:
            words = [closing[row] + requests[row][0] if row in requests else [] for row in range(len(sections))]
            logits = cache.feed(words).cpu().numpy()
            allowed = np.zeros(logits.shape, bool)
            for mask, (_, ids) in zip(allowed, requests.values(), strict=True):
                mask[ids] = True
            for row, ids in zip(list(requests), _draw(logits, allowed, model.predicted, sampling, rng), strict=True):
                try:
                    requests[row], closing[row] = writers[row].send(ids), []
                except StopIteration as done:
                    strikes, closing[row] = done.value
                    results[row].append(strikes)
                    del requests[row]
        cache.next_bar()
    return results


def _draw(
    logits: Array, allowed: Array, fields: Sequence[range], sampling: Sampling, rng: np.random.Generator
) -> list[list[int]]:
    """Nucleus sampling of one allowed id per row and field. Where a field allows none, its id means nothing."""
    masked = np.where(allowed, logits / sampling.temperature, -1e9)
    chosen = []
    for field, luck in zip(fields, rng.random((len(fields), len(logits), 1)), strict=True):
        scores = masked[:, field.start : field.stop]
        order = np.argsort(-scores, axis=1, kind="stable")
        ranked = np.take_along_axis(scores, order, 1)
        mass = np.exp(ranked - ranked[:, :1]).cumsum(1)
        nucleus = np.where(mass >= sampling.top_p * mass[:, -1:], mass, np.inf).min(1, keepdims=True)
        chosen.append(field.start + order[np.arange(len(order)), (mass < luck * nucleus).sum(1)])
    drawn: list[list[int]] = np.transpose(chosen).tolist()
    return drawn
