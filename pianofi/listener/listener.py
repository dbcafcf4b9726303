"""The listener: samples in, Analysis out."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from pianofi.arrays import Array, span_means
from pianofi.audio.spectrum import estimate_tuning, power_spectrum
from pianofi.files import sha256_of
from pianofi.listener.activations import Ears, NoteActivations, StructureActivations
from pianofi.listener.analysis import Analysis
from pianofi.listener.beats import Pulse, track_grid
from pianofi.listener.chords import decode_chords, estimate_key
from pianofi.listener.corrections import Corrections, corrected_grid
from pianofi.listener.following import following, place
from pianofi.listener.genre import GenreNetwork, confident_genre
from pianofi.listener.melody import decode_bass, decode_melody
from pianofi.listener.network import FRAME_RATE, NoteNetwork
from pianofi.listener.structure_network import StructureNetwork
from pianofi.nn.weights import load_weights, weights_file
from pianofi.score.grid import Grid
from pianofi.score.harmony import Key

NOTE_WEIGHTS = Path(__file__).parent / "weights" / "notes.safetensors"
STRUCTURE_WEIGHTS, GENRE_WEIGHTS = NOTE_WEIGHTS.with_stem("structure"), NOTE_WEIGHTS.with_stem("genre")
UNCORRECTED = Corrections()


class Listener:
    def __init__(self, device: torch.device, *folders: Path | None) -> None:
        self.device = device
        self.weights = [weights_file(shipped, *folders) for shipped in (NOTE_WEIGHTS, STRUCTURE_WEIGHTS, GENRE_WEIGHTS)]
        notes, structure = (
            load_weights(NoteNetwork(), self.weights[0]),
            load_weights(StructureNetwork(), self.weights[1]),
        )
        self.ears = Ears(notes, structure, device)
        self.genre = load_weights(GenreNetwork(), self.weights[2]).to(device)

    @cached_property
    def digests(self) -> dict[str, str]:
        return {path.stem: sha256_of(path) for path in self.weights}

    def __call__(self, samples: Array, wanted: Corrections = UNCORRECTED) -> Analysis:
        """Hear mono samples at SAMPLE_RATE."""
        return self.interpret(*self.activations(samples), wanted)

    def activations(self, samples: Array) -> tuple[NoteActivations, float]:
        """The note network's, and the tuning in cents."""
        tuning = estimate_tuning(samples, self.device)
        return self.ears.notes(power_spectrum(samples, tuning, self.device)), tuning

    def interpret(self, notes: NoteActivations, tuning: float, wanted: Corrections = UNCORRECTED) -> Analysis:
        structure = self.ears.structure(notes.summary)
        pulse = pulse_of(notes, structure)
        grid = corrected_grid(track_grid(pulse), pulse, wanted)
        if wanted.sheet is None:
            heard = analyse(notes, structure, grid, tuning, wanted.key)
        else:
            placement = place(wanted.sheet, grid, pulse, _chroma(notes), wanted)
            heard = analyse(notes, structure, placement.grid, tuning, wanted.key)
            heard = following(heard, wanted.sheet, placement, wanted)
        return replace(heard, genre=confident_genre(self.genre, notes.summary))


def pulse_of(notes: NoteActivations, structure: StructureActivations) -> Pulse:
    bands = notes.summary.bands[0, 1::2].numpy()
    attacks = np.diff(bands, axis=0, prepend=bands[:1]).clip(0).mean(1)
    onsets = notes.onset.sum(1)
    return Pulse(structure.beat, structure.downbeat, attacks / (attacks.mean() + 1e-6) + onsets / onsets.mean())


def key_of(notes: NoteActivations, structure: StructureActivations) -> Key:
    return estimate_key(_chroma(notes), structure.chord)


def _chroma(notes: NoteActivations) -> Array:
    chroma, _, _, melody_chroma, _ = notes.summary.tonal[0].numpy().transpose(1, 0, 2)
    return np.asarray(chroma + melody_chroma)


def analyse(
    notes: NoteActivations, structure: StructureActivations, grid: Grid, tuning_cents: float, key: Key | None = None
) -> Analysis:
    """Decode the activations on a given grid."""
    key, bass_chroma = key or key_of(notes, structure), notes.summary.tonal[0, :, 2].numpy()
    chords, basses = decode_chords(structure.chord, bass_chroma, grid, key)
    edges, last = grid.step_edges * FRAME_RATE, len(notes.onset) - 1
    around = np.rint(np.append(edges[0] - 1, (edges[:-2] + edges[1:-1]) / 2) + 0.5).astype(int).clip(0, last)
    starts = np.rint(edges[:-1] + 0.25).astype(int).clip(0, last)
    return Analysis(
        grid=grid,
        key=key,
        tuning_cents=tuning_cents,
        melody=decode_melody(notes, grid, key),
        bass=decode_bass(notes, grid),
        chords=chords,
        basses=basses,
        onset=np.maximum.reduceat(notes.onset, around),
        frame=span_means(notes.frame, edges + 0.5),
        velocity=notes.velocity[starts],
        features=notes.features[starts],
        loudness_db=10 * np.log10(span_means(notes.energy, edges) / 3 + 1e-10) - 100 * (edges[:-1] > last),
    )
