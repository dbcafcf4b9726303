"""The AMT-APC expert: our compact arranger, or the published network if it is given that checkpoint."""

from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import torch

from pianofi.arrays import Array
from pianofi.controls import controls_of
from pianofi.experts import Song
from pianofi.generation.bars import with_lead_ins
from pianofi.hft.inference import notes_of
from pianofi.hft.network import Hft, load_checkpoint
from pianofi.nn.batching import Windowed, windows
from pianofi.nn.weights import load_weights
from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT
from pianofi.score.notes import Notes
from pianofi.services.amt_apc.cues import arranger_inputs
from pianofi.services.amt_apc.decoding import decode_notes
from pianofi.services.amt_apc.model import WINDOW, Arranger
from pianofi.services.amt_apc.style import preset, style_of_notes

if TYPE_CHECKING:
    from pianofi.options import Options

EMPHASIS = {"calm": 0.9, "balanced": 1.0, "full": 1.3}  # the published presets lie close together
SILENT = np.array([-30, -30, 0.5])  # the logits of bars that are left out
MARGIN = 4  # steps at each end of a window that only give context


class AmtApc:
    shipped_weights: ClassVar[Path] = Path(__file__).parent / "weights" / "amt-apc.safetensors"

    def __init__(self, weights: Path, device: torch.device) -> None:
        is_ours = weights.suffix == self.shipped_weights.suffix
        self.network = (load_weights(Arranger(), weights) if is_ours else load_checkpoint(weights)).to(device)
        self._windowed = Windowed(lambda *inputs: [self.network(*inputs)], device)

    def arrange(self, song: Song, options: "Options") -> Notes:
        controls = controls_of(options)
        if controls.model is not None:
            return self.in_style(song, style_of_notes(controls.model))
        return self.in_style(song, preset(controls.style), EMPHASIS[controls.style])

    def in_style(self, song: Song, style: Array, emphasis: float = 1.0) -> Notes:
        if isinstance(self.network, Hft):
            return nt.snap(nt.retime(notes_of(self.network, song.samples, style), song.analysis.grid.steps))
        inputs = arranger_inputs(song.analysis, song.tune)
        bar_steps = np.diff(song.analysis.grid.bar_edges) * STEPS_PER_BEAT
        steps = np.flatnonzero(np.repeat(with_lead_ins(song.new_bars), bar_steps))
        logits = np.full((*inputs["cues"].shape[:2], 3), SILENT, np.float32)
        spans = windows(len(steps), WINDOW - 2 * MARGIN, MARGIN)
        played = self._windowed(
            [*(torch.from_numpy(value[steps[fed]]) for value in inputs.values()), torch.from_numpy(style)]
            for fed, _ in spans
        )
        for (fed, kept), (window,) in zip(spans, played, strict=True):
            logits[steps[fed][kept]] = window[kept].cpu().numpy()
        return decode_notes(logits, song.tune, song.analysis, emphasis)
