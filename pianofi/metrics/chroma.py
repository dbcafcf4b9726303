"""Harmonic pitch class profiles of a recording, and of piano notes without rendering them."""

import functools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from pianofi.arrays import Array
from pianofi.audio import SAMPLE_RATE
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


def power_frames(samples: Array) -> Iterator[Array]:
    """Chunks of (frames, bins) power between 100 and 4000 Hz."""
    phase = torch.linspace(0, 2 * np.pi, WINDOW)
    window = BLACKMAN_HARRIS_62[0] - BLACKMAN_HARRIS_62[1] * phase.cos() + BLACKMAN_HARRIS_62[2] * (2 * phase).cos()
    padded = torch.from_numpy(np.pad(samples, WINDOW // 2))
    for frames in padded.unfold(0, WINDOW, HOP).split(CHUNK):
        transform = torch.fft.rfft(frames * window)[:, LOW_BIN:HIGH_BIN]
        yield (transform.real.square() + transform.imag.square()).numpy()


def audio_chroma(samples: Array) -> Array:
    """(frames, 12) of mono samples at SAMPLE_RATE."""
    return np.concatenate([_profile(power) for power in power_frames(samples)])


def piano_chroma(notes: Notes, frames: int) -> Array:
    """The chroma that a sampled piano would give for notes timed in seconds, from each key's stored spectra."""
    spectra, decay = _piano_keys()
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
        mixed = torch.from_numpy(roll.reshape(size, -1).astype(np.float32)) @ spectra
        chunks.append(_profile(mixed.numpy()))
    return np.concatenate(chunks)


@functools.cache
def _piano_keys() -> tuple[torch.Tensor, Array]:
    """(keys by ages, bins) spectra that each sum to 1, and each key's power from one frame before its strike."""
    with np.load(KEY_SPECTRA) as stored:
        spectra = 10 ** (stored["spectra_db"].astype(np.float32) / 10)
        return torch.from_numpy(spectra.reshape(KEYS * len(AGES), -1)), stored["decay"]


def _profile(power: Array) -> Array:
    """Spectral peaks by pitch class. The bands below and above 500 Hz count equally, and each frame peaks at 1."""
    inner = power[:, 1:-1]
    frame, peak = np.nonzero(
        (inner > power[:, :-2]) & (inner >= power[:, 2:]) & (inner > 1e-4 * inner.max(1, keepdims=True))
    )
    left, centre, right = (np.sqrt(power[frame, peak + side]) for side in range(3))
    bins = LOW_BIN + peak + 1 + 0.5 * (left - right) / (left - 2 * centre + right - 1e-20)
    pitch = 69 + 12 * np.log2(bins * SAMPLE_RATE / WINDOW / 440)
    nearest = np.rint(pitch).astype(int)
    cells = (2 * frame + (bins >= SPLIT_BIN)) * 12 + nearest % 12
    bands = np.bincount(cells, (centre * np.cos(np.pi * (pitch - nearest))) ** 2, 24 * len(power)).reshape(-1, 2, 12)
    profile = (bands / (bands.max(2, keepdims=True) + 1e-20)).sum(1)
    return np.asarray(profile / (profile.max(1, keepdims=True) + 1e-20), np.float32)
