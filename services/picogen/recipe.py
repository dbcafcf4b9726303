"""How the performer is trained: on piano arrangements and the lead sheets derived from them."""

from pathlib import Path

from numpy.random import Generator

from pianofi.generation.vocabulary import Word
from pianofi.services.picogen.lead_sheet import sheet_and_performance
from pianofi.services.picogen.model import Performer
from pianofi.services.picogen.words import encode
from pianofi.training.augment import on_the_fly
from pianofi.training.clips import load_clips, piece_of, required_clips
from pianofi.training.revoice import revoice
from pianofi.training.sequence_recipe import SequenceRecipe
from pianofi.training.split import TRAINING_SPLITS, Split

PASSAGE_BARS = 7
VARIANT_SHARE = 0.25  # of training passages that come from offline variants


class PerformerRecipe(SequenceRecipe):
    batch_size, length = 12, 192

    def __init__(self, cache: Path, augment: bool = True) -> None:
        self.network = Performer()
        self._augment = augment
        self._scores = {split: required_clips(cache, split, "score") for split in TRAINING_SPLITS}
        self._variants = load_clips(cache, "train", "variant") if augment else []

    def passage(self, split: Split, rng: Generator) -> tuple[list[Word], list[list[int]]]:
        augment = self._augment and split == "train"
        clips = self._variants if augment and self._variants and rng.random() < VARIANT_SHARE else self._scores[split]
        piece = piece_of(clips[rng.integers(len(clips))]).random_passage(PASSAGE_BARS, rng)
        return encode(*sheet_and_performance(revoice(on_the_fly(piece, rng) if augment else piece, rng)))
