"""Measuring the experts, the controls and other systems on every song of a set."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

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

UNRELATED, SILENT = "unrelated song", "silence"


@dataclass
class Study:
    experts: list[str]
    trials: list[Trial] = field(default_factory=list)
    figures: dict[str, dict[str, Figures]] = field(default_factory=dict)  # by system, then by song
    failures: list[str] = field(default_factory=list)


def measure_experts(songs: Iterable[Annotated], pianofi: Pianofi, cache: Path) -> Study:
    """A song that cannot be covered is recorded and left out. An expert that fails on one is scored as silence."""
    study = Study(pianofi.config.enabled(expert_names()))
    study.figures = {expert: {} for expert in study.experts}
    for song in songs:
        try:
            study.trials.append(trial := trial_of(song, pianofi, cache))
        except PianofiError as error:
            study.failures.append(f"{song.audio}: {error.args[0]}")
            continue
        for expert in study.experts:
            study.figures[expert][song.name] = _figures_of_expert(expert, trial)
    if not study.trials:
        raise PianofiError(f"no song could be covered ({study.failures[0]})")
    return study


def add_adapter(study: Study, pianofi: Pianofi, cache: Path, adapter: str, trials: Iterable[Trial]) -> None:
    """A row for each expert that has the adapter, measured against the same transcription as its base."""
    experts = [expert for expert in study.experts if adapter in pianofi.shelf.adapters(expert)]
    for trial in trials:
        adapted = trial_of(trial.song, pianofi, cache, adapter=adapter, expert=ENSEMBLE, experts=experts)
        for expert in experts:
            figures = _figures_of_expert(expert, replace(trial, midi=adapted.midi))
            study.figures.setdefault(f"{expert} + {adapter}", {})[trial.song.name] = figures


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


def add_systems(study: Study, systems: Mapping[str, Path]) -> None:
    """Covers that others made, named like the songs. MIDI is preferred to audio."""
    for system, folder in systems.items():
        files = sorted(folder.rglob("*.*"), key=lambda path: (path.suffix.lower() in MIDI_SUFFIXES, path))
        covers = {
            path.relative_to(folder).with_suffix("").as_posix(): path
            for path in files
            if path.suffix.lower() in (*MIDI_SUFFIXES, *SUFFIXES)
        }
        study.figures[system] = {}
        for trial in study.trials:
            try:
                if (path := covers.get(trial.song.name)) is None:
                    raise PianofiError("no cover")
                study.figures[system][trial.song.name] = _figures_of_file(path, trial)
            except PianofiError as error:
                study.failures.append(f"{system}: {trial.song.name}: {error}")


def _figures_of_file(path: Path, trial: Trial) -> Figures:
    if path.suffix.lower() in MIDI_SUFFIXES:
        return midi_figures(read_midi(path, with_beats=True), trial)
    return chroma_figures(audio_chroma(decode(path)), trial)
