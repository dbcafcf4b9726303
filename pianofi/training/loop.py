"""The one training loop. A killed run resumes from its last checkpoint and ends with the same weights."""

import io
import json
import math
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from pianofi.errors import UsageError
from pianofi.files import write_atomically
from pianofi.training.muon import Muon
from pianofi.training.split import Split

CHECKPOINT_VERSION = 1
WARM_UP_STEPS = 50


class Recipe(Protocol):
    """What one model adds to the loop."""

    @property
    def network(self) -> nn.Module: ...

    def losses(self, split: Split, rng: Generator, device: torch.device) -> dict[str, Tensor]:
        """Draw a batch with `rng` alone, and return its weighted losses by name."""


@dataclass(frozen=True)
class Schedule:
    steps: int
    learning_rate: float = 3e-3
    decay_share: float = 0.4  # the rate is level, then falls over this last part; until then, `steps` can be changed
    checkpoint_every: int = 200
    validation_batches: int = 8
    seed: int = 0
    made_of: str = ""  # whatever else a run must share with its checkpoint to resume from it

    def rate(self, step: int) -> float:
        falling = (self.steps - step) / (self.steps * self.decay_share)
        return self.learning_rate * min((step + 1) / WARM_UP_STEPS, 1, 0.02 + falling)


def train(
    recipe: Recipe, schedule: Schedule, run: Path, device: torch.device, report: Callable[[str], None] = print
) -> None:
    """Train `recipe.network` in place, keeping a checkpoint and a log of JSON lines in the folder `run`."""
    network = recipe.network.to(device)
    optimizers = _optimizers(network)
    first = _resume(run / "checkpoint.pt", network, optimizers, device, schedule.made_of)
    recent: dict[str, list[float]] = defaultdict(list)
    started = time.process_time()
    for step in range(first, schedule.steps):
        rng = np.random.default_rng([schedule.seed, step])
        torch.manual_seed(rng.integers(1 << 62))
        network.train().zero_grad()
        losses = recipe.losses("train", rng, device)
        torch.stack(list(losses.values())).sum().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0, error_if_nonfinite=True)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = schedule.rate(step)
            optimizer.step()
        for name, loss in losses.items():
            recent[name].append(loss.item())
        if (done := step + 1) % schedule.checkpoint_every == 0 or done == schedule.steps:
            _save(run / "checkpoint.pt", done, network, optimizers, schedule.made_of)
            figures = {"train": _means(recent), "validation": validate(recipe, schedule.validation_batches, device)}
            line = json.dumps({"step": done, "cpu_s": round(time.process_time() - started)} | figures)
            with (run / "log.jsonl").open("a") as log:
                print(line, file=log)
            report(line)
            recent.clear()
    network.eval()


@torch.no_grad()
def validate(recipe: Recipe, batches: int, device: torch.device) -> dict[str, float]:
    """Mean losses over the same validation batches every time."""
    recipe.network.eval()
    seen = defaultdict(list)
    for batch in range(batches):
        for name, loss in recipe.losses("validation", np.random.default_rng(batch), device).items():
            seen[name].append(loss.item())
    return _means(seen)


def _means(losses: dict[str, list[float]]) -> dict[str, float]:
    return {name: round(math.fsum(values) / len(values), 4) for name, values in losses.items()}


def _optimizers(network: nn.Module) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices; AdamW for embeddings, biases, norms and narrow heads."""
    layers = [layer for layer in network.modules() if isinstance(layer, nn.Linear | nn.Conv1d | nn.Conv2d)]
    matrices = [
        layer.weight for layer in layers if layer.weight.requires_grad and min(layer.weight.flatten(1).shape) >= 16
    ]
    taken = {id(matrix) for matrix in matrices}
    rest = [parameter for parameter in network.parameters() if parameter.requires_grad and id(parameter) not in taken]
    makers = ((Muon, matrices), (partial(torch.optim.AdamW, betas=(0.9, 0.98), weight_decay=0), rest))
    return [make(parameters) for make, parameters in makers if parameters]


def _save(path: Path, step: int, network: nn.Module, optimizers: list[torch.optim.Optimizer], made_of: str) -> None:
    buffer = io.BytesIO()
    states = {"network": network.state_dict(), "optimizers": [optimizer.state_dict() for optimizer in optimizers]}
    torch.save(
        {"format_version": CHECKPOINT_VERSION, "model": type(network).__name__, "step": step, "made_of": made_of}
        | states,
        buffer,
    )
    write_atomically(path, buffer.getvalue())


def _resume(
    path: Path, network: nn.Module, optimizers: list[torch.optim.Optimizer], device: torch.device, made_of: str
) -> int:
    if not path.exists():
        return 0
    state = torch.load(path, device, weights_only=True)
    if (state.get("format_version"), state.get("model")) != (CHECKPOINT_VERSION, type(network).__name__):
        raise UsageError(f"{path}: not a checkpoint of {type(network).__name__} in format {CHECKPOINT_VERSION}")
    if state["made_of"] != made_of:
        raise UsageError(f"{path}: was begun with other data, weights or settings; choose another folder")
    network.load_state_dict(state["network"])
    for optimizer, saved in zip(optimizers, state["optimizers"], strict=True):
        optimizer.load_state_dict(saved)
    return int(state["step"])
