"""The Etude expert."""

from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import torch

from pianofi.controls import controls_of
from pianofi.experts import Song
from pianofi.generation.bars import from_strikes
from pianofi.generation.sampler import Sampler
from pianofi.nn.weights import load_weights
from pianofi.score.grid import STEPS_PER_BEAT
from pianofi.score.notes import Notes
from pianofi.services.etude.decoding import write_bar
from pianofi.services.etude.extract import dense_notes, source_bars
from pianofi.services.etude.model import CONTEXT_BARS, Decoder

if TYPE_CHECKING:
    from pianofi.options import Options

TEMPERATURE = 0.7
ACCENTS = np.array([9, -12, -6, -12, 2, -12, -6, -12])  # velocity by step, over two beats
INNER_VOICE_DROP = 8  # for the notes above the lowest of a strike; the tune is brought out later


class Etude:
    shipped_weights: ClassVar[Path] = Path(__file__).parent / "weights" / "etude.safetensors"

    def __init__(self, weights: Path, device: torch.device) -> None:
        self.network = load_weights(Decoder(), weights).to(device)
        self._sample = Sampler(self.network, CONTEXT_BARS, TEMPERATURE)

    def arrange(self, song: Song, options: "Options") -> Notes:
        heard = song.analysis
        bars = source_bars(dense_notes(heard), song.tune, heard.grid, heard.audible)
        controls = controls_of(options)
        bins = (controls.polyphony, controls.rhythmic_intensity, controls.sustain, options.pitch_overlap)
        music = self._sample(lambda bar: write_bar(bars[bar], bins), song.new_bars, options.seed)
        notes = from_strikes(music, [bar.brief.bar for bar in bars])
        notes["velocity"] += ACCENTS[heard.grid.step_positions[notes["onset"].astype(int)] % (2 * STEPS_PER_BEAT)]
        notes["velocity"] -= INNER_VOICE_DROP * (np.diff(notes["onset"], prepend=-1) == 0)
        return notes
