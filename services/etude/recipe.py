"""How the decoder is trained: mostly on what the listener heard of a band, beside the piano arrangement."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator

from pianofi.controls import USUAL
from pianofi.generation.bars import Strikes
from pianofi.generation.grammar import accompanied
from pianofi.generation.vocabulary import Word
from pianofi.score import notes as nt
from pianofi.score.notes import Notes
from pianofi.score.register import for_right_hand
from pianofi.services.etude.attributes import fit_edges, measure, to_bins
from pianofi.services.etude.extract import SourceBar, dense_notes, source_bars
from pianofi.services.etude.model import Decoder
from pianofi.services.etude.tokens import encode
from pianofi.training.clips import Clip, piece_of
from pianofi.training.corpus import Corpus
from pianofi.training.listened import analysis_of
from pianofi.training.piece import Piece
from pianofi.training.revoice import conformed
from pianofi.training.sequence_recipe import SequenceRecipe
from pianofi.training.split import TRAINING_SPLITS, Split

PASSAGE_BARS = 5
HEARD_SHARE = 0.6  # of training passages; the rest are scores with imitated errors, of which there are far more
FAITHFUL_SHARE = 0.3  # of passages whose pianist keeps to the source's pitch classes, for the top overlap bin
EDGE_PASSAGES = 400


@dataclass(frozen=True)
class Heard:
    piece: Piece
    notes: Notes
    melody: Notes


class DecoderRecipe(SequenceRecipe):
    network: Decoder
    batch_size, length = 7, 352

    def __init__(self, corpus: Corpus, augment: bool = True) -> None:
        self.network = Decoder()
        self._heard = {split: [_heard(pair) for pair in corpus.clips(split, "pair")] for split in TRAINING_SPLITS}
        self._corpus, self._augment = corpus, augment
        self._scores = corpus.clips("train", "score") if corpus.purpose == "base" else []
        if self._scores:
            self._fit_edges()

    def _fit_edges(self) -> None:
        rng = np.random.default_rng(0)
        bars = [pair for _ in range(EDGE_PASSAGES) for pair in zip(*self._bars("train", rng), strict=True)]
        edges = fit_edges(np.array([measure(source.strikes, target) for source, target in bars]))
        self.network.attribute_edges.copy_(torch.from_numpy(edges))

    def passage(self, split: Split, rng: Generator) -> tuple[list[Word], list[list[int]]]:
        sources, music = self._bars(split, rng)
        if self._corpus.purpose == "adapter":
            return encode(sources, music, [(USUAL.polyphony, USUAL.rhythmic_intensity, USUAL.sustain, 2)] * len(music))
        edges = self.network.attribute_edges.cpu().numpy()
        return encode(
            sources, music, [to_bins(measure(x.strikes, y), edges) for x, y in zip(sources, music, strict=True)]
        )

    def _bars(self, split: Split, rng: Generator) -> tuple[list[SourceBar], list[Strikes]]:
        augment = self._augment and split == "train"
        semitones = int(rng.integers(-5, 7)) if augment else 0
        if not (augment and self._scores) or rng.random() < HEARD_SHARE:
            heard = self._heard[split][rng.integers(len(self._heard[split]))]
            piece = heard.piece.transposed(semitones)
            notes, melody = (nt.on_keyboard(nt.transpose(part, semitones)) for part in (heard.notes, heard.melody))
        else:
            piece = piece_of(self._scores[rng.integers(len(self._scores))])
            piece = piece.random_passage(PASSAGE_BARS, rng).transposed(semitones)
            notes, melody = _misheard(piece, rng), nt.monophonic(nt.snap(piece.melody))
        tune = nt.excerpt(for_right_hand(melody), 0, piece.grid.step_count)
        notes = nt.excerpt(notes, 0, piece.grid.step_count)
        sources = source_bars(notes, tune, piece.grid)
        first = rng.integers(max(len(sources) - PASSAGE_BARS, 0) + 1)
        rest = self._corpus.target(piece, rng).accompaniment
        is_faithful = self._corpus.purpose == "base" and rng.random() < FAITHFUL_SHARE
        rest = nt.unique(nt.folded_under(conformed(rest, notes) if is_faithful else rest, tune))
        music = accompanied(tune, rest, [source.brief.bar for source in sources])
        return sources[first : first + PASSAGE_BARS], music[first : first + PASSAGE_BARS]


def _heard(pair: Clip) -> Heard:
    analysis = analysis_of(pair)
    return Heard(piece_of(pair), dense_notes(analysis), analysis.melody)


def _misheard(piece: Piece, rng: Generator) -> Notes:
    """The accompaniment with notes missed, in the wrong octave, or ringing on."""
    notes = nt.snap(piece.accompaniment)
    notes = notes[rng.random(len(notes)) < rng.uniform(0.7, 1)]
    notes["pitch"] += rng.choice([0, 12, -12], len(notes), p=[0.85, 0.08, 0.07])
    notes["offset"] += rng.integers(0, rng.integers(1, 5), len(notes))
    return nt.unique(nt.on_keyboard(notes))
