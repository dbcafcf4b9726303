"""Clips of real recordings: singing, and music with whatever labels lie beside it."""

from pathlib import Path

import numpy as np
import soxr

from pianofi.arrays import moving_average
from pianofi.audio import SAMPLE_RATE
from pianofi.audio.decode import decode
from pianofi.audio.spectrum import estimate_tuning, power_spectrum
from pianofi.score import notes as nt
from pianofi.training.clips import Clip, pack_power
from pianofi.training.corpora.singing import Singing

RETUNING = 0.55  # share of each note's distance from its semitone that is taken out
OVERSAMPLING = 4


def voice_clip(singing: Singing) -> Clip:
    """A singer, brought nearer to pitch: amateurs stray so far that many notes would have no right key.

    Each note is played slightly faster or slower, and its label moves with it.
    """
    samples = decode(singing.audio)
    onset, offset, pitch = singing.notes.T
    tuning = np.angle((offset - onset) @ np.exp(2j * np.pi * pitch)) / (2 * np.pi)
    keys = np.rint(pitch - tuning)
    seconds = np.arange(len(samples)) / SAMPLE_RATE
    error = (pitch - tuning - keys)[(np.searchsorted(onset, seconds) - 1).clip(0)]
    moved = np.cumsum(2 ** (RETUNING * moving_average(error, SAMPLE_RATE // 25) / 12)) / SAMPLE_RATE
    fine = soxr.resample(samples, SAMPLE_RATE, OVERSAMPLING * SAMPLE_RATE)
    source = np.interp(np.arange(0, moved[-1], 1 / SAMPLE_RATE), moved, seconds) * OVERSAMPLING * SAMPLE_RATE
    retuned = np.interp(source, np.arange(len(fine)), fine).astype(np.float32)
    return {
        "lead_spectrum": pack_power(power_spectrum(retuned, 100 * tuning).numpy()),
        "line": nt.retime(nt.make_notes(onset, offset, keys), lambda time: np.interp(time, seconds, moved)),
        "sung": np.array(True),
        "repeats_marked": np.array(singing.repeats_marked),
    }


def recording_clip(path: Path) -> Clip:
    """A recording with its `.notes.npz` (a teacher's probabilities) and `.beats` (seconds, and places in the bar)."""
    samples = decode(path)
    clip = {"spectrum": pack_power(power_spectrum(samples, estimate_tuning(samples)).numpy())}
    if (labels := path.with_suffix(".notes.npz")).exists():
        with np.load(labels) as teacher:
            rolls = np.stack([teacher["onset"], teacher["frame"]], axis=1)[: len(clip["spectrum"])]
        clip["teacher"] = np.pad(rolls, ((0, len(clip["spectrum"]) - len(rolls)), (0, 0), (0, 0)))
    if (labels := path.with_suffix(".beats")).exists():
        beats = np.loadtxt(labels, ndmin=2)
        clip["edges"] = beats[:, 0]
        if beats.shape[1] > 1:
            clip["positions"] = beats[:-1, 1].astype(int) - 1
    return clip
