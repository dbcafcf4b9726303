"""Clips of rendered bands and solo piano."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from pianofi.audio.spectrum import power_spectrum
from pianofi.score import notes as nt
from pianofi.training.band import arrange
from pianofi.training.band.parts import SINGER, Band
from pianofi.training.band.render import Renderer
from pianofi.training.clips import Clip, grid_arrays, pack_power, piece_arrays
from pianofi.training.corpora.grooves import Groove
from pianofi.training.piece import Piece

CLIP_SECONDS = 24


def band_clip(piece: Piece, grooves: list[Groove], renderer: Renderer, rng: Generator) -> Clip:
    piece = arrange.vary(piece, CLIP_SECONDS, rng)
    return _render(arrange.full_band(piece, grooves, rng), renderer, rng) | piece_arrays(piece)


def piano_clip(piece: Piece, renderer: Renderer, rng: Generator) -> Clip:
    piece = arrange.vary(piece, CLIP_SECONDS, rng)
    line = nt.retime(nt.monophonic(piece.melody), piece.grid.seconds)
    return _render(arrange.solo_piano(piece, rng), renderer, rng) | piece_arrays(piece) | {"line": line}


def multitrack_clip(band: Band, renderer: Renderer, rng: Generator) -> Clip:
    speed = rng.uniform(0.9, 1.12)
    beats = min(round(CLIP_SECONDS * speed * band.grid.tempo_bpm / 60), band.grid.beat_count)
    first = int(rng.integers(band.grid.beat_count - beats + 1))
    band = band.excerpt(first, first + beats, speed)
    parts = [arrange.lead_part(part.notes, rng) if part.role == "lead" else part for part in band.parts]
    return _render(replace(band, parts=parts), renderer, rng)


def _render(band: Band, renderer: Renderer, rng: Generator) -> Clip:
    """The lead is kept apart from its backing, so that training can rebalance it or put a real singer in its place."""

    def spectrum(lead: bool) -> np.ndarray:
        samples = renderer.mix([p for p in band.parts if (p.role == "lead") == lead], band.grid.edges[-1] + 0.3, rng)
        return pack_power(power_spectrum(samples, rng.normal(0, 5)).numpy())

    clip = grid_arrays(band.grid) | {"spectrum": spectrum(lead=False), "notes": band.notes_of("chords", "bass")}
    if len(bass := band.notes_of("bass")):
        clip["bass"] = bass
    if band.chords is not None:
        clip["chords"] = band.chords
    if len(line := band.notes_of("lead")):
        sung = any(part.program == SINGER for part in band.parts)
        clip |= {"lead_spectrum": spectrum(lead=True), "line": nt.monophonic(line), "sung": np.array(sung)}
    return clip
