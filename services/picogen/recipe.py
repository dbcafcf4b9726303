"""How the performer is trained: on piano arrangements and the lead sheets derived from them."""

from numpy.random import Generator

from pianofi.controls import USUAL
from pianofi.generation.vocabulary import Word
from pianofi.services.picogen.lead_sheet import sheet_and_performance
from pianofi.services.picogen.model import Performer
from pianofi.services.picogen.words import encode
from pianofi.training.augment import on_the_fly
from pianofi.training.clips import load_clips, piece_of
from pianofi.training.corpus import Corpus
from pianofi.training.sequence_recipe import SequenceRecipe
from pianofi.training.split import TRAINING_SPLITS, Split

PASSAGE_BARS = 7
VARIANT_SHARE = 0.25  # of training passages that come from offline variants


class PerformerRecipe(SequenceRecipe):
    batch_size, length = 12, 192

    def __init__(self, corpus: Corpus, augment: bool = True) -> None:
        self.network = Performer()
        self._corpus, self._augment = corpus, augment
        self._scores = {split: corpus.clips(split, "score") for split in TRAINING_SPLITS}
        self._variants = load_clips(corpus.cache, "train", "variant") if augment and corpus.purpose == "base" else []

    def passage(self, split: Split, rng: Generator) -> tuple[list[Word], list[list[int]]]:
        augment = self._augment and split == "train"
        clips = self._variants if augment and self._variants and rng.random() < VARIANT_SHARE else self._scores[split]
        piece = piece_of(clips[rng.integers(len(clips))]).random_passage(PASSAGE_BARS, rng)
        target = self._corpus.target(on_the_fly(piece, rng) if augment else piece, rng)
        return encode(*sheet_and_performance(target, USUAL if self._corpus.purpose == "adapter" else None))
