"""`pianofi train`."""

from pathlib import Path
from typing import Annotated

import typer

from pianofi.cli.console import output, printable, reported


@reported
def train(
    model: Annotated[str, typer.Argument(help="notes, structure or genre (the listener's parts), or an expert.")],
    cache: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Prepared by `pianofi data`.")],
    run: Annotated[Path, typer.Argument(file_okay=False, help="The folder for checkpoints and weights.")],
    steps: Annotated[int | None, typer.Option(min=1, help="By default, as many as the shipped weights had.")] = None,
    augment: Annotated[bool, typer.Option(help="For picogen and etude; turn it off to measure its effect.")] = True,
    device: Annotated[str, typer.Option(help="auto, cpu or cuda.")] = "auto",
) -> None:
    """Train a model, or resume its training."""
    from pianofi.nn.device import find_device
    from pianofi.workflows.training import train_model

    path = train_model(model, cache, run, find_device(device), steps, augment, output.print)
    output.print(printable(f"Wrote {path}"))
