"""Running the listener's networks over a song of any length, a window at a time."""

from dataclasses import dataclass

import torch
from torch import Tensor

from pianofi.arrays import Array
from pianofi.listener import network, structure_network
from pianofi.listener.network import NoteNetwork
from pianofi.listener.structure_network import CHORD_STRIDE, StructureNetwork, Summary, summarise
from pianofi.nn.layers import windows

NOTE_WINDOW, STRUCTURE_WINDOW = 900, 8000  # frames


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


@torch.inference_mode()
def hear_notes(note_network: NoteNetwork, power: Tensor) -> NoteActivations:
    frames = len(power) // 2
    wholes: list[Tensor] = []
    for fed, kept in windows(frames, NOTE_WINDOW, network.REACH):
        window = power[None, 2 * fed.start : 2 * fed.stop]
        heard = note_network(window)
        bands, tonal = summarise(window, heard)
        parts = [
            *(roll.sigmoid() for roll in (heard.onset, heard.frame, heard.velocity)),
            *(line.softmax(-1) for line in (heard.melody, heard.voice, heard.bass)),
            heard.melody_onset.sigmoid(),
            heard.features.half(),
            window[:, ::2, 0].sum(-1),
            bands.unflatten(1, (-1, 2)),
            tonal,
        ]
        wholes = wholes or [torch.empty(frames, *part.shape[2:], dtype=part.dtype) for part in parts]
        for whole, part in zip(wholes, parts, strict=True):
            whole[fed][kept] = part[0, kept]
    onset, frame, velocity, melody, voice, bass, melody_onset, features, energy = (w.numpy() for w in wholes[:-2])
    summary = Summary(wholes[-2].flatten(0, 1)[None], wholes[-1][None])
    return NoteActivations(onset, frame, velocity, melody, voice, bass, melody_onset, features, energy, summary)


@torch.inference_mode()
def hear_structure(net: StructureNetwork, summary: Summary) -> StructureActivations:
    device = next(net.parameters()).device
    beat, downbeat, chord = [], [], []
    for fed, kept in windows(summary.tonal.shape[1], STRUCTURE_WINDOW, structure_network.REACH):
        heard = net(
            Summary(summary.bands[:, 2 * fed.start : 2 * fed.stop].to(device), summary.tonal[:, fed].to(device))
        )
        beat.append(heard.beat[0, kept].sigmoid())
        downbeat.append(heard.downbeat[0, kept])
        chord.append(heard.chord[0, kept.start // CHORD_STRIDE : kept.stop // CHORD_STRIDE].log_softmax(-1))
    return StructureActivations(*(torch.cat(parts).cpu().numpy() for parts in (beat, downbeat, chord)))
