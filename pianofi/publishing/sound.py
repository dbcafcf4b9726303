"""A cover as audio."""

import functools
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from pianofi.arrays import Array
from pianofi.audio.encode import to_mp3
from pianofi.audio.synth import Synth, fresh_synth
from pianofi.errors import UsageError
from pianofi.score import notes as nt
from pianofi.score.notes import Notes

RATE = 44100
TAIL_SECONDS = 2.0
PEAK = 0.8  # of full scale, which leaves room for an mp3 decoder's overshoot
SAMPLED_KEYS, SAMPLE_SECONDS = range(23, 108, 4), 3.5


def render(notes: Notes, seconds: float, soundfont: Path | None) -> Array:
    """(samples, 2) at RATE of notes timed in seconds, for at least `seconds`, and never clipped."""
    length = round(RATE * max(seconds, notes["offset"].max(initial=0) + TAIL_SECONDS))
    samples = piano(soundfont).play_stereo(notes, length)
    if (peak := max(samples.max(), -samples.min())) < 1e-5:
        raise UsageError(f"{soundfont}: has no piano as its first instrument")
    samples *= PEAK / peak
    return samples


def piano(soundfont: Path | None) -> Synth:
    """By default with the General MIDI soundfont that comes with pretty_midi."""
    spec = find_spec("pretty_midi")
    assert spec and spec.origin
    return fresh_synth(soundfont or Path(spec.origin).with_name("TimGM6mb.sf2"), RATE)


def key_samples(soundfont: Path | None) -> bytes:
    """An mp3 of SAMPLED_KEYS, struck SAMPLE_SECONDS apart, from which a web page plays any notes."""
    return _key_samples(soundfont, soundfont and soundfont.stat().st_mtime_ns)


@functools.lru_cache(maxsize=1)
def _key_samples(soundfont: Path | None, _stamp: object) -> bytes:
    onsets = np.arange(len(SAMPLED_KEYS)) * SAMPLE_SECONDS
    notes = nt.make_notes(onsets, onsets + SAMPLE_SECONDS - 0.5, SAMPLED_KEYS, 90)
    return to_mp3(render(notes, 0, soundfont).mean(1), RATE, 56)
