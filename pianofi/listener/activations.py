"""Running the listener's networks over a song of any length, a window at a time."""

from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from pianofi.arrays import Array
from pianofi.listener import network, structure_network
from pianofi.listener.network import NoteNetwork
from pianofi.listener.structure_network import CHORD_STRIDE, StructureNetwork, Summary, summarise
from pianofi.nn.batching import Windowed, windows

NOTE_WINDOW, STRUCTURE_WINDOW = 1200, 8000  # frames


@dataclass(frozen=True)
class NoteActivations:
    """Probabilities as (frames, keys) at FRAME_RATE; `network.Heard` says what each means."""

    onset: Array
    frame: Array
    velocity: Array
    melody: Array
    voice: Array
    bass: Array
    melody_onset: Array
    features: Array  # (frames, keys, WIDTH), half precision
    energy: Array  # (frames,) power of the whole mix
    summary: Summary


@dataclass(frozen=True)
class StructureActivations:
    beat: Array  # (frames,) probability
    downbeat: Array  # (frames,) logit, given a beat
    chord: Array  # (frames / CHORD_STRIDE, chords) log probabilities


class Ears:
    def __init__(self, notes: NoteNetwork, structure: StructureNetwork, device: torch.device) -> None:
        self._notes = Windowed(partial(_note_outputs, notes.to(device)), device)
        self._structure = Windowed(partial(_structure_outputs, structure.to(device)), device)

    def notes(self, power: Tensor) -> NoteActivations:
        frames = len(power) // 2
        spans = windows(frames, NOTE_WINDOW, network.REACH)
        heard = self._notes([power[2 * fed.start : 2 * fed.stop]] for fed, _ in spans)
        wholes: list[Tensor] = []
        for (fed, kept), parts in zip(spans, heard, strict=True):
            wholes = wholes or [torch.empty(frames, *part.shape[1:], dtype=part.dtype) for part in parts]
            for whole, part in zip(wholes, parts, strict=True):
                whole[fed][kept] = part[kept]
        onset, frame, velocity, melody, voice, bass, melody_onset, features, energy = (w.numpy() for w in wholes[:-2])
        summary = Summary(wholes[-2].flatten(0, 1)[None], wholes[-1][None])
        return NoteActivations(onset, frame, velocity, melody, voice, bass, melody_onset, features, energy, summary)

    def structure(self, summary: Summary) -> StructureActivations:
        spans = windows(summary.tonal.shape[1], STRUCTURE_WINDOW, structure_network.REACH)
        heard = self._structure(
            (summary.bands[0, 2 * fed.start : 2 * fed.stop], summary.tonal[0, fed]) for fed, _ in spans
        )
        parts = [
            (beat[kept], downbeat[kept], chord[kept.start // CHORD_STRIDE : kept.stop // CHORD_STRIDE])
            for (_, kept), (beat, downbeat, chord) in zip(spans, heard, strict=True)
        ]
        return StructureActivations(*(torch.cat(each).cpu().numpy() for each in zip(*parts, strict=True)))


def _note_outputs(notes: NoteNetwork, power: Tensor) -> list[Tensor]:
    heard = notes(power)
    bands, tonal = summarise(power, heard)
    return [
        *(roll.sigmoid() for roll in (heard.onset, heard.frame, heard.velocity)),
        *(line.softmax(-1) for line in (heard.melody, heard.voice, heard.bass)),
        heard.melody_onset.sigmoid(),
        heard.features.half(),
        power[:, ::2, 0].sum(-1),
        bands.unflatten(1, (-1, 2)),
        tonal,
    ]


def _structure_outputs(structure: StructureNetwork, bands: Tensor, tonal: Tensor) -> list[Tensor]:
    heard = structure(Summary(bands, tonal))
    return [heard.beat.sigmoid(), heard.downbeat, heard.chord.log_softmax(-1)]
