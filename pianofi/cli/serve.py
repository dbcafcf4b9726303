"""`pianofi serve`."""

from pathlib import Path
from typing import Annotated

import typer

from pianofi.cli.console import reported


@reported
def serve(
    host: Annotated[str | None, typer.Option(help="127.0.0.1 by default; any other needs PIANOFI_TOKEN.")] = None,
    port: Annotated[int | None, typer.Option(help="For gRPC; 50051 by default.")] = None,
    metrics_port: Annotated[int | None, typer.Option(help="For /metrics; 9464 by default.")] = None,
    ray_address: Annotated[str | None, typer.Option(help="Attach to this Ray cluster instead of starting one.")] = None,
    config: Annotated[Path | None, typer.Option(help="A TOML file of settings. SIGHUP rereads its scaling.")] = None,
) -> None:
    """Serve covers over gRPC until SIGTERM."""
    from pianofi.config import load_config
    from pianofi.workflows.serving import run_server

    run_server(lambda: load_config(config, host=host, port=port, metrics_port=metrics_port, ray_address=ray_address))
