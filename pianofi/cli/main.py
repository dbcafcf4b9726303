"""The `pianofi` command. Commands import what they need when they run, so that `--help` loads no torch."""

import atexit
import gc

import typer

from pianofi.cli import cover, curate, data, evaluate, serve, train

app = typer.Typer(help="Piano covers from recordings.", no_args_is_help=True, add_completion=False)


@app.callback()
def _start() -> None:
    # Searching torch's many objects for garbage, as it is imported and again at exit, takes a third of a second.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


app.command()(cover.cover)
app.command()(serve.serve)
app.command("eval")(evaluate.evaluate)
app.command()(evaluate.calibrate)
app.command()(train.train)
app.command()(train.self_train)
data.app.command()(curate.merge)
data.app.command()(curate.curate)
app.add_typer(data.app, name="data")
