"""What the generative experts' recipes share: batches of words, their loss, and the baselines to compare it with."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from pianofi.arrays import Array
from pianofi.generation.model import CausalModel
from pianofi.generation.vocabulary import IGNORED, Word
from pianofi.training.split import Split


class SequenceRecipe(ABC):
    network: CausalModel
    batch_size: int
    length: int  # words per row

    @abstractmethod
    def passage(self, split: Split, rng: Generator) -> tuple[list[Word], list[list[int]]]:
        """Words, and for each the id to predict in every predicted field, or IGNORED."""

    def batch(self, split: Split, rng: Generator) -> tuple[Array, Array]:
        """Rows of words, and the targets that follow each. A short passage is followed by another."""
        rows = []
        for _ in range(self.batch_size):
            words: list[Word] = []
            targets: list[list[int]] = []
            while len(words) <= self.length:
                more_words, more_targets = self.passage(split, rng)
                words, targets = words + more_words, targets + more_targets
            rows.append((words[: self.length], targets[1 : self.length + 1]))
        return np.array([words for words, _ in rows]), np.array([targets for _, targets in rows])

    def losses(self, split: Split, rng: Generator, device: torch.device) -> dict[str, Tensor]:
        """Nats per predicted id."""
        words, targets = (torch.from_numpy(values).to(device) for values in self.batch(split, rng))
        logits = self.network(words)
        totals = []
        for field, target in zip(self.network.predicted, targets.unbind(-1), strict=True):
            known = target != IGNORED
            scores = logits[..., field.start : field.stop][known]
            totals.append(functional.cross_entropy(scores, target[known] - field.start, reduction="sum"))
        return {"loss": torch.stack(totals).sum() / (targets != IGNORED).sum()}

    def bigram_loss(self, training_batches: int, validation_batches: int) -> float:
        """The validation loss of predicting each id from the one before it in its field."""

        def pairs(split: Split, batches: int) -> list[Array]:
            targets = np.concatenate([self.batch(split, np.random.default_rng(batch))[1] for batch in range(batches)])
            streams = [
                ids[ids != IGNORED] - field.start for field, ids in zip(fields, targets.transpose(2, 0, 1), strict=True)
            ]
            return [np.stack([ids[:-1], ids[1:]]) for ids in streams]

        fields, losses = self.network.predicted, []
        for field, seen, held_out in zip(
            fields, pairs("train", training_batches), pairs("validation", validation_batches), strict=True
        ):
            counts = np.full((len(field), len(field)), 0.05)
            np.add.at(counts, tuple(seen), 1)
            losses.append(-np.log(counts / counts.sum(1, keepdims=True))[tuple(held_out)])
        return float(np.concatenate(losses).mean())
