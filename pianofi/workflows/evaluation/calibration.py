"""Fitting genre priors to a study."""

import json
from collections.abc import Mapping, Sequence

import numpy as np

from pianofi.errors import UsageError
from pianofi.options import Priors
from pianofi.services.router.priors import normalised
from pianofi.workflows.evaluation.songs import Annotated
from pianofi.workflows.evaluation.study import Study

# The figures that priors can follow, and the annotation that each needs.
METRICS = {
    "frame_f1": "reference",
    "note_f1": "reference",
    "structure": "reference",
    "melody": "melody",
    "qmax": "audio",
}
SHRINKAGE = 10  # songs at which a genre's own evidence counts as much as the base weights


def check_annotations(songs: Sequence[Annotated], metric: str) -> None:
    if all(getattr(song, METRICS[metric]) is None for song in songs):
        raise UsageError(
            f"{metric} needs songs with a {METRICS[metric]}, and none has one; --metric qmax needs nothing"
        )


def fit_priors(study: Study, metric: str) -> Priors:
    """Weights in proportion to each expert's mean of the metric: over all songs, and then by genre."""
    trials = [trial for trial in study.trials if metric in study.figures[study.experts[0]][trial.song.name]]
    check_annotations([trial.song for trial in trials], metric)

    def proportions(names: list[str]) -> dict[str, float]:
        return normalised(
            {e: float(np.mean([study.figures[e][name][metric] for name in names])) for e in study.experts}
        )

    base, genres = proportions([trial.song.name for trial in trials]), {}
    for genre in sorted({genre for trial in trials for genre in trial.genres}):
        names = [trial.song.name for trial in trials if genre in trial.genres]
        trust = len(names) / (len(names) + SHRINKAGE)
        genres[genre] = {expert: trust * own + (1 - trust) * base[expert] for expert, own in proportions(names).items()}
    return Priors(base=base, genres=genres)


def to_toml(priors: Priors, comment: str) -> bytes:
    def table(name: str, weights: Mapping[str, float]) -> list[str]:
        return ["", f"[priors.{name}]", *(f"{json.dumps(expert)} = {weight:.4f}" for expert, weight in weights.items())]

    lines = [f"# {comment}", "format_version = 1", *table("base", priors.base)]
    for genre, weights in priors.genres.items():
        lines += table(f"genres.{genre}", weights)
    return "\n".join([*lines, ""]).encode()
