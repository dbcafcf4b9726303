"""Playing notes through FluidSynth."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pianofi.arrays import Array
from pianofi.errors import UsageError
from pianofi.score.notes import Notes

DRUM_BANK = 128
MODULATION = 1  # MIDI controller
FULL_SCALE = 2 * 32768  # of the sum of FluidSynth's two 16-bit channels


class Synth:
    """A synthesiser with its soundfonts loaded."""

    def __init__(self, soundfonts: Sequence[Path], rate: int, reverb: bool = False) -> None:
        try:
            import fluidsynth
        except ImportError as error:
            hint = "Debian: apt install libfluidsynth3; macOS: brew install fluid-synth"
            raise UsageError(f"this needs the `train` extra and the FluidSynth library ({hint})") from error
        for path in soundfonts:
            with path.open("rb") as file:
                if file.read(12)[8:] != b"sfbk":
                    raise UsageError(f"{path}: not a soundfont")
        settings = {"synth.reverb.active": int(reverb), "synth.chorus.active": 0, "synth.lock-memory": 0}
        self.rate = rate
        self._synth = fluidsynth.Synth(gain=0.4, samplerate=rate, channels=16, **settings)
        self.fonts: list[int] = [self._synth.sfload(str(path)) for path in soundfonts]

    def __del__(self) -> None:
        if hasattr(self, "_synth"):
            self._synth.delete()

    def play(
        self,
        notes: Notes,
        length: int,
        font: int | None = None,
        program: int = 0,
        drums: bool = False,
        vibrato: int = 0,
    ) -> Array:
        """`length` mono samples of notes timed in seconds. By default, the first soundfont's piano plays them."""
        synth = self._synth
        synth.system_reset()
        synth.program_select(0, font or self.fonts[0], DRUM_BANK * drums, program)
        synth.cc(0, MODULATION, vibrato)
        events = [(int(onset * self.rate), velocity, pitch) for onset, _, pitch, velocity in notes.tolist()]
        events += [(int(offset * self.rate) - 1, 0, pitch) for _, offset, pitch, _ in notes.tolist()]
        out, done = np.zeros(length, np.float32), 0
        for time, velocity, pitch in [*sorted(event for event in events if event[0] < length), (length, 0, 0)]:
            if time > done:
                stereo = synth.get_samples(time - done)
                np.add(stereo[::2], stereo[1::2], out=out[done:time], dtype=np.float32)
                done = time
            synth.noteon(0, pitch, velocity)  # velocity 0 releases the key
        return out / FULL_SCALE
