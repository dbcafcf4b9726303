"""Harmonic pitch class profiles of a recording, and of piano notes without rendering them."""

import functools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from pianofi.arrays import Array
from pianofi.audio import SAMPLE_RATE
from pianofi.audio.spectrum import peaks_of, power_of, vertex
from pianofi.cancellation import checkpoint
from pianofi.score import notes as nt
from pianofi.score.notes import KEYS, LOWEST_KEY, Notes

WINDOW, HOP = 3072, 1500  # samples
CHROMA_RATE = SAMPLE_RATE / HOP
LOW_BIN, SPLIT_BIN, HIGH_BIN = (hertz * WINDOW // SAMPLE_RATE for hertz in (100, 500, 4000))
BLACKMAN_HARRIS_62 = (0.44959, 0.49364, 0.05677)
CHUNK = 512  # frames

KEY_SPECTRA = Path(__file__).parent / "weights" / "piano_keys.npz"
AGES = (1, 4, 12)  # frames after the strike at which each key's spectrum is stored
LONGEST = 48  # frames for which each key's decay is stored
RELEASE = (0.45, 0.08, 0.03, 0.012)  # share of a note's power in the frames after its end, in a room


def frame_count(sample_count: int) -> int:
    return sample_count // HOP + 1


def power_frames(samples: Array, device: torch.device | None = None) -> Iterator[Tensor]:
    """Chunks of (frames, bins) power between 100 and 4000 Hz."""
    phase = torch.linspace(0, 2 * np.pi, WINDOW, device=device)
    window = BLACKMAN_HARRIS_62[0] - BLACKMAN_HARRIS_62[1] * phase.cos() + BLACKMAN_HARRIS_62[2] * (2 * phase).cos()
    padded = torch.from_numpy(np.pad(samples, WINDOW // 2)).to(device)
    for frames in padded.unfold(0, WINDOW, HOP).split(CHUNK):
        yield power_of(frames * window)[:, LOW_BIN:HIGH_BIN].contiguous()


def audio_chroma(samples: Array, device: torch.device | None = None) -> Array:
    """(frames, 12) of mono samples at SAMPLE_RATE."""
    return torch.cat([_profile(power) for power in power_frames(samples, device)]).cpu().numpy()


def piano_chroma(notes: Notes, frames: int, device: torch.device | None = None) -> Array:
    """The chroma that a sampled piano would give for notes timed in seconds, from each key's stored spectra."""
    spectra, decay = _piano_keys(device)
    notes = nt.on_keyboard(notes)
    onset, length = notes["onset"] * CHROMA_RATE, (notes["offset"] - notes["onset"]) * CHROMA_RATE
    counts = np.minimum(length + len(RELEASE) + 1, LONGEST - 2).astype(int)
    note = np.repeat(np.arange(len(notes)), counts)  # one entry for each frame in which each note sounds
    frame = np.floor(onset[note]).astype(int) + np.arange(len(note)) - np.repeat(counts.cumsum() - counts, counts)
    key, age = notes["pitch"][note] - LOWEST_KEY, frame - onset[note]
    power = (
        np.interp(key * LONGEST + age + 1, np.arange(decay.size), decay.ravel()) * (notes["velocity"][note] / 80) ** 4
    )
    power *= np.interp(age - length[note], np.arange(-0.5, len(RELEASE)), (1, *RELEASE))
    column = key * len(AGES) + np.digitize(age, np.sqrt(np.multiply(AGES[:-1], AGES[1:])))
    chunks = []
    for start in range(0, frames, CHUNK):
        checkpoint()
        size = min(CHUNK, frames - start)
        inside = (frame >= start) & (frame < start + size)
        roll = np.bincount((frame[inside] - start) * len(spectra) + column[inside], power[inside], size * len(spectra))
        chunks.append(_profile(torch.from_numpy(roll.reshape(size, -1).astype(np.float32)).to(device) @ spectra))
    return torch.cat(chunks).cpu().numpy()


@functools.cache
def _piano_keys(device: torch.device | None) -> tuple[Tensor, Array]:
    """(keys by ages, bins) spectra that each sum to 1, and each key's power from one frame before its strike."""
    with np.load(KEY_SPECTRA) as stored:
        spectra = 10 ** (stored["spectra_db"].astype(np.float32) / 10)
        return torch.from_numpy(spectra.reshape(KEYS * len(AGES), -1)).to(device), stored["decay"]


def _profile(power: Tensor) -> Tensor:
    """Spectral peaks by pitch class. The bands below and above 500 Hz count equally, and each frame peaks at 1."""
    peaks = peaks_of(power, 1e-4 * power[:, 1:-1].amax(1, keepdim=True))
    left, centre, right = (power.take(peaks + side).sqrt_() for side in (-1, 0, 1))
    frame = peaks // power.shape[1]
    bins = LOW_BIN + (peaks - frame * power.shape[1]) + vertex(left, centre, right)
    pitch = 69 + 12 * torch.log2(bins * (SAMPLE_RATE / WINDOW / 440))
    nearest = pitch.round()
    cells = (2 * frame + (bins >= SPLIT_BIN)) * 12 + nearest.long() % 12
    strength = (centre * torch.cos(np.pi * (pitch - nearest))).square()
    bands = power.new_zeros(24 * len(power)).index_put_((cells,), strength, accumulate=True).view(-1, 2, 12)
    profile = (bands / (bands.amax(2, keepdim=True) + 1e-20)).sum(1)
    return profile / (profile.amax(1, keepdim=True) + 1e-20)
