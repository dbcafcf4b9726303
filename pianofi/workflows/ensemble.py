"""The stages between a heard song and its winning cover."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pianofi.config import Options
from pianofi.experts import Expert, Song
from pianofi.finishing import finish
from pianofi.result import Candidate
from pianofi.services.reranker.scoring import reranked
from pianofi.services.reranker.signals import Reranker
from pianofi.services.router.priors import resolve, shipped_priors
from pianofi.services.router.selection import blended, set_aside

NO_NOTES = "no notes can be heard in it"


def propose(expert: Expert, song: Song, options: Options) -> Candidate:
    """An expert's finished cover. Whatever goes wrong in one expert only fails its candidate."""
    try:
        notes = expert.arrange(song, options)
        performance = finish(notes, song)
    except Exception as error:
        logging.getLogger(__name__).debug("%s failed", type(expert).__name__, exc_info=True)
        return Candidate(failure=f"{type(error).__name__}: {error}")
    return Candidate(performance) if len(notes) and len(performance.notes) else Candidate(failure=NO_NOTES)


def measured(
    candidates: Mapping[str, Candidate], song: Song, reranker: Reranker, options: Options
) -> dict[str, Candidate]:
    """The candidates with their raw signals, and with those of the wrong density set aside."""
    performances = {expert: each.performance for expert, each in candidates.items() if each.performance}
    if not performances:
        return dict(candidates)
    playing = np.diff(song.analysis.grid.step_edges)[song.analysis.audible].sum()
    reasons = set_aside({expert: len(each.notes) / playing for expert, each in performances.items()}, options)
    return dict(candidates) | {
        expert: replace(candidates[expert], signals=signals, set_aside=reasons.get(expert))
        for expert, signals in zip(performances, reranker.signals(song, list(performances.values())), strict=True)
    }


def scored(candidates: Mapping[str, Candidate], genres: Sequence[str], options: Options) -> dict[str, Candidate]:
    """Measured candidates with their reranker scores, priors and final scores."""
    priors = resolve(options.priors or shipped_priors(), genres, list(candidates))
    return blended(reranked(candidates, options.signal_weights), priors, options.alpha)
