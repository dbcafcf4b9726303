"""`pianofi cover`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from pianofi.cli.console import FAILED, errors, output, printable, reported
from pianofi.errors import UsageError


@reported
def cover(
    inputs: Annotated[list[str], typer.Argument(help="Recordings, folders of them, or one JSON Lines manifest.")],
    folder: Annotated[str, typer.Option("--output", "-o", help="Where the covers go: a folder or a URI.")] = ".",
    expert: Annotated[str | None, typer.Option(help="ensemble (the default), amt-apc, picogen or etude.")] = None,
    genre: Annotated[list[str] | None, typer.Option(help="Instead of the tags or the listener; repeatable.")] = None,
    reference: Annotated[Path | None, typer.Option(help="Rank candidates against this MIDI file too.")] = None,
    regime: Annotated[
        str | None, typer.Option(help="qmax-heavy (the default), loss-heavy, balanced, prior-only.")
    ] = None,
    keep_candidates: Annotated[bool, typer.Option("--keep-candidates", help="Write every expert's cover.")] = False,
    style: Annotated[
        str | None, typer.Option(help="AMT-APC and PiCoGen: calm, balanced (the default) or full.")
    ] = None,
    style_from: Annotated[Path | None, typer.Option(help="AMT-APC: take the style from this MIDI file.")] = None,
    polyphony: Annotated[int | None, typer.Option(help="Etude: notes per strike, 0 to 2. 1 by default.")] = None,
    rhythmic_intensity: Annotated[
        int | None, typer.Option(help="Etude: strikes per bar, 0 to 2. 1 by default.")
    ] = None,
    sustain: Annotated[int | None, typer.Option(help="Etude: note length, 0 to 2. 1 by default.")] = None,
    pitch_overlap: Annotated[
        int | None, typer.Option(help="Etude: closeness to the heard notes, 0 to 2. 2 by default.")
    ] = None,
    formats: Annotated[str | None, typer.Option(help="Of mid and json, with commas. Both by default.")] = None,
    seed: Annotated[int | None, typer.Option(help="For experts that sample. 0 by default.")] = None,
    jobs: Annotated[int | None, typer.Option(help="Songs at once. By default, up to one per core.")] = None,
    device: Annotated[str | None, typer.Option(help="auto (the default), cpu or cuda.")] = None,
    weights: Annotated[Path | None, typer.Option(help="A folder of your own weights, from `pianofi train`.")] = None,
    config: Annotated[Path | None, typer.Option(help="A TOML file of settings.")] = None,
    server: Annotated[str | None, typer.Option(help="HOST:PORT of `pianofi serve`, to do the work there.")] = None,
    shard: Annotated[str, typer.Option(help="I/N: do only part I of N, counting from 0.")] = "0/1",
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Cover again, replacing any file in the way.")] = False,
) -> None:
    """Write a piano cover of each song."""
    from pianofi.config import load_config
    from pianofi.files import located
    from pianofi.workflows.batch import run_batch
    from pianofi.workflows.catalogue import Shard, read_manifest, with_ledger
    from pianofi.workflows.outputs import plan

    options: dict[str, object] = {"expert": expert, "style": style, "style_from": style_from, "seed": seed}
    options |= {"polyphony": polyphony, "rhythmic_intensity": rhythmic_intensity}
    options |= {"sustain": sustain, "pitch_overlap": pitch_overlap}
    options |= {
        "genres": genre or None,
        "reference": reference,
        "regime": regime,
        "keep_candidates": keep_candidates or None,
    }
    settings = load_config(config, formats=formats, jobs=jobs, device=device, weights=weights, server=server, **options)
    paths, target, part = [located(each) for each in inputs], located(folder), Shard.parse(shard)
    is_catalogue = any(path.suffix.lower() == ".jsonl" for path in paths)
    if is_catalogue and len(paths) > 1:
        raise UsageError("give a manifest on its own")
    if target.is_file():
        raise UsageError(f"{target} is a file, not a folder")
    if is_catalogue:
        rows, total = (job for job in read_manifest(paths[0], target) if part.holds(job, target)), None
        ledger = target / f"pianofi-ledger-{part.index}-of-{part.count}.jsonl"
        outcomes = with_ledger(run_batch(rows, settings, overwrite), ledger)
    else:
        planned = [job for job in plan(paths, target) if part.holds(job, target)]
        outcomes, total = run_batch(planned, settings, overwrite), len(planned)
    if settings.reference and total != 1:
        raise UsageError("a reference belongs to one song, but several were given")

    failed = False
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=output, transient=True, disable=not output.is_terminal) as progress:
        for outcome in progress.track(outcomes, total):
            failed |= outcome.status == "failed"
            line = printable(f"{outcome.job.song}{' ->' if outcome.status == 'covered' else ':'} {outcome.detail}")
            (errors if outcome.status == "failed" else output).print(line)
    if failed:
        raise typer.Exit(FAILED)
