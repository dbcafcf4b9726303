"""How the listener's second stage is trained, on what the note network heard in each clip."""

from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from pianofi.arrays import Array
from pianofi.listener.network import FRAME_RATE
from pianofi.listener.structure_network import BANDS, CHORD_STRIDE, TONAL_VIEWS, StructureNetwork, Summary
from pianofi.score.harmony import NO_CHORD
from pianofi.training.clips import Clip, stack
from pianofi.training.corpus import Corpus
from pianofi.training.remix import UNKNOWN
from pianofi.training.split import TRAINING_SPLITS, Split

BATCH, FRAMES = 12, 400
# How often an example is rendered, real with annotated bars, or real with a teacher's beats.
SHARES = (0.46, 0.27, 0.27)
BEAT_WIDTH = 0.85  # frames; the spread of a beat's target


class StructureRecipe:
    def __init__(self, cache: Path) -> None:
        self.network = StructureNetwork()
        self._pools: dict[Split, list[list[Clip]]] = {}
        for split in TRAINING_SPLITS:
            self._pools[split] = [[], [], []]
            for clip in Corpus(cache).clips(split, "summary"):
                if "edges" in clip:
                    self._pools[split][0 if "swing" in clip else 1 if "positions" in clip else 2].append(clip)

    def losses(self, split: Split, rng: Generator, device: torch.device) -> dict[str, Tensor]:
        pools = self._pools[split]
        shares = np.array([share * bool(pool) for share, pool in zip(SHARES, pools, strict=True)])
        clips = [pools[i][rng.integers(len(pools[i]))] for i in rng.choice(3, BATCH, p=shares / shares.sum())]
        batch = stack([_example(clip, rng) for clip in clips], device)
        heard = self.network(Summary(batch["bands"], batch["tonal"]))
        binary = functional.binary_cross_entropy_with_logits
        chord = functional.cross_entropy(heard.chord.mT, batch["chord"], reduction="none", ignore_index=UNKNOWN)
        return {
            "beat": 4 * binary(heard.beat, batch["beat"], batch["beat_weight"]),
            "downbeat": 4 * binary(heard.downbeat, batch["downbeat"], batch["downbeat_weight"]),
            "chord": chord.mean(),
        }


def _example(clip: Clip, rng: Generator) -> Clip:
    """A passage at another speed, with its spectrum moved and its views of the notes turned up or down."""
    speed, length = np.exp(rng.uniform(-0.2, 0.2)), len(clip["tonal"])
    start = rng.uniform(-10, max(length - FRAMES * speed, 0) + 10)
    source = start + np.arange(FRAMES) * speed
    bands = _resampled(clip["bands"], 2 * start + np.arange(2 * FRAMES) * speed)
    bands = bands[:, (np.arange(BANDS) + rng.integers(-2, 3)).clip(0, BANDS - 1)] * np.float32(rng.uniform(0.6, 1.3))
    if rng.random() < 0.4:
        muted = rng.integers(BANDS)
        bands[:, muted : muted + rng.integers(10)] = 0
    gains = rng.uniform(0.4, 1.3, (TONAL_VIEWS, 1)) * (rng.random((TONAL_VIEWS, 1)) > 0.06)
    tonal = _resampled(clip["tonal"], source) * gains.astype(np.float32)

    beats = clip["edges"] * FRAME_RATE
    nearest = np.abs(source[:, None] - beats[:-1]).argmin(1)
    beat = np.exp(-0.5 * ((source - beats[nearest]) / speed / BEAT_WIDTH) ** 2)
    labelled = (source > beats[0] - 3) & (source < beats[-1] - 3)
    on_one = clip["positions"][nearest] == 0 if "positions" in clip else np.zeros(FRAMES)
    chord = np.full(FRAMES // CHORD_STRIDE, UNKNOWN)
    if "chords" in clip:
        middles = slice(CHORD_STRIDE // 2, None, CHORD_STRIDE)
        chord = clip["chords"][(np.searchsorted(beats, source[middles]) - 1).clip(0, len(clip["chords"]) - 1)]
        # Corpora often mark no chord where notes do sound, so that label counts only where little is heard.
        chord = np.where(labelled[middles] & ((chord != NO_CHORD) | (tonal[middles, 0].sum(1) < 1)), chord, UNKNOWN)
    targets = {"beat": beat, "beat_weight": labelled, "downbeat": on_one}
    targets["downbeat_weight"] = labelled * beat * ("positions" in clip)
    return {"bands": bands, "tonal": tonal, "chord": chord} | {k: v.astype(np.float32) for k, v in targets.items()}


def _resampled(values: Array, times: Array) -> Array:
    times = times.clip(0, len(values) - 1.001)
    before = times.astype(int)
    share = (times - before).astype(np.float32)
    return np.asarray((values[before].T * (1 - share) + values[before + 1].T * share).T)
