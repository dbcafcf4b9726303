"""Measuring the experts, the controls and other systems on every song of a set."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pianofi.api import Pianofi
from pianofi.audio.decode import decode
from pianofi.audio.suffixes import SUFFIXES
from pianofi.errors import PianofiError, UsageError
from pianofi.experts import expert_names
from pianofi.metrics.chroma import audio_chroma
from pianofi.options import ENSEMBLE
from pianofi.score.midi import MIDI_SUFFIXES, MidiCover, read_midi
from pianofi.workflows.evaluation.figures import Figures, chroma_figures, midi_figures
from pianofi.workflows.evaluation.songs import Annotated
from pianofi.workflows.evaluation.trials import Trial, trial_of
from pianofi.workflows.pool import SONGS_PER_JOB, job_count, with_worker, worker_pool

UNRELATED, SILENT = "unrelated song", "silence"


@dataclass
class Study:
    experts: list[str]
    trials: list[Trial] = field(default_factory=list)
    figures: dict[str, dict[str, Figures]] = field(default_factory=dict)  # by system, then by song
    failures: list[str] = field(default_factory=list)


def measure(
    songs: Sequence[Annotated],
    pianofi: Pianofi,
    cache: Path,
    adapter: str | None = None,
    systems: Mapping[str, Path] | None = None,
    shown: Callable[[Sequence[Any]], Iterable[Any]] = iter,
) -> Study:
    """A song that cannot be covered is recorded and left out. An expert that fails on one is scored as silence."""
    config = pianofi.config
    study = Study(config.enabled(expert_names()))
    covers = {system: _covers_in(folder) for system, folder in (systems or {}).items()}
    with worker_pool(pianofi, config, job_count(config, len(songs) // SONGS_PER_JOB + 1)) as pool:
        tasks = [
            pool.submit(
                with_worker, _measure_song, song, cache, adapter, {name: covers[name].get(song.name) for name in covers}
            )
            for song in songs
        ]
        for part in (task.result() for task in shown(tasks)):
            study.trials += part.trials
            study.failures += part.failures
            for system, figures in part.figures.items():
                study.figures.setdefault(system, {}).update(figures)
    if not study.trials:
        raise PianofiError(f"no song could be covered ({study.failures[0]})")
    return study


def _measure_song(
    pianofi: Pianofi, song: Annotated, cache: Path, adapter: str | None, covers: Mapping[str, Path | None]
) -> Study:
    study = Study(pianofi.config.enabled(expert_names()))
    try:
        study.trials.append(trial := trial_of(song, pianofi, cache))
    except PianofiError as error:
        return Study(study.experts, failures=[f"{song.audio}: {error.args[0]}"])
    study.figures = {expert: {song.name: _figures_of_expert(expert, trial)} for expert in study.experts}
    if experts := [expert for expert in study.experts if adapter in pianofi.shelf.adapters(expert)]:
        midi = trial_of(song, pianofi, cache, adapter=adapter, expert=ENSEMBLE, experts=experts).midi
        for expert in experts:  # against the same transcription as its base
            study.figures[f"{expert} + {adapter}"] = {song.name: _figures_of_expert(expert, replace(trial, midi=midi))}
    for system, path in covers.items():
        try:
            study.figures[system] = {song.name: _figures_of_file(path, trial)}
        except PianofiError as error:
            study.figures[system] = {}
            study.failures.append(f"{system}: {song.name}: {error}")
    return study


def _figures_of_expert(expert: str, trial: Trial) -> Figures:
    return midi_figures(read_midi(trial.midi[expert], with_beats=True) if expert in trial.midi else MidiCover(), trial)


def add_controls(study: Study) -> None:
    """What chance scores: the cover of another song, and no notes at all."""
    half = len(study.trials) // 2
    if half:
        others = study.trials[half:] + study.trials[:half]
        study.figures[UNRELATED] = {
            trial.song.name: midi_figures(read_midi(next(iter(other.midi.values())), with_beats=True), trial)
            for trial, other in zip(study.trials, others, strict=True)
        }
    study.figures[SILENT] = {trial.song.name: midi_figures(MidiCover(), trial) for trial in study.trials}


def parse_systems(pairs: Sequence[str], experts: Sequence[str]) -> dict[str, Path]:
    systems: dict[str, Path] = {}
    for name, _, folder in (pair.partition("=") for pair in pairs):
        if not name or not folder or not Path(folder).is_dir():
            raise UsageError(f"--system takes NAME=FOLDER, and {folder!r} is no folder")
        if name in (*systems, *experts, ENSEMBLE, UNRELATED, SILENT):
            raise UsageError(f"the name {name!r} is taken; give the system another")
        systems[name] = Path(folder)
    return systems


def _covers_in(folder: Path) -> dict[str, Path]:
    """Covers that others made, by the song's name. MIDI is preferred to audio."""
    files = sorted(folder.rglob("*.*"), key=lambda path: (path.suffix.lower() in MIDI_SUFFIXES, path))
    return {
        path.relative_to(folder).with_suffix("").as_posix(): path
        for path in files
        if path.suffix.lower() in (*MIDI_SUFFIXES, *SUFFIXES)
    }


def _figures_of_file(path: Path | None, trial: Trial) -> Figures:
    if path is None:
        raise PianofiError("no cover")
    if path.suffix.lower() in MIDI_SUFFIXES:
        return midi_figures(read_midi(path, with_beats=True), trial)
    return chroma_figures(audio_chroma(decode(path)), trial)
