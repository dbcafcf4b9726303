"""`pianofi train` and `pianofi self-train`."""

from pathlib import Path
from typing import Annotated

import typer

from pianofi.cli.console import output, printable, reported
from pianofi.cli.evaluate import ConfigFile, Jobs
from pianofi.errors import UsageError

Steps = Annotated[int | None, typer.Option(min=1, help="By default, as many as the shipped weights had.")]
Device = Annotated[str | None, typer.Option(help="auto (the default), cpu or cuda.")]
Weights = Annotated[Path | None, typer.Option(help="Start from these weights, in place of the shipped ones.")]


@reported
def train(
    model: Annotated[str, typer.Argument(help="notes, structure or genre (the listener's parts), or an expert.")],
    cache: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Prepared by `pianofi data`.")],
    run: Annotated[Path, typer.Argument(file_okay=False, help="For checkpoints and weights; an adapter's name.")],
    steps: Steps = None,
    augment: Annotated[bool, typer.Option(help="For picogen and etude; turn it off to measure its effect.")] = True,
    lora: Annotated[bool, typer.Option("--lora", help="Train an adapter for an expert.")] = False,
    rank: Annotated[int | None, typer.Option(min=1, max=128, help="LoRA: 8 by default.")] = None,
    targets: Annotated[str | None, typer.Option(help="LoRA: layers, with commas. By default, every block's.")] = None,
    rate: Annotated[float | None, typer.Option(min=1e-7, max=1, help="LoRA: 0.002 by default.")] = None,
    genre: Annotated[str | None, typer.Option(help="LoRA: only the songs of this genre.")] = None,
    weights: Weights = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="LoRA: begin the adapter again.")] = False,
    device: Device = None,
    config: ConfigFile = None,
) -> None:
    """Train a model or an adapter, or resume its training."""
    from pianofi.config import load_config
    from pianofi.genres import named_genres

    settings = load_config(config, device=device, weights=weights)
    if lora:
        from pianofi.workflows.adapters import Lora, train_adapter

        if len(genres := named_genres([genre] if genre else [])) > 1:
            raise UsageError(f"give one genre, not {' and '.join(genres)}")
        layers = tuple(name.strip() for name in targets.split(",")) if targets else Lora.targets
        wanted = Lora(rank or Lora.rank, layers, rate or Lora.rate, next(iter(genres), None))
        path = train_adapter(model, cache, run, wanted, settings, steps, overwrite, output.print)
    else:
        from pianofi.nn.device import find_device
        from pianofi.workflows.training import train_model

        if any((rank, targets, rate, genre, weights, overwrite)):
            raise UsageError("--rank, --targets, --rate, --genre, --weights and --overwrite go with --lora")
        path = train_model(model, cache, run, find_device(settings.device), steps, augment, output.print)
    output.print(printable(f"Wrote {path}"))


@reported
def self_train(
    run: Annotated[Path, typer.Argument(file_okay=False, help="For passages, the report, and better weights.")],
    folders: Annotated[list[Path], typer.Argument(exists=True, file_okay=False, help="Of songs without covers.")],
    experts: Annotated[str | None, typer.Option(help="With commas. By default, all three.")] = None,
    confidence: Annotated[float, typer.Option(min=0, max=1, help="The Qmax that a passage must reach.")] = 0.6,
    steps: Annotated[int | None, typer.Option(min=1, help="400 by default.")] = None,
    jobs: Jobs = None,
    weights: Weights = None,
    device: Device = None,
    config: ConfigFile = None,
) -> None:
    """Fine-tune the experts on the best of their own covers, and keep what does better on other songs."""
    from pianofi.config import load_config
    from pianofi.workflows import self_training

    settings = load_config(config, experts=experts, jobs=jobs, weights=weights, device=device)
    outcome = self_training.self_train(run, folders, settings, confidence, steps, output.print)
    kept = [name for name, each in outcome.items() if isinstance(each, dict) and each["kept"]]
    output.print(printable(f"Better: {', '.join(kept)}. Use them with --weights {run}" if kept else "None is better."))
