"""From samples to notes through the published front end, windowing and decoding."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pianofi.arrays import Array
from pianofi.audio import SAMPLE_RATE
from pianofi.audio.spectrum import power_of
from pianofi.hft.network import BANDS, MARGIN, WINDOW, Hft
from pianofi.listener.transcription import timed_notes
from pianofi.score.notes import KEYS, Notes

FFT, HOP = 2048, 256
FRAME_RATE = SAMPLE_RATE / HOP
SILENCE = -18.0  # beyond the song's ends
SHORTEST_NOTE = 0.08  # seconds


@torch.inference_mode()
def rolls_of(network: Hft, samples: Array, style: Array | None = None) -> Array:
    """(4, frames, keys): onset, offset and frame probabilities, and velocities."""
    device = next(network.parameters()).device
    frames = functional.pad(torch.tensor(samples, device=device), (FFT // 2, FFT // 2)).unfold(0, FFT, HOP)
    window, filters = torch.hann_window(FFT, device=device), _mel_filters().to(device)
    vector = None if style is None else torch.tensor(style, device=device)
    rolls = torch.empty(len(frames), KEYS, 4)
    for start in range(0, len(frames), WINDOW):
        power = power_of(frames[max(start - MARGIN, 0) : start + WINDOW + MARGIN] * window)
        before = max(MARGIN - start, 0)
        padding = (0, 0, before, WINDOW + 2 * MARGIN - before - len(power))
        mel = functional.pad(torch.log(power @ filters + 1e-8), padding, value=SILENCE)
        rolls[start : start + WINDOW] = network(mel, vector)[: len(frames) - start]
    return rolls.permute(2, 0, 1).numpy()


def notes_of(network: Hft, samples: Array, style: Array | None = None) -> Notes:
    """Timed in seconds. The offset head was never trained, and is not read."""
    onset, _, frame, velocity = rolls_of(network, samples, style)
    notes = timed_notes(onset, frame, velocity, FRAME_RATE)
    return np.asarray(notes[(notes["velocity"] > 0) & (notes["offset"] - notes["onset"] >= SHORTEST_NOTE)])


def _mel_filters() -> Tensor:
    """(FFT bins, bands) on HTK's scale, each of equal area."""
    edges = 700 * (np.geomspace(1, 1 + SAMPLE_RATE / 2 / 700, BANDS + 2) - 1)
    hertz = np.fft.rfftfreq(FFT, 1 / SAMPLE_RATE)[:, None]
    rising, falling = (hertz - edges[:-2]) / np.diff(edges)[:-1], (edges[2:] - hertz) / np.diff(edges)[1:]
    return torch.from_numpy(np.minimum(rising, falling).clip(0) * 2 / (edges[2:] - edges[:-2])).float()
