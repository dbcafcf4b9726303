"""`pianofi eval` and `pianofi calibrate`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer
from rich.progress import track
from rich.table import Table

from pianofi.cli.console import FAILED, errors, output, printable, reported
from pianofi.errors import UsageError

if TYPE_CHECKING:
    from pianofi.workflows.evaluation.study import Study

Item = TypeVar("Item")
Songs = Annotated[Path, typer.Argument(exists=True, help="A folder of songs, or a CSV or JSON Lines manifest.")]
ConfigFile = Annotated[Path | None, typer.Option("--config", help="A TOML file of settings.")]
Cache = Annotated[Path, typer.Option(file_okay=False, help="Where candidates are kept between runs.")]
Jobs = Annotated[int | None, typer.Option(help="Songs at once. By default, up to one per core.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is there.")]
CACHE = Path(".pianofi", "candidates")
SHIPPED_ADAPTER = "ballad"
HEADLINES = ("qmax", "frame_f1", "melody", "beat_f", "downbeat_f", "playable")


@reported
def evaluate(
    songs: Songs,
    folder: Annotated[Path, typer.Option("--output", "-o", file_okay=False, help="For the report.")] = Path("report"),
    system: Annotated[
        list[str] | None, typer.Option(help="NAME=FOLDER of another system's covers; repeatable.")
    ] = None,
    adapter: Annotated[
        str | None, typer.Option(help="Measure the experts with this one too: ballad by default, or none.")
    ] = None,
    adapters: Annotated[Path | None, typer.Option(help="A folder of your own adapters.")] = None,
    config: ConfigFile = None,
    cache: Cache = CACHE,
    jobs: Jobs = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure the ensemble, each expert and other systems, and write a report."""
    from pianofi.api import Pianofi
    from pianofi.config import load_config
    from pianofi.experts import expert_names
    from pianofi.files import write_atomically
    from pianofi.workflows.evaluation.figures import LABELS
    from pianofi.workflows.evaluation.report import report_files
    from pianofi.workflows.evaluation.results import results_of
    from pianofi.workflows.evaluation.songs import read_songs
    from pianofi.workflows.evaluation.study import add_controls, measure, parse_systems

    settings, mark = load_config(config, adapters=adapters, jobs=jobs), folder / ".pianofi" / "report"
    systems = parse_systems(system or [], expert_names())
    if folder.exists() and any(folder.iterdir()) and not (overwrite or mark.exists()):
        raise UsageError(f"{folder} holds other files; choose an empty folder, or pass --overwrite")
    studio = Pianofi(settings)
    if adapter is None:  # the shipped one belongs to the shipped experts and weights
        fits = any(SHIPPED_ADAPTER in studio.shelf.adapters(name) for name in settings.enabled(expert_names()))
        adapter = SHIPPED_ADAPTER if fits and not (settings.weights or settings.apc_checkpoint) else "none"
    if adapter != "none":
        studio.recipe(settings.options(adapter=adapter))
    study = measure(read_songs(songs), studio, cache, None if adapter == "none" else adapter, systems, _shown)
    add_controls(study)
    results = results_of(study, settings)
    write_atomically(mark, b"")
    for name, content in report_files(results).items():
        write_atomically(folder / name, content)
    columns = [name for name in HEADLINES if name in results["systems"]["ensemble"]]
    table = Table("System", *(LABELS[name] for name in columns), "Wins", box=None)
    for name, means in results["systems"].items():
        numbers = (f"{means[column]:.3f}" if column in means else "" for column in columns)
        table.add_row(printable(name), *numbers, str(results["wins"].get(name, "")))
    output.print(table)
    _close(study, folder / "report.html")


@reported
def calibrate(
    songs: Songs,
    file: Annotated[Path, typer.Option("--output", "-o", dir_okay=False, help="For --config.")] = Path("priors.toml"),
    metric: Annotated[str, typer.Option(help="The figure that priors are in proportion to.")] = "frame_f1",
    config: ConfigFile = None,
    cache: Cache = CACHE,
    jobs: Jobs = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit the genre priors to a set of songs."""
    from pianofi.api import Pianofi
    from pianofi.files import check_free, write_atomically
    from pianofi.workflows.evaluation.calibration import METRICS, check_annotations, fit_priors, to_toml
    from pianofi.workflows.evaluation.songs import read_songs
    from pianofi.workflows.evaluation.study import measure

    if metric not in METRICS:
        raise UsageError(f"unknown metric {metric!r}; choose from {', '.join(METRICS)}")
    check_free(file, overwrite)
    check_annotations(annotated := read_songs(songs), metric)
    study = measure(annotated, Pianofi(config, jobs=jobs), cache, shown=_shown)
    comment = f"By `pianofi calibrate`, in proportion to {metric} over {len(study.trials)} songs."
    write_atomically(file, to_toml(fit_priors(study, metric), comment))
    _close(study, file)


def _shown(songs: Sequence[Item]) -> Iterable[Item]:
    return track(songs, "Covering", console=errors, transient=True, disable=not errors.is_terminal)


def _close(study: "Study", written: Path) -> None:
    output.print(printable(f"Wrote {written}"))
    for failure in study.failures:
        errors.print(printable(failure))
    if study.failures:
        raise typer.Exit(FAILED)
