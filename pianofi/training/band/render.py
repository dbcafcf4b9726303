"""Mixing a band's parts in a room."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soxr
from numpy.random import Generator
from scipy import signal

from pianofi.arrays import Array
from pianofi.audio import SAMPLE_RATE
from pianofi.audio.spectrum import level
from pianofi.audio.synth import Synth
from pianofi.training.band.parts import DISTORTED_GUITARS, SINGER, Part
from pianofi.training.band.singer import sing

RENDER_RATE = 2 * SAMPLE_RATE  # FluidSynth aliases when it plays a soundfont far below the rate of its samples
INAUDIBLE = 2.5e-4  # the peak of notes outside an instrument's range


class Renderer:
    """Each part draws one of the soundfonts."""

    def __init__(self, soundfonts: Sequence[Path]) -> None:
        self._synth = Synth(soundfonts, RENDER_RATE)

    def mix(self, parts: Sequence[Part], seconds: float, rng: Generator) -> Array:
        """The parts at their levels in one random room, as mono samples at SAMPLE_RATE."""
        length = int(seconds * SAMPLE_RATE) * (RENDER_RATE // SAMPLE_RATE)
        total = np.zeros(length, np.float32)
        for part in parts:
            if len(part.notes) and np.abs(played := self._play(part, length, rng)).max() > INAUDIBLE:
                if part.role != "drums" and part.program in DISTORTED_GUITARS and rng.random() < 0.6:
                    played = np.tanh(played * np.float32(rng.uniform(1, 6) / level(played)))
                total += played * np.float32(10 ** (part.level_db / 20) / level(played))
        return _in_room(soxr.resample(total, RENDER_RATE, SAMPLE_RATE), rng)

    def _play(self, part: Part, length: int, rng: Generator) -> Array:
        if part.program == SINGER:
            return sing(part.notes, length, RENDER_RATE, rng)
        font = int(rng.choice(self._synth.fonts))
        vibrato = int(rng.integers(60)) if part.role == "lead" and part.program > 20 else 0
        return self._synth.play(part.notes, length, font, part.program, part.role == "drums", vibrato)


def _in_room(samples: Array, rng: Generator) -> Array:
    decay = rng.uniform(0.3, 2)  # seconds to fall by 60 dB
    time = np.arange(int(decay * SAMPLE_RATE)) / SAMPLE_RATE
    response = signal.lfilter([1], [1, -0.6], rng.normal(size=len(time))) * 10 ** (-3 * time / decay) * (time > 0.012)
    response *= rng.uniform(0.03, 0.5) / np.linalg.norm(response)
    response[0] = 1
    return np.asarray(signal.oaconvolve(samples, response.astype(np.float32))[: len(samples)])
