"""The listener's input: a tuned log-frequency power spectrum at two time resolutions."""

import numpy as np
import torch
from torch import Tensor

from pianofi.arrays import Array
from pianofi.audio import SAMPLE_RATE
from pianofi.score.notes import LOWEST_KEY

SPECTRUM_RATE = 50  # frames per second
HOP = SAMPLE_RATE // SPECTRUM_RATE
WINDOWS = (2048, 768)  # samples: one resolves pitch, the other attacks and vibrato
BINS_PER_SEMITONE = 3
SEMITONES = 98  # from A0 up to the Nyquist frequency
BINS = SEMITONES * BINS_PER_SEMITONE
CHUNK = 256  # frames transformed at once, which bounds the working memory
BAND = 49  # bins filtered at once
TUNING_FRAMES = 1500  # evenly spread frames that the tuning is read from


def level(samples: Array) -> float:
    """RMS of the loud parts. Blocks are weighted by their own energy, so silence of any length changes nothing."""
    block = min(len(samples), SAMPLE_RATE * 2 // 5)
    blocks = samples[: len(samples) // block * block].reshape(-1, block)
    energy = np.einsum("ij,ij->i", blocks, blocks).astype(np.float64) / block
    return float(np.sqrt((energy @ energy + 1e-40) / (energy.sum() + 1e-20)))


def peaks_of(rows: Tensor, floor: Tensor | float = 0) -> Tensor:
    """The local maxima of each row that lie above the floor, as places in the flattened rows."""
    is_peak = (rows > floor) & (rows > rows.roll(1, 1)) & (rows >= rows.roll(-1, 1))
    is_peak[:, 0] = is_peak[:, -1] = False
    return is_peak.flatten().nonzero()[:, 0]


def vertex(left: Tensor, centre: Tensor, right: Tensor) -> Tensor:
    """How far from its bin a peak lies, by the parabola through it and its neighbours."""
    return 0.5 * (left - right) / (left - 2 * centre + right).clamp(max=-1e-20)


def estimate_tuning(samples: Array, device: torch.device | None = None) -> float:
    """Cents from A = 440 Hz, in (-50, 50]: the circular mean of how far spectral peaks lie from a semitone."""
    size = 2 * WINDOWS[0]
    signal = torch.from_numpy(samples).to(device)
    if len(signal) < size:
        return 0.0
    frames = signal.unfold(0, size, max(size // 2, len(signal) // TUNING_FRAMES))
    low, high = (hertz * size // SAMPLE_RATE for hertz in (130, 2200))
    window = torch.hann_window(size, device=device) / level(samples)
    magnitude = torch.cat([power_of(part * window)[:, low:high] for part in frames.split(128)]).sqrt_()
    peaks = peaks_of(magnitude)
    around = [magnitude.take(peaks + side) for side in (-1, 0, 1)]
    bins = low + peaks % (high - low) + vertex(*(torch.log(each + 1e-6) for each in around))
    phase = 2 * np.pi * 12 * torch.log2(bins * (SAMPLE_RATE / size / 440))
    return float(torch.atan2(around[1] @ phase.sin(), around[1] @ phase.cos()) / (2 * np.pi) * 100)


def power_of(frames: Tensor) -> Tensor:
    squares = torch.view_as_real(torch.fft.rfft(frames)).square_()
    return squares[..., 0] + squares[..., 1]


def power_spectrum(samples: Array, tuning_cents: float, device: torch.device | None = None) -> Tensor:
    """Power as (frames, windows, bins), with frame i centred on i / SPECTRUM_RATE seconds.

    The recording's level is divided out, and the middle bin of each semitone lies on the tuned pitch.
    """
    count = 2 * (len(samples) // (2 * HOP) + 1)  # even, since the network reads frames in pairs
    half = max(WINDOWS) // 2
    signal = torch.nn.functional.pad(torch.from_numpy(samples).to(device), (half, half + 2 * HOP))
    power = signal.new_empty(count, len(WINDOWS), BINS)
    gain = 1 / level(samples)
    for index, size in enumerate(WINDOWS):
        window = torch.hann_window(size, device=device) * (gain * 4 / size)
        bands = _filter_bank(size, tuning_cents, device)
        frames = signal[half - size // 2 :].unfold(0, size, HOP)[:count]
        for start in range(0, count, CHUNK):
            part = power_of(frames[start : start + CHUNK] * window)
            for bins, read, weights in bands:
                power[start : start + CHUNK, index, bins] = part[:, read] @ weights
    return power


def _filter_bank(size: int, tuning_cents: float, device: torch.device | None) -> list[tuple[slice, slice, Tensor]]:
    """Triangles one bin wide, or one FFT bin where that is wider. Each band of them reads only its own FFT bins."""
    pitches = LOWEST_KEY + (np.arange(BINS) - 1) / BINS_PER_SEMITONE + tuning_cents / 100
    centres = 440 * 2 ** ((pitches - 69) / 12)
    widths = np.maximum(centres * (2 ** (1 / (12 * BINS_PER_SEMITONE)) - 1), SAMPLE_RATE / size)
    hertz = np.fft.rfftfreq(size, 1 / SAMPLE_RATE)[:, None]
    weights, bands = (1 - np.abs(hertz - centres) / widths).clip(0).astype(np.float32), []
    for bins in (slice(start, start + BAND) for start in range(0, BINS, BAND)):
        used = np.flatnonzero(weights[:, bins].any(1))
        read = slice(used[0], used[-1] + 1)
        bands.append((bins, read, torch.tensor(weights[read, bins], device=device)))
    return bands
