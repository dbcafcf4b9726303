"""The PiCoGen expert."""

from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import torch

from pianofi.controls import controls_of
from pianofi.experts import Song
from pianofi.generation.bars import from_strikes
from pianofi.generation.sampler import Sampler
from pianofi.nn.weights import load_weights
from pianofi.score.notes import Notes
from pianofi.services.picogen.decoding import write_bar
from pianofi.services.picogen.lead_sheet import extract
from pianofi.services.picogen.model import CONTEXT_BARS, Performer

if TYPE_CHECKING:
    from pianofi.options import Options

TEMPERATURE = 0.75


class PiCoGen:
    shipped_weights: ClassVar[Path] = Path(__file__).parent / "weights" / "picogen.safetensors"

    def __init__(self, weights: Path, device: torch.device) -> None:
        self.network = load_weights(Performer(), weights).to(device)
        self._sample = Sampler(self.network, CONTEXT_BARS, TEMPERATURE)

    def arrange(self, song: Song, options: "Options") -> Notes:
        sheet = extract(song, controls_of(options))
        music = self._sample(lambda bar: write_bar(sheet[bar]), song.new_bars, options.seed)
        return from_strikes(music, [bar.brief.bar for bar in sheet])
