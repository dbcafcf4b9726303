"""Measuring candidates against the song and a reference."""

from collections.abc import Sequence

import soxr

from pianofi.arrays import Array
from pianofi.audio.spectrum import SAMPLE_RATE
from pianofi.audio.synth import Synth
from pianofi.config import Options
from pianofi.experts import Song
from pianofi.listener.transcription import transcription
from pianofi.metrics import rolls
from pianofi.metrics.chroma import audio_chroma, frame_count, piano_chroma
from pianofi.metrics.qmax import qmax
from pianofi.score import notes as nt
from pianofi.score.midi import read_notes
from pianofi.score.notes import Notes
from pianofi.score.performance import Performance
from pianofi.services.reranker.retrieval import Index


class Reranker:
    """Holds what the options name: a reference, a soundfont for Qmax's full render, and a retrieval index."""

    def __init__(self, options: Options) -> None:
        self._reference = read_notes(options.reference) if options.reference else None
        self._synth = Synth([options.qmax_soundfont], 2 * SAMPLE_RATE, reverb=True) if options.qmax_soundfont else None
        self._index = Index.load(options.retrieval_index) if options.retrieval_index else None

    def signals(self, song: Song, performances: Sequence[Performance]) -> list[dict[str, float]]:
        heard, seconds = song.analysis, len(song.samples) / SAMPLE_RATE
        reference = nt.retime(transcription(heard), heard.grid.seconds) if self._reference is None else self._reference
        wanted = rolls.roll_of(reference, seconds)
        chromas = [self._chroma(performance.sounding(), len(song.samples)) for performance in performances]
        result = []
        for performance, similarity in zip(performances, qmax(audio_chroma(song.samples), chromas), strict=True):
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
            return piano_chroma(notes, frame_count(length))
        return audio_chroma(soxr.resample(self._synth.play(notes, 2 * length), self._synth.rate, SAMPLE_RATE))
