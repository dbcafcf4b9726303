"""How the arranger is trained: on (band, piano arrangement) pairs, with the published masked loss."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from pianofi.controls import USUAL
from pianofi.score import notes as nt
from pianofi.score.register import for_right_hand
from pianofi.services.amt_apc.cues import COMPASS, arranger_inputs
from pianofi.services.amt_apc.decoding import FRAME_MASK, ONSET_MASK
from pianofi.services.amt_apc.model import WINDOW, Arranger
from pianofi.services.amt_apc.style import preset, style_of_notes
from pianofi.training.clips import Clip, piece_of, stack
from pianofi.training.corpus import Corpus
from pianofi.training.listened import analysis_of
from pianofi.training.split import TRAINING_SPLITS, Split

BATCH = 4


class ArrangerRecipe:
    def __init__(self, corpus: Corpus) -> None:
        self.network = Arranger()
        self._corpus = corpus
        self._pairs = {split: corpus.clips(split, "pair") for split in TRAINING_SPLITS}

    def losses(self, split: Split, rng: Generator, device: torch.device) -> dict[str, Tensor]:
        pairs = self._pairs[split]
        batch = stack(
            [_example(pairs[index], self._corpus, rng) for index in rng.integers(len(pairs), size=BATCH)], device
        )
        onset, frame, velocity = self.network(
            batch["features"], batch["cues"], batch["positions"], batch["style"]
        ).unbind(-1)
        struck = batch["struck"] > 0
        return {
            "onset": masked_loss(onset, struck, ONSET_MASK),
            "frame": 0.5 * masked_loss(frame, batch["held"] > 0, FRAME_MASK),
            "velocity": 2
            * (velocity.sigmoid() - batch["struck"] / 127)[struck].abs().sum()
            / struck.sum().clamp(min=1),
        }


def masked_loss(logits: Tensor, target: Tensor, share: float) -> Tensor:
    """Cross-entropy over the positive cells, their neighbours in pitch, and `share` of the rest.

    The rest are weighted by that share instead of being drawn with it, which has the same mean and less noise.
    """
    near = functional.max_pool1d(target.float(), 3, 1, 1)
    weight = near + share * (1 - near)
    return functional.binary_cross_entropy_with_logits(logits, target.float(), weight, reduction="sum") / weight.sum()


def _example(pair: Clip, corpus: Corpus, rng: Generator) -> Clip:
    heard, piece = analysis_of(pair), corpus.target(piece_of(pair), rng, rng.uniform(55, 95))
    target = nt.merge(piece.melody, piece.accompaniment)
    struck, held = nt.piano_roll(target, heard.grid.step_count)
    rows = arranger_inputs(heard, for_right_hand(heard.melody)) | {
        "struck": struck[:, COMPASS],
        "held": held[:, COMPASS],
    }
    start = rng.integers(max(heard.grid.step_count - WINDOW, 0) + 1)
    steps = (start + np.arange(WINDOW)) % heard.grid.step_count  # a shorter pair goes round again
    is_default = corpus.purpose == "adapter" or not len(target)
    style = preset(USUAL.style) if is_default else style_of_notes(nt.retime(target, heard.grid.seconds))
    return {name: value[steps] for name, value in rows.items()} | {"style": style}
