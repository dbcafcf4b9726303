"""`pianofi train`: each model's recipe and schedule. Needs only torch and numpy, and safetensors for weight files."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch

from pianofi.errors import UsageError
from pianofi.listener.listener import NOTE_WEIGHTS
from pianofi.listener.network import NoteNetwork
from pianofi.nn.weights import load_weights, save_weights, weights_file
from pianofi.services.amt_apc.recipe import ArrangerRecipe
from pianofi.services.etude.recipe import DecoderRecipe
from pianofi.services.picogen.recipe import PerformerRecipe
from pianofi.training.corpus import Corpus
from pianofi.training.genre_recipe import GenreRecipe
from pianofi.training.loop import Recipe, Schedule, train, validate
from pianofi.training.note_recipe import NoteRecipe
from pianofi.training.sequence_recipe import SequenceRecipe
from pianofi.training.structure_recipe import StructureRecipe

# The schedules of the shipped weights.
SCHEDULES = {
    "notes": Schedule(12600, 4e-3, checkpoint_every=100),
    "structure": Schedule(1400, 3e-3),
    "genre": Schedule(600, 2e-3),
    "amt-apc": Schedule(1600, 4e-3),
    "picogen": Schedule(10000, 3e-3, validation_batches=16),
    "etude": Schedule(10000, 3e-3, validation_batches=16),
}
EXPERTS: dict[str, Callable[[Corpus], Recipe]] = {
    "amt-apc": ArrangerRecipe,
    "picogen": PerformerRecipe,
    "etude": DecoderRecipe,
}
BIGRAM_BATCHES = 60


def train_model(
    model: str,
    cache: Path,
    run: Path,
    device: torch.device,
    steps: int | None = None,
    augment: bool = True,
    report: Callable[[str], None] = print,
) -> Path:
    """Train or resume a model in RUN/MODEL, and return the weight file that it writes into RUN."""
    if model not in SCHEDULES:
        raise UsageError(f"unknown model {model!r}; choose from {', '.join(SCHEDULES)}")
    schedule = replace(
        SCHEDULES[model], steps=steps or SCHEDULES[model].steps, made_of="" if augment else "unaugmented"
    )
    torch.manual_seed(schedule.seed)
    recipe = _recipe(model, cache, run, augment)
    if isinstance(recipe, SequenceRecipe):
        recipe.network.to(device)
        untrained = validate(recipe, schedule.validation_batches, device)["loss"]
        bigram = recipe.bigram_loss(BIGRAM_BATCHES, schedule.validation_batches)
        report(json.dumps({"validation": {"untrained": untrained, "bigram": round(bigram, 4)}}))
    train(recipe, schedule, run / model, device, report)
    save_weights(recipe.network, path := run / f"{model}.safetensors")
    return path


def _recipe(model: str, cache: Path, run: Path, augment: bool) -> Recipe:
    match model:
        case "notes":
            return NoteRecipe(cache)
        case "structure":
            return StructureRecipe(cache)
        case "genre":
            return GenreRecipe(cache)
        case "amt-apc":
            recipe, listener = (
                ArrangerRecipe(Corpus(cache)),
                load_weights(NoteNetwork(), weights_file(NOTE_WEIGHTS, run)),
            )
            recipe.network.transcriber.load_state_dict(listener.transcriber.state_dict())
            return recipe
        case "picogen":
            return PerformerRecipe(Corpus(cache), augment)
        case _:
            return DecoderRecipe(Corpus(cache), augment)


def trained_recipe(expert: str, corpus: Corpus, weights: Path) -> Recipe:
    """An expert's recipe, whose network starts from these weights."""
    recipe = EXPERTS[expert](corpus)
    load_weights(recipe.network, weights)
    return recipe
