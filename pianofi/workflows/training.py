"""`pianofi train`: each model's recipe and schedule. Needs only torch and numpy, and safetensors for weight files."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch

from pianofi.errors import UsageError
from pianofi.listener.listener import NOTE_WEIGHTS
from pianofi.listener.network import NoteNetwork
from pianofi.nn.weights import load_weights, save_weights, weights_file
from pianofi.services.amt_apc.recipe import ArrangerRecipe
from pianofi.training.loop import Recipe, Schedule, train
from pianofi.training.note_recipe import NoteRecipe
from pianofi.training.structure_recipe import StructureRecipe


def _arranger(cache: Path, run: Path) -> Recipe:
    return ArrangerRecipe(cache, load_weights(NoteNetwork(), weights_file(NOTE_WEIGHTS, run)).transcriber)


# How each model's recipe is made from the cache and the run's folder, and the schedule of its shipped weights.
MODELS: dict[str, tuple[Callable[[Path, Path], Recipe], Schedule]] = {
    "notes": (lambda cache, _: NoteRecipe(cache), Schedule(9000, 4e-3, checkpoint_every=100)),
    "structure": (lambda cache, _: StructureRecipe(cache), Schedule(4000, 3e-3)),
    "amt-apc": (_arranger, Schedule(1500, 4e-3)),
}


def train_model(
    model: str, cache: Path, run: Path, device: torch.device, steps: int | None = None, report: Callable[[str], None] = print
) -> Path:
    """Train or resume a model in RUN/MODEL, and return the weight file that it writes into RUN."""
    if model not in MODELS:
        raise UsageError(f"unknown model {model!r}; choose from {', '.join(MODELS)}")
    make, schedule = MODELS[model]
    torch.manual_seed(schedule.seed)
    recipe = make(cache, run)
    train(recipe, replace(schedule, steps=steps or schedule.steps), run / model, device, report)
    save_weights(recipe.network, path := run / f"{model}.safetensors")
    return path
