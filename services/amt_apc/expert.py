"""The AMT-APC expert: our compact arranger, or the published network if it is given that checkpoint."""

from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import torch

from pianofi.arrays import Array
from pianofi.controls import controls_of
from pianofi.experts import Song
from pianofi.hft.inference import notes_of
from pianofi.hft.network import Hft, load_checkpoint
from pianofi.score import notes as nt
from pianofi.nn.layers import windows
from pianofi.nn.weights import load_weights
from pianofi.score.notes import Notes
from pianofi.services.amt_apc.cues import arranger_inputs
from pianofi.services.amt_apc.decoding import decode_notes
from pianofi.services.amt_apc.model import WINDOW, Arranger
from pianofi.services.amt_apc.style import preset, style_of_notes

if TYPE_CHECKING:
    from pianofi.options import Options

EMPHASIS = {"calm": 0.9, "balanced": 1.0, "full": 1.3}  # the published presets lie close together
MARGIN = 4  # steps at each end of a window that only give context


class AmtApc:
    shipped_weights: ClassVar[Path] = Path(__file__).parent / "weights" / "amt-apc.safetensors"

    def __init__(self, weights: Path, device: torch.device) -> None:
        self.device = device
        is_ours = weights.suffix == self.shipped_weights.suffix
        self.network = (load_weights(Arranger(), weights) if is_ours else load_checkpoint(weights)).to(device)

    def arrange(self, song: Song, options: "Options") -> Notes:
        controls = controls_of(options)
        if controls.model is not None:
            return self.in_style(song, style_of_notes(controls.model))
        return self.in_style(song, preset(controls.style), EMPHASIS[controls.style])

    @torch.inference_mode()
    def in_style(self, song: Song, style: Array, emphasis: float = 1.0) -> Notes:
        if isinstance(self.network, Hft):
            return nt.snap(nt.retime(notes_of(self.network, song.samples, style), song.analysis.grid.steps))
        inputs = arranger_inputs(song.analysis, song.tune)
        vector = torch.from_numpy(style)[None].to(self.device)
        logits = [
            self.network(
                **{name: torch.tensor(value[None, fed], device=self.device) for name, value in inputs.items()},
                style=vector,
            )[0, kept]
            for fed, kept in windows(song.analysis.grid.step_count, WINDOW - 2 * MARGIN, MARGIN)
        ]
        return decode_notes(torch.cat(logits).cpu().numpy(), song.tune, song.analysis, emphasis)
