"""How the genre classifier is trained: on real recordings whose folder or file name names one genre."""

from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from pianofi.errors import UsageError
from pianofi.genres import genres_in
from pianofi.listener.genre import CLASSES, EXCERPT, GenreNetwork
from pianofi.listener.structure_network import Summary
from pianofi.training.clips import Clip, clip_paths, load_clip, stack
from pianofi.training.split import TRAINING_SPLITS, Split

BATCH = 48


class GenreRecipe:
    def __init__(self, cache: Path) -> None:
        self.network = GenreNetwork()
        self._songs = {split: _labelled(cache, split) for split in TRAINING_SPLITS}

    def losses(self, split: Split, rng: Generator, device: torch.device) -> dict[str, Tensor]:
        songs = self._songs[split]
        labels = np.array([song["genre"] for song in songs])
        odds = np.bincount(labels)[labels] ** -0.5  # halfway to equal genres
        batch = stack(
            [_excerpt(songs[index], rng) for index in rng.choice(len(songs), BATCH, p=odds / odds.sum())], device
        )
        logits = self.network(Summary(batch["bands"].float(), batch["tonal"].float()))
        return {"genre": functional.cross_entropy(logits, batch["genre"], label_smoothing=0.05)}


def _labelled(cache: Path, split: Split) -> list[Clip]:
    songs = []
    for recording in clip_paths(cache, split, "recording"):
        genres, path = genres_in(recording.stem), cache / split / "summary" / recording.name
        if (
            len(genres) == 1
            and genres[0] in CLASSES
            and path.exists()
            and len((clip := load_clip(path))["tonal"]) >= EXCERPT
        ):
            songs.append(clip | {"genre": np.array(CLASSES.index(genres[0]))})
    if not songs:
        raise UsageError(f"{cache} holds no {split} summaries of recordings that are named by genre")
    return songs


def _excerpt(song: Clip, rng: Generator) -> Clip:
    start = rng.integers(len(song["tonal"]) - EXCERPT + 1)
    bands, tonal = song["bands"][2 * start : 2 * (start + EXCERPT)], song["tonal"][start : start + EXCERPT]
    return {"bands": bands, "tonal": tonal, "genre": song["genre"]}
