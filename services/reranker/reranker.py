"""Measuring candidates against the song and a reference."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import soxr
import torch

from pianofi.arrays import Array
from pianofi.audio import SAMPLE_RATE
from pianofi.audio.synth import fresh_synth
from pianofi.errors import UsageError
from pianofi.experts import Song
from pianofi.listener.transcription import transcription
from pianofi.metrics import rolls
from pianofi.metrics.chroma import audio_chroma, frame_count, piano_chroma
from pianofi.metrics.qmax import qmax
from pianofi.options import Options
from pianofi.result import Candidate
from pianofi.score import notes as nt
from pianofi.score.midi import read_midi, read_notes
from pianofi.score.notes import Notes
from pianofi.score.performance import Performance
from pianofi.services.reranker.density import set_aside
from pianofi.services.reranker.retrieval import Index
from pianofi.services.reranker.scoring import reranked


class Reranker:
    """Holds what the options name: a reference, a soundfont for Qmax's full render, and a retrieval index."""

    def __init__(self, options: Options, device: torch.device | None = None) -> None:
        if options.signal_weights.retrieval and not options.retrieval_index:
            raise UsageError("signal_weights.retrieval needs a retrieval_index; see `pianofi data index`")
        self._options, self._device = options, device
        self._reference = None
        if options.reference:
            self._reference = nt.excerpt(read_notes(options.reference), options.start, options.end or np.inf)
        font, index = options.qmax_soundfont, options.retrieval_index
        self._synth = fresh_synth(font, 2 * SAMPLE_RATE) if font else None
        self._index = _index(index, index.stat().st_mtime_ns) if index else None

    def judge(self, song: Song, candidates: Mapping[str, Candidate]) -> dict[str, Candidate]:
        """The candidates with their signals and Eq. 6's score, less those that are set aside for their density."""
        performances = {expert: each.performance for expert, each in candidates.items() if each.performance}
        if not performances:
            return dict(candidates)
        playing = max(np.diff(song.analysis.grid.step_edges)[song.analysis.audible].sum(), 1)
        reasons = set_aside({expert: len(each.notes) / playing for expert, each in performances.items()}, self._options)
        measured = {
            expert: replace(candidates[expert], signals=signals, set_aside=reasons.get(expert))
            for expert, signals in zip(performances, self._signals(song, list(performances.values())), strict=True)
        }
        return reranked(dict(candidates) | measured, self._options.signal_weights)

    def _signals(self, song: Song, performances: Sequence[Performance]) -> list[dict[str, float]]:
        heard, seconds = song.analysis, len(song.samples) / SAMPLE_RATE
        reference = nt.retime(transcription(heard), heard.grid.seconds) if self._reference is None else self._reference
        wanted = rolls.roll_of(reference, seconds)
        chromas = [self._chroma(performance.sounding(), len(song.samples)) for performance in performances]
        result = []
        for performance, similarity in zip(performances, qmax(song.chroma, chromas, self._device), strict=True):
            roll = rolls.roll_of(nt.retime(performance.notes, heard.grid.seconds), seconds)
            signals = {
                "inverse_loss": 1 / (1 + rolls.bce_loss(roll, wanted)),
                "qmax": similarity,
                "frame_f1": rolls.frame_f1(roll, wanted),
                "structure": rolls.structural_similarity(roll, wanted),
            }
            result.append(signals | ({"retrieval": self._index.nearness(performance)} if self._index else {}))
        return result

    def _chroma(self, notes: Notes, length: int) -> Array:
        if self._synth is None:
            return piano_chroma(notes, frame_count(length), self._device)
        played = soxr.resample(self._synth.play(notes, 2 * length), self._synth.rate, SAMPLE_RATE)
        return audio_chroma(played, self._device)


@functools.lru_cache(maxsize=1)
def _index(path: Path, _stamp: int) -> Index:
    return Index.load(path)


def candidate_of_midi(content: bytes, song: Song) -> Candidate:
    """Somebody else's cover, as it is, laid on the song's grid. It counts as one hand."""
    try:
        midi = read_midi(content)
    except UsageError as error:
        return Candidate(failure=str(error))
    grid = song.analysis.grid
    notes = nt.retime(nt.excerpt(nt.merge(*midi.tracks), 0, grid.edges[-1]), grid.steps)
    if not len(notes):
        return Candidate(failure="holds no pitched notes")
    return Candidate(Performance(notes, nt.make_notes(), grid.steps(midi.pedal), grid, song.analysis.key))
