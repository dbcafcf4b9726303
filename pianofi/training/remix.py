"""Training examples for the note network, mixed afresh from prepared clips as power spectra."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.random import Generator

from pianofi.arrays import Array, moving_average
from pianofi.audio.spectrum import BINS, BINS_PER_SEMITONE, SPECTRUM_RATE
from pianofi.errors import UsageError
from pianofi.listener.network import FRAME_RATE, REST
from pianofi.score import notes as nt
from pianofi.score.notes import KEYS, LOWEST_KEY, Notes
from pianofi.training.clips import POWER_OF_BYTE, Clip, clip_paths, load_clip, load_clips
from pianofi.training.split import Split

FRAMES = 96  # of the network's output per example
UNKNOWN = -100  # a line's label where it has none; torch's losses skip it
TEACHER_WEIGHT = 0.5
# What an example is made of: the kind of clip underneath, whether a real singer is laid over it, and how often.
MIXES = (
    ("band", False, 0.2),
    ("band", True, 0.15),
    ("backing", True, 0.17),
    ("piano", False, 0.06),
    ("recording", False, 0.42),
)


@dataclass(frozen=True)
class Crop:
    """A passage of a clip, played at another speed and pitch."""

    clip: Clip
    start: float  # seconds into the clip
    speed: float
    semitones: int
    frames: int

    @cached_property
    def _rows(self) -> Array:
        return np.rint(self.start * SPECTRUM_RATE + np.arange(2 * self.frames) * self.speed).astype(int)

    def power(self, name: str) -> Array:
        levels = self.clip[name].take(self._rows, axis=0, mode="clip")
        levels[self._rows >= len(self.clip[name])] = 0
        return POWER_OF_BYTE.take(shifted(levels, self.semitones * BINS_PER_SEMITONE))

    def teacher(self) -> Array:
        """(frames, onset and frame, keys) probabilities."""
        rolls = self.clip["teacher"].take(self._rows[::2], axis=0, mode="clip")
        rolls[self._rows[::2] >= len(self.clip["teacher"])] = 0
        return shifted(rolls, self.semitones) / np.float32(255)

    def tune(self) -> Array:
        """(melody and voice, frames) classes, from pitches where 0 is a rest."""
        pitches = self.clip["tune"].take(np.rint(self._rows[::2] / 2).astype(int), axis=0, mode="clip").T.astype(int)
        keys = pitches + self.semitones - LOWEST_KEY
        return np.where(pitches == 0, REST, np.where((keys >= 0) & (keys < KEYS), keys, UNKNOWN))

    def time(self, seconds: Array) -> Array:
        """Seconds of the clip as frames of the example."""
        return (seconds - self.start) / self.speed * FRAME_RATE

    def notes(self, name: str) -> Notes:
        notes = self.clip[name]
        notes = notes[(self.time(notes["offset"]) > 0) & (self.time(notes["onset"]) < self.frames)]
        return nt.on_keyboard(nt.transpose(nt.retime(notes, self.time), self.semitones))


def random_crop(clip: Clip, frames: int, semitones: int, rng: Generator, stretch: float = 0.12) -> Crop:
    speed = float(np.exp(rng.uniform(-stretch, stretch)))
    seconds = len(clip["spectrum" if "spectrum" in clip else "lead_spectrum"]) / SPECTRUM_RATE
    return Crop(clip, rng.uniform(0, max(seconds - frames / FRAME_RATE * speed, 0)), speed, semitones, frames)


def shifted(values: Array, places: int) -> Array:
    """Moved along the last axis, repeating the edge."""
    width = values.shape[-1]
    padded = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(max(places, 0), max(-places, 0))], mode="edge")
    return padded[..., :width] if places > 0 else padded[..., -width:]


def equalised(power: Array, spread_db: float, rng: Generator) -> Array:
    curve = np.interp(np.arange(BINS), np.linspace(0, BINS, 9), rng.normal(0, spread_db, 9))
    return np.asarray(power * (10 ** (curve / 10)).astype(np.float32))


def mastered(power: Array, rng: Generator) -> Array:
    """A mix as a studio, a room or a codec might leave it: coloured, over a noise floor, at about unit level."""
    power = equalised(power, 3, rng)
    if rng.random() < 0.1:
        power[..., rng.integers(BINS - 40, BINS) :] = 0
    energy = power[:, 0].sum(1)
    power *= 10 ** (rng.uniform(-12, 4) / 10) * 3 * energy.sum() / (energy @ energy + 1e-9)
    if rng.random() < 0.25:
        noise = rng.standard_exponential(power.shape, np.float32)
        power += equalised(noise, 5, rng) * np.float32(10 ** rng.uniform(-7, -4.3))
    return power


class Remixer:
    def __init__(self, cache: Path, split: Split) -> None:
        kinds = {kind for kind, _, _ in MIXES} | {"voice"}
        self._clips = {kind: load_clips(cache, split, kind) for kind in kinds}
        for clip, path in zip(self._clips["recording"], clip_paths(cache, split, "recording"), strict=True):
            if (labels := cache / split / "tune" / path.name).exists():
                clip |= load_clip(labels)
        self._mixes = [mix for mix in MIXES if self._clips[mix[0]] and (self._clips["voice"] or not mix[1])]
        if not self._mixes:
            raise UsageError(f"{cache} holds no {split} clips; see `pianofi data`")
        self._odds = {kind: _lengths(clips) for kind, clips in self._clips.items() if clips}

    def example(self, rng: Generator) -> Clip:
        shares = np.array([share for _, _, share in self._mixes])
        kind, real_singer, _ = self._mixes[rng.choice(len(shares), p=shares / shares.sum())]
        backing = random_crop(self._draw(kind, rng), FRAMES, int(rng.integers(-3, 4)), rng)
        power, labels = equalised(backing.power("spectrum"), 2, rng), _backing_labels(backing, kind)
        real_singer |= bool(kind == "recording" and self._clips["voice"] and _is_unsung(labels) and rng.random() < 0.7)
        if real_singer:
            lead = self._singer_in_key(labels["frame"], rng)
        elif "lead_spectrum" in backing.clip:
            lead = backing
        else:
            return labels | {"power": mastered(power, rng)}
        _add_lead_labels(labels, lead, over_real_music=kind != "band")
        return labels | {"power": mastered(power + _produced(lead, rng), rng)}

    def _draw(self, kind: str, rng: Generator) -> Clip:
        return self._clips[kind][rng.choice(len(self._odds[kind]), p=self._odds[kind])]

    def _singer_in_key(self, backing_frames: Array, rng: Generator) -> Crop:
        """The best fitting of a few phrases and keys, or the network would learn that the voice is what clashes."""
        chroma = np.pad(backing_frames, ((0, 0), (LOWEST_KEY, 11))).reshape(FRAMES, -1, 12).max(1)
        chroma = moving_average(chroma, 25)
        options = []
        for _ in range(2):
            crop = random_crop(self._draw("voice", rng), FRAMES, 0, rng, stretch=0.25)
            line = nt.contour(crop.notes("line"), FRAMES)
            sung = np.flatnonzero(line)
            for semitones in rng.choice(np.arange(-5, 6), 4, replace=False):
                fit = chroma[sung, (line[sung] + semitones) % 12].sum() / (len(sung) + 10)
                options.append((fit, Crop(crop.clip, crop.start, crop.speed, int(semitones), FRAMES)))
        return max(options, key=lambda option: option[0])[1]


def _is_unsung(labels: Clip) -> bool:
    return bool((labels["voice"] == REST).mean() > 0.9)


def _lengths(clips: list[Clip]) -> Array:
    frames = np.array([len(clip["spectrum" if "spectrum" in clip else "lead_spectrum"]) for clip in clips])
    return np.asarray(frames / frames.sum())


def _produced(lead: Crop, rng: Generator) -> Array:
    """The lead with a producer's treatment: compression, a harmony voice, echo, reverb and a place in the mix."""
    power = lead.power("lead_spectrum")
    if lead.clip["sung"]:
        energy = moving_average(power[:, 0].sum(1), 9) / 3
        power *= ((energy + 0.05) ** -rng.uniform(0, 0.6)).astype(np.float32)[:, None, None]
        if rng.random() < 0.15:
            interval = rng.choice([-12, -7, -5, -4, -3, 3, 4, 5, 7, 12]) * BINS_PER_SEMITONE
            power += shifted(power, interval) * np.float32(10 ** rng.uniform(-1.4, -0.6))
        if rng.random() < 0.2:  # double tracking blurs the pitch
            power += np.roll(shifted(power, rng.choice([-1, 1])), 1, axis=0) * np.float32(rng.uniform(0.1, 0.6))
        lag = np.arange(len(power))
        tail = np.exp(-lag / rng.uniform(3, 16))
        response = (lag == 0) + tail / tail.sum() * rng.uniform(0, 0.7) ** 2
        response[rng.integers(5, 25)] += rng.uniform(0, 0.12) * (rng.random() < 0.3)
        smear = np.tril(response[np.abs(lag[:, None] - lag)]).astype(np.float32)
        power = (smear @ power.reshape(len(power), -1)).reshape(power.shape)
        power[..., :60] *= np.logspace(-3, 0, 60, dtype=np.float32)  # the high-pass that every vocal gets
    return equalised(power, 3.5, rng) * np.float32(10 ** (rng.uniform(-10, 2) / 10))


