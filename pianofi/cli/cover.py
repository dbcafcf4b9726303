"""`pianofi cover`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from pianofi.cli.console import FAILED, errors, output, printable, reported
from pianofi.errors import UsageError

PIANIST, CORRECTIONS, OUTPUT, EXPERTS, WORK = "For the pianist", "Corrections", "Output", "Experts", "How it is run"
NOT_SETTINGS = ("inputs", "folder", "config", "shard", "overwrite")
ONE_SONGS = ("reference", "lead_sheet")


def _option(panel: str, description: str, *names: str) -> Any:
    return typer.Option(*names, help=description, rich_help_panel=panel, show_default=False)


@reported
def cover(
    context: typer.Context,
    inputs: Annotated[list[str], typer.Argument(help="Recordings, folders of them, or one JSON Lines manifest.")],
    folder: Annotated[str, _option(OUTPUT, "Where the covers go: a folder or a URI.", "--output", "-o")] = ".",
    formats: Annotated[
        str | None,
        _option(OUTPUT, "Of mid, json (the default two), musicxml, pdf, leadsheet, mp3, wav and html, with commas."),
    ] = None,
    title: Annotated[str | None, _option(OUTPUT, "Instead of the tags or the file's name.")] = None,
    artist: Annotated[str | None, _option(OUTPUT, "Instead of the tags.")] = None,
    paper: Annotated[str | None, _option(OUTPUT, "a4 (the default) or letter.")] = None,
    soundfont: Annotated[Path | None, _option(OUTPUT, "A better piano for mp3, wav and html.")] = None,
    keep_candidates: Annotated[bool | None, _option(OUTPUT, "Write every expert's cover.", "--keep-candidates")] = None,
    overwrite: Annotated[bool, _option(OUTPUT, "Cover again, replacing any file in the way.", "--overwrite")] = False,
    difficulty: Annotated[str | None, _option(PIANIST, "easy, medium (the default) or hard.")] = None,
    transpose: Annotated[str | None, _option(PIANIST, "Semitones, or easy for at most one sharp or flat.")] = None,
    max_span: Annotated[int | None, _option(PIANIST, "Semitones that one hand reaches. 12 by default.")] = None,
    style_from: Annotated[Path | None, _option(PIANIST, "Imitate the cover in this MIDI file.")] = None,
    tempo: Annotated[str | None, _option(CORRECTIONS, "Beats a minute, half or double.")] = None,
    metre: Annotated[str | None, _option(CORRECTIONS, "2/4, 3/4, 4/4, 6/8, 9/8 or 12/8.")] = None,
    first_downbeat: Annotated[str | None, _option(CORRECTIONS, "When a bar begins, in seconds or as 1:23.")] = None,
    key: Annotated[str | None, _option(CORRECTIONS, "The recording's key, such as Eb or F#m.")] = None,
    start: Annotated[str | None, _option(CORRECTIONS, "Cover only from here, in seconds or as 1:23.")] = None,
    end: Annotated[str | None, _option(CORRECTIONS, "Cover only until here.")] = None,
    lead_sheet: Annotated[Path | None, _option(CORRECTIONS, "Take the tune and chords from this MusicXML.")] = None,
    expert: Annotated[str | None, _option(EXPERTS, "ensemble (the default), amt-apc, picogen or etude.")] = None,
    genres: Annotated[
        list[str] | None, _option(EXPERTS, "Instead of the tags or the listener; repeatable.", "--genre")
    ] = None,
    reference: Annotated[Path | None, _option(EXPERTS, "Rank candidates against this MIDI file too.")] = None,
    regime: Annotated[
        str | None, _option(EXPERTS, "qmax-heavy (the default), loss-heavy, balanced, prior-only.")
    ] = None,
    adapter: Annotated[str | None, _option(EXPERTS, "The name of a LoRA adapter.")] = None,
    style: Annotated[str | None, _option(EXPERTS, "AMT-APC and PiCoGen: calm, balanced or full.")] = None,
    polyphony: Annotated[int | None, _option(EXPERTS, "Etude: notes per strike, 0 to 2.")] = None,
    rhythmic_intensity: Annotated[int | None, _option(EXPERTS, "Etude: strikes per bar, 0 to 2.")] = None,
    sustain: Annotated[int | None, _option(EXPERTS, "Note length, 0 to 2.")] = None,
    pitch_overlap: Annotated[int | None, _option(EXPERTS, "Etude: closeness to the heard notes, 0 to 2.")] = None,
    seed: Annotated[int | None, _option(EXPERTS, "For experts that sample. 0 by default.")] = None,
    jobs: Annotated[int | None, _option(WORK, "Songs at once. By default, up to one per core.")] = None,
    device: Annotated[str | None, _option(WORK, "auto (the default), cpu or cuda.")] = None,
    weights: Annotated[Path | None, _option(WORK, "A folder of your own weights, from `pianofi train`.")] = None,
    adapters: Annotated[Path | None, _option(WORK, "A folder of your own adapters.")] = None,
    config: Annotated[Path | None, _option(WORK, "A TOML file of settings.")] = None,
    server: Annotated[str | None, _option(WORK, "HOST:PORT of `pianofi serve`, to do the work there.")] = None,
    shard: Annotated[str, _option(WORK, "I/N: do only part I of N, counting from 0.")] = "0/1",
) -> None:
    """Write a piano cover of each song."""
    from pianofi.config import load_config
    from pianofi.files import located
    from pianofi.workflows.batch import run_batch
    from pianofi.workflows.catalogue import Shard, read_manifest, with_ledger
    from pianofi.workflows.outputs import plan

    given = {name: value for name, value in context.params.items() if name not in NOT_SETTINGS}
    settings = load_config(config, **given | {"genres": genres or None})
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
    for name in ONE_SONGS:
        if getattr(settings, name) and total != 1:
            raise UsageError(f"a {name.replace('_', ' ')} belongs to one song, but several were given")

    statuses = set()
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=output, transient=True, disable=not output.is_terminal) as progress:
        for outcome in progress.track(outcomes, total):
            statuses.add(outcome.status)
            line = printable(f"{outcome.job.song}{' ->' if outcome.status == 'covered' else ':'} {outcome.detail}")
            (errors if outcome.status == "failed" else output).print(line)
    if "html" in settings.formats and statuses - {"failed"} and (total != 1 or paths[0].is_dir()):
        from pianofi.workflows.index import write_index

        output.print(printable(f"Wrote {write_index(target)}"))
    if "failed" in statuses:
        raise typer.Exit(FAILED)
