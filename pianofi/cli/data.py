"""`pianofi data`: prepare the cache that training reads."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import typer
from rich.progress import track

from pianofi.cli.console import errors, printable, reported
from pianofi.errors import UsageError

if TYPE_CHECKING:
    from pianofi.training.prepare import Task

app = typer.Typer(help="Prepare training data. A rerun adds only what is missing.", no_args_is_help=True)


def _folder(description: str) -> Any:
    return typer.Option(exists=True, file_okay=False, help=description)


Item = TypeVar("Item")
Cache = Annotated[Path, typer.Argument(file_okay=False, help="The cache folder.")]


@app.command()
@reported
def render(
    cache: Cache,
    soundfont: Annotated[list[Path], typer.Option(exists=True, dir_okay=False, help="General MIDI; repeat for more.")],
    pop909: Annotated[Path | None, _folder("POP909; needs --pop909-cl.")] = None,
    pop909_cl: Annotated[Path | None, _folder("POP909-CL.")] = None,
    pop1k7: Annotated[Path | None, _folder("Pop1k7.")] = None,
    openewld: Annotated[Path | None, _folder("OpenEWLD.")] = None,
    rwc: Annotated[Path | None, _folder("RWC's annotations.")] = None,
    groove: Annotated[Path | None, _folder("Groove MIDI.")] = None,
    clips: Annotated[int, typer.Option(min=0, help="How many 24-second excerpts to render.")] = 2000,
) -> None:
    """Render symbolic corpora as bands and as solo piano."""
    from pianofi.training import prepare
    from pianofi.training.band.render import Renderer
    from pianofi.training.corpora.grooves import read_grooves
    from pianofi.training.corpora.lead_sheets import read_openewld
    from pianofi.training.corpora.pianos import read_pop1k7, read_pop909
    from pianofi.training.corpora.rwc import read_rwc

    if (pop909 is None) != (pop909_cl is None):
        raise typer.BadParameter("--pop909 and --pop909-cl go together")
    renderer = Renderer(soundfont)
    pop = _found(read_pop909(pop909, pop909_cl), pop909) if pop909 and pop909_cl else []
    covers = _found(read_pop1k7(pop1k7), pop1k7) if pop1k7 else []
    sheets = _found(read_openewld(openewld), openewld) if openewld else []
    bands = _found(read_rwc(rwc), rwc) if rwc else []
    grooves = _found(read_grooves(groove), groove) if groove else []
    _run(prepare.score_tasks(cache, pop + covers))
    # Seven turns a round: three for POP909, whose labels are the best, two for Pop1k7 and one for each of the rest.
    turns: list[Any] = [pop[0::3], pop[1::3], pop[2::3], covers[0::2], covers[1::2], sheets, bands]
    _run(prepare.rendering_tasks(cache, [turn for turn in turns if turn], grooves, renderer, clips))


@app.command()
@reported
def augment(
    cache: Cache,
    variants: Annotated[int, typer.Option(min=1, max=10, help="Per song, each by another strategy.")] = 2,
) -> None:
    """Add augmented variants of the training scores, for PiCoGen."""
    from pianofi.training import prepare

    _run(prepare.variant_tasks(cache, variants))


@app.command()
@reported
def singing(
    cache: Cache,
    mir1k: Annotated[Path | None, _folder("MIR-1K, with voice/ and backing/.")] = None,
    ssvd: Annotated[Path | None, _folder("SSVD.")] = None,
) -> None:
    """Add real singing, which training lays over other backings."""
    from pianofi.training import prepare
    from pianofi.training.corpora.singing import read_mir1k, read_ssvd

    if ssvd:
        _run(prepare.voice_tasks(cache, _found(read_ssvd(ssvd), ssvd)))
    if mir1k:
        _run(prepare.voice_tasks(cache, _found(read_mir1k(mir1k), mir1k)))
        _run(prepare.karaoke_tasks(cache, mir1k))


@app.command()
@reported
def recordings(
    cache: Cache,
    folders: Annotated[list[Path], typer.Argument(exists=True, file_okay=False)],
    instrumental: Annotated[bool, typer.Option("--instrumental", help="Nobody sings in them.")] = False,
) -> None:
    """Add real recordings, with the .notes.npz and .beats labels that lie beside them."""
    from pianofi.training import prepare

    for folder in folders:
        _run(_found(prepare.recording_tasks(cache, folder, "backing" if instrumental else "recording"), folder))


@app.command()
@reported
def listen(
    cache: Cache,
    make: Annotated[
        Literal["tunes", "summaries", "pairs"],
        typer.Argument(help="For notes, for structure and genre, or for experts."),
    ],
    weights: Annotated[Path | None, _folder("Your own weights, from `pianofi train`.")] = None,
    device: Annotated[str, typer.Option(help="auto, cpu or cuda.")] = "auto",
) -> None:
    """Add what the listener hears in the cache's clips, replacing what other weights heard."""
    from pianofi.listener.listener import Listener
    from pianofi.nn.device import find_device
    from pianofi.training import prepare

    kind, tasks, networks = {
        "summaries": ("summary", prepare.summary_tasks, 1),
        "pairs": ("pair", prepare.pair_tasks, 2),
        "tunes": ("tune", prepare.tune_tasks, 2),
    }[make]
    listener = Listener(find_device(device), weights)
    prepare.drop_stale(cache, kind, listener.weights[:networks])
    _run(tasks(cache, listener))


@app.command()
@reported
def index(
    folder: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help="Piano MIDI files, on their beat grids.")
    ],
    file: Annotated[Path, typer.Argument(dir_okay=False, help="The index to write, for `retrieval_index`.")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file.")] = False,
) -> None:
    """Index the bars of piano arrangements, for retrieval reranking."""
    from pianofi.files import check_free, write_atomically
    from pianofi.services.reranker.retrieval import Index, arrangements_in

    check_free(file, overwrite)
    built = Index.build(arrangements_in(folder, lambda problem: errors.print(printable(f"Left out {problem}"))))
    write_atomically(file, built.to_bytes())
    errors.print(f"{len(built.bars)} bars indexed")


def _found(items: Iterable[Item], folder: Path) -> list[Item]:
    """Or a model would be trained without a corpus, and nobody told."""
    if not (found := list(items)):
        raise UsageError(f"{folder} holds nothing of that kind; it must be unpacked, in its source's layout")
    return found


def _run(tasks: "Iterable[Task]") -> None:
    from pianofi.training.clips import save_clip

    missing = [(path, make) for path, make in tasks if not path.exists()]
    for path, make in track(missing, "Preparing", console=errors, transient=True, disable=not errors.is_terminal):
        save_clip(path, make())
    errors.print(f"{len(missing)} clips added")
