"""Clips of what the listener hears in other clips, errors included: the later models train on these."""

import zlib
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from pianofi.arrays import Array, moving_average
from pianofi.audio.spectrum import BINS_PER_SEMITONE
from pianofi.listener.activations import NoteActivations
from pianofi.listener.analysis import Analysis
from pianofi.listener.listener import Listener, analyse, key_of
from pianofi.listener.melody import free_notes
from pianofi.listener.network import FRAME_RATE, REST
from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT
from pianofi.score.harmony import Key
from pianofi.score.notes import KEYS, LOWEST_KEY
from pianofi.training.clips import POWER_OF_BYTE, Clip, grid_of, load_clip, piece_arrays, piece_of
from pianofi.training.piece import Piece
from pianofi.training.remix import UNKNOWN, mastered, shifted

SURE_NOTE, SURE_REST, SURE_SINGING, SURE_NO_VOICE = 0.33, 0.6, 0.4, 0.92  # probabilities
OTHER_KEYS = (-3, 3)  # semitones: a recording is also heard in these, and the three hearings are averaged
LABELS = ("edges", "positions", "swing", "chords")
HEARD = [field.name for field in fields(Analysis) if field.type in (Array, nt.Notes)]


def summary_clip(path: Path, listener: Listener) -> Clip:
    """The second stage's input, with the clip's beats and chords."""
    clip = load_clip(path)
    bands, tonal = _hear(path, clip, listener).summary
    labels = {name: clip[name] for name in LABELS if name in clip}
    return labels | {"bands": bands[0].half().numpy(), "tonal": tonal[0].half().numpy()}


def pair_clip(path: Path, listener: Listener) -> Clip:
    """A band's Analysis on its true grid, with the piano arrangement that the band was cast from."""
    clip = load_clip(path)
    notes = _hear(path, clip, listener)
    analysis = analyse(notes, listener.ears.structure(notes.summary), grid_of(clip), 0)
    return piece_arrays(piece_of(clip)) | _heard_arrays(analysis)


def passage_clip(heard: Analysis, melody: nt.Notes, accompaniment: nt.Notes, first: int, last: int) -> Clip:
    """A pair of the beats from `first` up to `last`, from a real song and a cover in steps of its grid."""
    piece = Piece("", heard.grid, melody, accompaniment, heard.chords, heard.basses).excerpt(first, last)
    start, end = first * STEPS_PER_BEAT, last * STEPS_PER_BEAT
    parts: dict[str, Any] = {name: getattr(heard, name)[start:end] for name in HEARD}
    parts |= {name: nt.excerpt(getattr(heard, name), start, end) for name in ("melody", "bass")}
    parts |= {"chords": piece.chords, "basses": piece.basses}
    return piece_arrays(piece) | _heard_arrays(replace(heard, **parts))


def _heard_arrays(analysis: Analysis) -> Clip:
    heard = {f"heard_{name}": getattr(analysis, name) for name in HEARD}
    heard = {name: value.astype(np.float16) if value.dtype == np.float32 else value for name, value in heard.items()}
    return heard | {"heard_key": np.array([analysis.key.tonic, analysis.key.minor])}


def tune_clip(path: Path, listener: Listener) -> Clip:
    """Model-made melody and voice labels of a real recording, per frame, where the listener is sure of them.

    Trained on remixes alone, the note network comes to hear singing only where it sounds like a remix. Labels from
    an early, less specialised network hold it to real productions.
    """
    clip = load_clip(path)
    heard = _hear(path, clip, listener)
    views = [(0, heard)]
    for semitones in OTHER_KEYS:
        moved = {"spectrum": shifted(clip["spectrum"], semitones * BINS_PER_SEMITONE)}
        views.append((semitones, _hear(path, moved, listener)))

    def agreed(name: str) -> Array:
        rolls = [getattr(view, name).copy() for _, view in views]
        for (semitones, _), roll in zip(views, rolls, strict=True):
            roll[:, :KEYS] = np.roll(roll[:, :KEYS], -semitones, 1)
        return np.asarray(np.mean(rolls, 0))

    heard = replace(heard, melody=agreed("melody"), voice=agreed("voice"), melody_onset=agreed("melody_onset"))
    key = key_of(heard, listener.ears.structure(heard.summary))
    melody = np.where(heard.melody[:, REST] > SURE_REST, 0, UNKNOWN)
    voice = np.where(heard.voice[:, REST] > SURE_NO_VOICE, 0, UNKNOWN)
    singing = moving_average(1 - heard.voice[:, REST], 2 * FRAME_RATE) > SURE_SINGING
    for onset, offset, pitch, _ in nt.snap(nt.retime(free_notes(heard, key), lambda time: time * FRAME_RATE)).tolist():
        span = slice(int(onset), int(offset))
        if len(odds := heard.melody[span, pitch - LOWEST_KEY]) and odds.mean() > SURE_NOTE:
            melody[span], voice[span] = pitch, np.where(singing[span], pitch, voice[span])
    return {"tune": np.stack([melody, voice], 1).astype(np.int8)}


def analysis_of(pair: Clip) -> Analysis:
    key = Key(int(pair["heard_key"][0]), bool(pair["heard_key"][1]))
    arrays: dict[str, Any] = {name: pair[f"heard_{name}"] for name in HEARD}
    return Analysis(grid_of(pair), key, 0, **arrays)


def _hear(path: Path, clip: Clip, listener: Listener) -> NoteActivations:
    power = POWER_OF_BYTE[clip["spectrum"]]
    if "notes" in clip:  # rendered, so still to be mixed
        rng = np.random.default_rng(zlib.crc32(path.name.encode()))
        if "lead_spectrum" in clip:
            power += POWER_OF_BYTE[clip["lead_spectrum"]] * np.float32(10 ** rng.uniform(-0.8, 0.1))
        power = mastered(power, rng)
    return listener.ears.notes(torch.from_numpy(power))
