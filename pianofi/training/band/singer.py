"""A source-filter singer: scoops, glides, vibrato, vowels and consonants around notes that are known exactly."""

import numpy as np
from numpy.random import Generator
from scipy import signal

from pianofi.arrays import Array, moving_average
from pianofi.score.notes import Notes

CONTROL_RATE = 200  # points per second on the pitch curve
VOWELS = (
    (730, 1090, 2440),
    (530, 1840, 2480),
    (300, 2290, 3010),
    (570, 840, 2410),
    (330, 870, 2240),
    (660, 1720, 2410),
)
FORMANT_WIDTHS = (110, 130, 190, 300)  # Hz


def sing(notes: Notes, length: int, rate: int, rng: Generator) -> Array:
    """`length` samples of one voice singing a line whose times are in seconds."""
    control = np.arange(length * CONTROL_RATE // rate + 2) / CONTROL_RATE
    hertz = np.interp(np.arange(length) / rate, control, 440 * 2 ** ((_pitch_curve(notes, control, rng) - 69) / 12))
    sawtooth = np.cumsum(hertz / rate) % 1 - 0.5
    source = np.diff(sawtooth, prepend=0) + sawtooth * rng.uniform(0.2, 1.5)
    source += rng.normal(0, rng.uniform(0.005, 0.04), length)
    tract = rng.uniform(0.92, 1.2)
    out = np.zeros(length, np.float32)
    for onset, offset, _, velocity in notes.tolist():
        start, end = int(onset * rate), min(int((offset + 0.03) * rate), length)
        if end - start < rate // 50:
            continue
        formants = np.append(VOWELS[rng.integers(len(VOWELS))], 3500) * tract * rng.uniform(0.93, 1.07, 4)
        radius = np.exp(-np.pi * np.array(FORMANT_WIDTHS) / rate)
        poles = radius * np.exp(2j * np.pi * formants / rate)
        vowel = signal.lfilter([1], np.poly([*poles, *poles.conj()]).real, source[start:end])
        time = np.arange(end - start) / rate
        envelope = np.minimum(time / rng.uniform(0.015, 0.06), time[::-1] / 0.05).clip(max=1)
        out[start:end] += vowel / vowel.std() * envelope * np.exp(-time * rng.uniform(-0.3, 1)) * velocity / 100
        hiss = int(rng.uniform(0.03, 0.08) * rate)
        if start > hiss and rng.random() < 0.4:
            out[start - hiss : start] *= np.linspace(1, 0, hiss) ** 2
            out[start - hiss : start] += np.diff(rng.normal(0, rng.uniform(0.05, 0.3), hiss + 1)) * np.hanning(hiss)
    return out


def _pitch_curve(notes: Notes, seconds: Array, rng: Generator) -> Array:
    current = (np.searchsorted(notes["onset"], seconds, side="right") - 1).clip(0)
    age = (seconds - notes["onset"][current]).clip(0)
    scoops = rng.exponential(0.8, len(notes)) * (rng.random(len(notes)) < 0.5)
    aimed = (notes["pitch"] + rng.normal(0, 0.13, len(notes)))[current] - scoops[current] * np.exp(-age / 0.05)
    vibrato = (
        rng.uniform(0.05, 0.7) * ((age - 0.12) / 0.3).clip(0, 1) * np.sin(2 * np.pi * rng.uniform(4.8, 6.8) * seconds)
    )
    wobble = moving_average(rng.normal(0, 0.5, len(seconds)), 16)
    return np.asarray(moving_average(aimed, int(rng.integers(6, 18))) + vibrato + wobble)
