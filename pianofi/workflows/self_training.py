"""`pianofi self-train`: the experts learn from the best passages of their own covers of unlabelled songs."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from pianofi.api import Pianofi
from pianofi.arrays import Array
from pianofi.audio.suffixes import recordings_in
from pianofi.config import Config
from pianofi.errors import AudioError, UsageError
from pianofi.experts import Expert, Song, expert_class
from pianofi.files import sha256_of, write_atomically
from pianofi.finishing import propose
from pianofi.metrics.chroma import CHROMA_RATE, piano_chroma
from pianofi.metrics.qmax import qmax
from pianofi.nn.device import one_thread
from pianofi.nn.weights import save_weights
from pianofi.options import Options
from pianofi.score import notes as nt
from pianofi.training.clips import PIECE_ARRAYS, clip_paths, save_clip
from pianofi.training.corpus import Corpus
from pianofi.training.listened import passage_clip
from pianofi.training.loop import Schedule, train
from pianofi.training.split import held_out
from pianofi.workflows.pool import job_count, with_worker, worker_pool
from pianofi.workflows.training import EXPERTS, trained_recipe

FORMAT_VERSION = 1
PASSAGE_BEATS = 32
STEPS, RATE = 400, 6e-4
DENSITY_DRIFT = 1.2  # Qmax also rises if an expert merely plays more, so that much more is no gain
LEAST_VALIDATION_SONGS = 2


def self_train(
    run: Path,
    folders: Sequence[Path],
    config: Config,
    confidence: float,
    steps: int | None,
    report: Callable[[str], None],
) -> dict[str, Any]:
    """Returns what RUN/report.json holds. An expert's weights are written to RUN only if they are better."""
    studio = Pianofi(config)
    experts = [name for name in studio.recipe(config.options())["experts"] if name in EXPERTS]
    songs = {sha256_of(path)[:16]: path for folder in folders for path in recordings_in(folder)}
    validation = [path for name, path in songs.items() if held_out(name) == "validation"]
    if len(validation) < LEAST_VALIDATION_SONGS or config.apc_checkpoint:
        raise UsageError("self-training is for the compact experts, and needs about twenty songs or more")
    made_of = json.dumps([FORMAT_VERSION, studio.recipe(config.options()), confidence])
    if (mark := run / "passages" / "made-of.json").exists() and mark.read_text() != made_of:
        raise UsageError(f"{run} was begun with other weights or settings; choose another folder")
    if not mark.exists() and run.exists() and any(run.iterdir()):
        raise UsageError(f"{run} holds other files; choose an empty folder")
    write_atomically(mark, made_of.encode())
    with worker_pool(studio, config, job_count(config, len(songs))) as pool:
        tasks = [
            pool.submit(with_worker, _label, mark.parent, name, path, confidence)
            for name, path in songs.items()
            if held_out(name) == "train"
        ]
        labelled = [task.result() for task in tasks]
    outcome: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "songs": len(songs),
        "validation_songs": len(validation),
    }
    outcome |= {name: sum(each[name] for each in labelled) for name in ("passages", "confident", "failed")}
    report(json.dumps(outcome))
    if not outcome["confident"]:
        raise AudioError(f"no passage reaches a Qmax of {confidence}; lower --confidence")
    heard = [song for path in validation if (song := _heard(studio, path))]
    passages = json.dumps([path.name for path in clip_paths(mark.parent, "train", "pair")])
    for name in experts:
        torch.manual_seed(0)
        recipe = trained_recipe(name, Corpus(mark.parent, "fine-tuning"), studio.shelf.base_file(name))
        train(
            recipe,
            Schedule(steps or STEPS, RATE, validation_batches=0, made_of=passages),
            run / name,
            studio.device,
            report,
        )
        save_weights(recipe.network, tuned := run / name / "tuned.safetensors")
        before, after = (
            _figures(each, heard, config.options())
            for each in (studio.shelf.expert(name), expert_class(name)(tuned, studio.device))
        )
        outcome[name] = verdict(before, after)
        if outcome[name]["kept"]:
            write_atomically(run / f"{name}.safetensors", tuned.read_bytes())
        else:
            (run / f"{name}.safetensors").unlink(missing_ok=True)
        report(json.dumps({name: outcome[name]}))
    write_atomically(run / "report.json", json.dumps(outcome, indent=1).encode())
    return outcome


def verdict(before: Array, after: Array) -> dict[str, Any]:
    """From rows of Qmax and notes a second. The gain must exceed its own standard error."""
    gains = after[:, 0] - before[:, 0]
    error = float(gains.std(ddof=1) / np.sqrt(len(gains)))
    qmaxes, densities = np.stack([before.mean(0), after.mean(0)], 1).round(3).tolist()
    is_better = gains.mean() > error and 1 / DENSITY_DRIFT < densities[1] / (densities[0] + 1e-9) < DENSITY_DRIFT
    return {"kept": bool(is_better), "qmax": qmaxes, "standard_error": round(error, 3), "notes_per_s": densities}


def _label(studio: Pianofi, cache: Path, name: str, path: Path, confidence: float) -> dict[str, int]:
    """Keep each passage's best candidate as a pair, if its Qmax there reaches `confidence`."""
    if (record := cache / "songs" / f"{name}.json").exists():
        return dict(json.loads(record.read_bytes()))
    counts = {"passages": 0, "confident": 0, "failed": 0}
    try:
        cover, song = studio.cover_with_song(path, None, studio.config.options(formats="mid", transpose=0))
    except AudioError:
        return counts | {"failed": 1}
    played = [each.performance for each in cover.candidates.values() if each.performance and not each.set_aside]
    grid, chroma = song.analysis.grid, song.chroma
    chromas = [piano_chroma(each.sounding(), len(chroma)) for each in played]
    bars = grid.bar_edges[grid.bar_edges >= np.argmax(grid.positions == 0)][:-2]  # the last has a ruled ending
    for first, last in zip(bars[:: PASSAGE_BEATS // 4], bars[PASSAGE_BEATS // 4 :: PASSAGE_BEATS // 4], strict=False):
        span = slice(*(grid.edges[[first, last]] * CHROMA_RATE).astype(int))
        scores = qmax(chroma[span], [each[span] for each in chromas])
        counts["passages"] += 1
        if max(scores) >= confidence:
            notes, tune = played[int(np.argmax(scores))].notes, song.lead_sheet.tune
            in_tune = nt.are_among(notes, tune)
            clip = passage_clip(song.analysis, notes[in_tune], notes[~in_tune], first, last)
            save_clip(cache / "train" / "pair" / f"{name}-{first}.npz", clip)
            save_clip(cache / "train" / "score" / f"{name}-{first}.npz", {key: clip[key] for key in PIECE_ARRAYS})
            counts["confident"] += 1
    write_atomically(record, json.dumps(counts).encode())
    return counts


def _heard(studio: Pianofi, path: Path) -> Song | None:
    try:
        return studio.song(path)
    except AudioError:
        return None


def _figures(expert: Expert, songs: Sequence[Song], options: Options) -> Array:
    rows = np.zeros((len(songs), 2))
    for row, song in zip(rows, songs, strict=True):
        with one_thread():
            if played := propose(expert, song, options).performance:
                chroma = song.chroma
                row[:] = (
                    qmax(chroma, [piano_chroma(played.sounding(), len(chroma))])[0],
                    len(played.notes) / played.grid.edges[-1],
                )
    return rows
