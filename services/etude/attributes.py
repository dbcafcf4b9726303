"""Etude's relative attributes: how a piano bar Y compares with its source bar X."""

from typing import NamedTuple

import numpy as np

from pianofi.arrays import Array
from pianofi.generation.bars import Strikes

BIN_WIDTHS = np.array([0.5, 0.2, 0.7, 0.7])  # standard deviations on either side of the mean that make the middle bin


class Attributes(NamedTuple):
    polyphony: float  # notes per strike, Y over X
    rhythmic_intensity: float  # strikes, Y over X
    sustain: float  # mean note length, Y over X
    pitch_overlap: float  # mean share of a strike's notes whose pitch class X is sounding there


def measure(source: Strikes, target: Strikes) -> Attributes:
    """A ratio with nothing below the line is 1."""
    x, y = _statistics(source), _statistics(target)
    polyphony, intensity, sustain = (above / below if below else 1.0 for above, below in zip(y, x, strict=True))
    shares = []
    for position, tones in target.items():
        classes = {pitch % 12 for pitch in sounding(source, position)}
        shares.append(sum(tone.pitch % 12 in classes for tone in tones) / len(tones))
    return Attributes(polyphony, intensity, sustain, sum(shares) / len(shares) if shares else 0.0)


def sounding(strikes: Strikes, position: int) -> list[int]:
    return [tone.pitch for start, tones in strikes.items() for tone in tones if start <= position < start + tone.steps]


def fit_edges(samples: Array) -> Array:
    """The two edges between each attribute's three bins, from (bars, attributes) values."""
    values = samples.clip(max=np.percentile(samples, 98, axis=0))  # a nearly empty source bar gives a huge ratio
    edges = values.mean(0)[:, None] + (BIN_WIDTHS * values.std(0))[:, None] * [-1, 1]
    return np.asarray(np.minimum(edges, values.max(0)[:, None] - 0.01))  # overlap ends at 1, and its top bin must exist


def to_bins(attributes: Attributes, edges: Array) -> list[int]:
    bins: list[int] = (np.array(attributes)[:, None] > edges).sum(1).tolist()
    return bins


def _statistics(strikes: Strikes) -> tuple[float, float, float]:
    lengths = [tone.steps for tones in strikes.values() for tone in tones]
    return (len(lengths) / len(strikes), len(strikes), sum(lengths) / len(lengths)) if lengths else (0, 0, 0)
