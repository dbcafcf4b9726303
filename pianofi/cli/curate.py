"""`pianofi data merge` and `curate`: from the user's own songs and covers."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from pianofi.cli.console import FAILED, errors, output, printable, reported
from pianofi.cli.evaluate import ConfigFile, Jobs, Overwrite
from pianofi.cli.train import Device
from pianofi.errors import UsageError

Manifests = Annotated[list[Path], typer.Argument(exists=True, help="CSV or JSON lists of pairs, or folders.")]
Checkpoint = Annotated[Path | None, typer.Option(help="Transcribe with AMT-APC's amt.pth, not with the listener.")]


@reported
def merge(
    manifests: Manifests,
    file: Annotated[Path, typer.Option("--output", "-o", dir_okay=False, help="The CSV file to write.")],
    overwrite: Overwrite = False,
) -> None:
    """Merge lists of (song, cover) pairs into one without repeats."""
    from pianofi.files import check_free, write_atomically
    from pianofi.training.curation.manifests import manifest_csv, merged

    if file.suffix.lower() != ".csv":
        raise UsageError(f"{file}: the merged list is a .csv file")
    check_free(file, overwrite)
    write_atomically(file, manifest_csv(pairs := merged(manifests)))
    output.print(printable(f"Wrote {len(pairs)} pairs to {file}"))


@reported
def curate(
    cache: Annotated[Path, typer.Argument(file_okay=False, help="The cache folder.")],
    manifests: Manifests,
    pause: Annotated[float, typer.Option(min=0, max=30, help="The least seconds before each download.")] = 10,
    amt_checkpoint: Checkpoint = None,
    jobs: Jobs = None,
    weights: Annotated[Path | None, typer.Option(help="Your own listener's weights.")] = None,
    device: Device = None,
    config: ConfigFile = None,
) -> None:
    """Download, transcribe and synchronise pairs, and prepare them for every expert."""
    from pianofi.config import load_config
    from pianofi.training.curation.manifests import merged
    from pianofi.workflows import curation

    settings = load_config(config, amt_checkpoint=amt_checkpoint, jobs=jobs, weights=weights, device=device)
    counts: Counter[str] = Counter()
    for record in curation.curate(cache, merged(manifests), settings, pause):
        counts[record["status"]] += 1
        if record["status"] != "kept":
            errors.print(printable(f"{record['cover']}: {record['status']}: {record['reason']}"))
    summary = ", ".join(f"{count} {status}" for status, count in counts.items())
    output.print(printable(f"{summary}; see {cache / 'pairs.csv'}"))
    if counts["deferred"] or not counts["kept"]:
        raise typer.Exit(FAILED)