def _rolls(notes: Notes) -> tuple[Array, Array, Array]:
    """Onset, frame and velocity targets. An onset is shared between the two frames around it."""
    onset, velocity = np.zeros((2, FRAMES, KEYS), np.float32)
    for frame in (np.floor(notes["onset"]).astype(int), np.floor(notes["onset"]).astype(int) + 1):
        inside = (frame >= 0) & (frame < FRAMES)
        cells = frame[inside], notes["pitch"][inside] - LOWEST_KEY
        onset[cells] = (1.5 * (1 - np.abs(frame - notes["onset"])[inside])).clip(max=1)
        velocity[cells] = notes["velocity"][inside] / 127
    return onset, (nt.piano_roll(notes, FRAMES)[1] > 0).astype(np.float32), velocity


def _line(notes: Notes) -> Array:
    pitches = nt.contour(notes, FRAMES)
    return np.where(pitches > 0, pitches - LOWEST_KEY, REST)


def _backing_labels(crop: Crop, kind: str) -> Clip:
    unknown, nothing = np.full(FRAMES, UNKNOWN), np.zeros((FRAMES, KEYS), np.float32)
    labels = {"onset": nothing, "frame": nothing, "velocity": nothing, "note_weight": np.zeros((), np.float32)}
    labels |= {"melody": unknown, "bass": unknown, "voice": unknown if kind == "recording" else np.full(FRAMES, REST)}
    labels |= {"melody_onset": nothing, "melody_onset_known": nothing}
    if "notes" in crop.clip:
        onset, frame, velocity = _rolls(crop.notes("notes"))
        labels |= {"onset": onset, "frame": frame, "note_weight": np.ones((), np.float32)}
        if kind == "piano":  # elsewhere, a part's level in the mix hides its velocities
            labels |= {"velocity": velocity} | _melody_labels(crop.notes("line"), repeats_marked=True)
    elif "teacher" in crop.clip:
        # basic-pitch's probabilities rest near 0.1 and seldom pass 0.8; stretch them to the scale of true labels.
        onset, frame = crop.teacher().transpose(1, 0, 2)
        labels |= {"onset": ((onset - 0.25) / 0.6).clip(0, 1), "frame": ((frame - 0.13) / 0.4).clip(0, 1)}
        labels["note_weight"] = np.array(TEACHER_WEIGHT, np.float32)
    if "tune" in crop.clip:
        labels["melody"], labels["voice"] = crop.tune()
    if "bass" in crop.clip:
        labels["bass"] = _line(crop.notes("bass"))
    return labels


def _melody_labels(notes: Notes, repeats_marked: bool) -> Clip:
    onset, frame, _ = _rolls(notes)
    return {
        "melody": _line(notes),
        "melody_onset": onset,
        "melody_onset_known": np.maximum(frame, onset > 0) * repeats_marked,
    }


def _add_lead_labels(labels: Clip, lead: Crop, over_real_music: bool) -> None:
    notes = lead.notes("line")
    labels |= _melody_labels(notes, bool(lead.clip.get("repeats_marked", True)))
    onset, frame, _ = _rolls(notes)
    labels |= {"onset": np.maximum(labels["onset"], onset), "frame": np.maximum(labels["frame"], frame)}
    if lead.clip["sung"]:
        labels["voice"] = labels["melody"]
    if over_real_music:  # which may have a tune of its own while the singer rests
        labels["melody"] = np.where(labels["melody"] == REST, UNKNOWN, labels["melody"])
