"""From a study's figures to its tables: means, wins, sweeps and intervals."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pianofi.config import Config
from pianofi.options import ENSEMBLE, REGIMES, Options
from pianofi.services.reranker.scoring import reranked
from pianofi.services.router.selection import blended, winner
from pianofi.workflows.evaluation.figures import LABELS, Figures
from pianofi.workflows.evaluation.study import Study

FORMAT_VERSION = 1
ALPHAS = [tenths / 10 for tenths in range(11)]
RESAMPLES = 2000
# Figures on which the ensemble is compared with the best single expert, and whether selection used them.
COMPARED = {
    "score": True,
    "qmax": True,
    "heard_frame_f1": True,
    "heard_note_f1": False,
    "frame_f1": False,
    "note_f1": False,
    "structure": False,
    "melody": False,
    "melody_notes": False,
}


def results_of(study: Study, config: Config) -> dict[str, Any]:
    """Everything that the report shows, as JSON."""
    winners, ours = selected(study, config.options())
    figures = ours | {system: by_song for system, by_song in study.figures.items() if system not in ours}
    genres = {trial.song.name: trial.genres or ["unknown"] for trial in study.trials}
    wins = Counter(winners.values())
    regimes = {name: selected(study, config.options(regime=name))[1] for name in REGIMES}
    return {
        "format_version": FORMAT_VERSION,
        "songs": [{"name": name, "genres": genres[name], "winner": winners[name]} for name in winners],
        "failures": study.failures,
        "systems": {system: {"songs": len(by_song)} | means(by_song.values()) for system, by_song in figures.items()},
        "wins": {expert: wins[expert] for expert in study.experts},
        "genres": {
            genre: {
                system: means(each for name, each in by_song.items() if genre in genres[name])
                for system, by_song in figures.items()
            }
            for genre in sorted(set().union(*genres.values()))
        },
        "uplift": [_uplift(ours, study.experts, name) for name in COMPARED if name in means(ours[ENSEMBLE].values())],
        "alpha_sweep": [
            {"alpha": alpha} | means(selected(study, config.options(alpha=alpha))[1][ENSEMBLE].values())
            for alpha in ALPHAS
        ],
        "regimes": {
            name: {system: means(by_song.values()) for system, by_song in systems.items()}
            for name, systems in regimes.items()
        },
        "figures": figures,
    }


def selected(study: Study, options: Options) -> tuple[dict[str, str], dict[str, dict[str, Figures]]]:
    """Each song's winner under the options, and the figures of the ensemble and the experts with their final scores."""
    winners: dict[str, str] = {}
    figures: dict[str, dict[str, Figures]] = {system: {} for system in (ENSEMBLE, *study.experts)}
    for trial in study.trials:
        name = trial.song.name
        candidates = blended(reranked(trial.candidates, options.signal_weights), trial.genres, options)
        for expert, candidate in candidates.items():
            figures[expert][name] = study.figures[expert][name] | {"score": candidate.score or 0.0}
        winners[name] = winner(candidates)
        figures[ENSEMBLE][name] = figures[winners[name]][name]
    return winners, figures


def means(figures: Iterable[Figures]) -> Figures:
    """Of each figure, over the songs that have it."""
    rows = list(figures)
    columns = {name: [row[name] for row in rows if name in row] for name in (*LABELS, "score")}
    return {name: float(np.mean(values)) for name, values in columns.items() if values}


def paired_interval(differences: Sequence[float]) -> tuple[float, float]:
    """The 95% bootstrap interval of the mean."""
    rng = np.random.default_rng(0)
    low, high = np.percentile(rng.choice(differences, (RESAMPLES, len(differences))).mean(1), [2.5, 97.5])
    return float(low), float(high)


def _uplift(figures: dict[str, dict[str, Figures]], experts: Sequence[str], name: str) -> dict[str, Any]:
    best = max(experts, key=lambda expert: means(figures[expert].values())[name])
    differences = [each[name] - figures[best][song][name] for song, each in figures[ENSEMBLE].items() if name in each]
    low, high = paired_interval(differences)
    difference = {"difference": float(np.mean(differences)), "low": low, "high": high}
    return {"figure": name, "used_in_selection": COMPARED[name], "best_expert": best} | difference
