"""Playing a band's parts through FluidSynth and a room."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soxr
from numpy.random import Generator
from scipy import signal

from pianofi.arrays import Array
from pianofi.audio.spectrum import SAMPLE_RATE, level
from pianofi.errors import UsageError
from pianofi.training.band.parts import DISTORTED_GUITARS, SINGER, Part
from pianofi.training.band.singer import sing

RENDER_RATE = 2 * SAMPLE_RATE  # FluidSynth aliases when it plays a soundfont far below the rate of its samples
DRUM_BANK = 128
MODULATION = 1  # MIDI controller


class Renderer:
    """A synthesiser with its soundfonts loaded. Each part draws one of them."""

    def __init__(self, soundfonts: Sequence[Path]) -> None:
        try:
            import fluidsynth
        except ImportError as error:
            raise UsageError("rendering needs the FluidSynth library (Debian: apt install libfluidsynth3)") from error
        quiet = {"synth.reverb.active": 0, "synth.chorus.active": 0, "synth.lock-memory": 0}
        self._synth = fluidsynth.Synth(gain=0.4, samplerate=RENDER_RATE, channels=16, **quiet)
        self._fonts = [self._synth.sfload(str(path)) for path in soundfonts]
        if -1 in self._fonts:
            raise UsageError(f"{soundfonts[self._fonts.index(-1)]}: not a soundfont")

    def mix(self, parts: Sequence[Part], seconds: float, rng: Generator) -> Array:
        """The parts at their levels in one random room, as mono samples at SAMPLE_RATE."""
        length = int(seconds * SAMPLE_RATE) * (RENDER_RATE // SAMPLE_RATE)
        total = np.zeros(length, np.float32)
        for part in parts:
            if not len(part.notes):
                continue
            played = sing(part.notes, length, RENDER_RATE, rng) if part.program == SINGER else self._play(part, length, rng)
            if part.role != "drums" and part.program in DISTORTED_GUITARS and rng.random() < 0.6:
                played = np.tanh(played * np.float32(rng.uniform(1, 6) / level(played)))
            total += played * np.float32(10 ** (part.level_db / 20) / level(played))
        return _in_room(soxr.resample(total, RENDER_RATE, SAMPLE_RATE), rng)

    def _play(self, part: Part, length: int, rng: Generator) -> Array:
        synth = self._synth
        synth.system_reset()
        synth.program_select(0, int(rng.choice(self._fonts)), DRUM_BANK * (part.role == "drums"), part.program)
        synth.cc(0, MODULATION, int(rng.integers(60)) if part.role == "lead" and part.program > 20 else 0)
        events = [(int(onset * RENDER_RATE), velocity, pitch) for onset, _, pitch, velocity in part.notes.tolist()]
        events += [(int(offset * RENDER_RATE) - 1, 0, pitch) for _, offset, pitch, _ in part.notes.tolist()]
        out, done = np.zeros(length, np.float32), 0
        for time, velocity, pitch in [*sorted(event for event in events if event[0] < length), (length, 0, 0)]:
            if time > done:
                stereo = synth.get_samples(time - done)
                np.add(stereo[::2], stereo[1::2], out=out[done:time], dtype=np.float32)
                done = time
            synth.noteon(0, pitch, velocity)  # velocity 0 releases the key
        return out if np.abs(out).max() > 16 else out * 0  # a note outside the instrument's range leaves only dither


def _in_room(samples: Array, rng: Generator) -> Array:
    decay = rng.uniform(0.3, 2)  # seconds to fall by 60 dB
    time = np.arange(int(decay * SAMPLE_RATE)) / SAMPLE_RATE
    response = signal.lfilter([1], [1, -0.6], rng.normal(size=len(time))) * 10 ** (-3 * time / decay) * (time > 0.012)
    response *= rng.uniform(0.03, 0.5) / np.linalg.norm(response)
    response[0] = 1
    return np.asarray(signal.oaconvolve(samples, response.astype(np.float32))[: len(samples)])
