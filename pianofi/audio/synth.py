"""Playing notes through FluidSynth."""

import functools
import weakref
from collections.abc import Sequence
from ctypes import c_int, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from pianofi.arrays import Array
from pianofi.cancellation import checkpoint
from pianofi.errors import UsageError
from pianofi.score.notes import Notes

DRUM_BANK = 128
MODULATION = 1  # MIDI controller


class Synth:
    """A synthesiser with its soundfonts loaded."""

    def __init__(self, soundfonts: Sequence[Path], rate: int, reverb: bool = False) -> None:
        try:
            import fluidsynth
        except ImportError as error:
            hint = "Debian: apt install libfluidsynth3; macOS: brew install fluid-synth"
            raise UsageError(f"audio needs the FluidSynth library ({hint})") from error
        for path in soundfonts:
            with path.open("rb") as file:
                if file.read(12)[8:] != b"sfbk":
                    raise UsageError(f"{path}: not a soundfont")
        settings = {"synth.reverb.active": int(reverb), "synth.chorus.active": 0, "synth.lock-memory": 0}
        self.rate = rate
        self._synth = fluidsynth.Synth(gain=0.4, samplerate=rate, channels=16, **settings)
        weakref.finalize(self, self._synth.delete)
        self.fonts: list[int] = [self._synth.sfload(str(path)) for path in soundfonts]
        if -1 in self.fonts:
            raise UsageError(f"{soundfonts[self.fonts.index(-1)]}: a damaged soundfont")
        # pyfluidsynth offers only 16-bit samples, which FluidSynth would clip.
        channel = [("out", c_void_p, 1), ("offset", c_int, 1), ("stride", c_int, 1)]
        arguments = [("synth", c_void_p, 1), ("length", c_int, 1), *channel, *channel]
        self._write = fluidsynth.cfunc("fluid_synth_write_float", c_int, *arguments)

    def play(self, notes: Notes, length: int, *voice: Any, **named: Any) -> Array:
        """`play_stereo` in mono."""
        return np.asarray(self.play_stereo(notes, length, *voice, **named) @ np.full(2, 0.5, np.float32))

    def play_stereo(
        self,
        notes: Notes,
        length: int,
        font: int | None = None,
        program: int = 0,
        drums: bool = False,
        vibrato: int = 0,
    ) -> Array:
        """(length, 2) samples of notes timed in seconds. By default, the first soundfont's piano plays them."""
        synth = self._synth
        synth.system_reset()
        synth.program_select(0, font or self.fonts[0], DRUM_BANK * drums, program)
        synth.cc(0, MODULATION, vibrato)
        events = [(int(onset * self.rate), velocity, pitch) for onset, _, pitch, velocity in notes.tolist()]
        events += [(int(offset * self.rate) - 1, 0, pitch) for _, offset, pitch, _ in notes.tolist()]
        out, done = np.zeros((length, 2), np.float32), 0
        for time, velocity, pitch in [*sorted(event for event in events if event[0] < length), (length, 0, 0)]:
            if time > done:
                checkpoint()
                address = out[done:].ctypes.data
                self._write(synth.synth, time - done, address, 0, 2, address, 1, 2)
                done = time
            synth.noteon(0, pitch, velocity)  # velocity 0 releases the key
        return out


def fresh_synth(soundfont: Path, rate: int) -> Synth:
    """One with reverb that has played nothing, so that the same notes always give the same samples."""
    _keep_loaded(soundfont, soundfont.stat().st_mtime_ns)
    return Synth([soundfont], rate, reverb=True)


@functools.lru_cache(maxsize=2)
def _keep_loaded(soundfont: Path, _stamp: int) -> Synth:
    """FluidSynth shares a soundfont's samples between synthesisers for as long as one holds them."""
    return Synth([soundfont], 44100)
