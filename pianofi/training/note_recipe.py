"""How the listener's note network is trained."""

from pathlib import Path

import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from pianofi.listener.network import NoteNetwork
from pianofi.training.clips import stack
from pianofi.training.remix import UNKNOWN, Remixer
from pianofi.training.split import TRAINING_SPLITS, Split

BATCH = 8
ONSET_EMPHASIS = 3.0  # weight of a cell that holds an onset


class NoteRecipe:
    def __init__(self, cache: Path) -> None:
        self.network = NoteNetwork()
        self._remixers = {split: Remixer(cache, split) for split in TRAINING_SPLITS}

    def losses(self, split: Split, rng: Generator, device: torch.device) -> dict[str, Tensor]:
        batch = stack([self._remixers[split].example(rng) for _ in range(BATCH)], device)
        heard = self.network(batch["power"])
        binary = functional.binary_cross_entropy_with_logits
        weight = batch["note_weight"][:, None, None]
        emphasis = torch.tensor(ONSET_EMPHASIS, device=device)
        struck, known = batch["velocity"] > 0, batch["melody_onset_known"] > 0

        def line(logits: Tensor, labels: Tensor) -> Tensor:
            total = functional.cross_entropy(
                logits.flatten(0, 1), labels.flatten(), reduction="sum", ignore_index=UNKNOWN
            )
            return total / labels.numel()

        melody_onset = binary(heard.melody_onset[known], batch["melody_onset"][known], reduction="sum")
        return {
            "onset": 8 * binary(heard.onset, batch["onset"], weight, pos_weight=emphasis),
            "frame": 7 * binary(heard.frame, batch["frame"], weight),
            "velocity": (heard.velocity[struck].sigmoid() - batch["velocity"][struck]).abs().sum()
            / (struck.sum() + 50),
            "melody": 0.7 * line(heard.melody, batch["melody"]),
            "voice": line(heard.voice, batch["voice"]),
            "bass": 0.3 * line(heard.bass, batch["bass"]),
            "melody_onset": 2 * melody_onset / batch["melody"].numel(),
        }
