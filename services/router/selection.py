"""Choosing the winner."""

from collections.abc import Mapping
from dataclasses import replace

from pianofi.config import Options
from pianofi.errors import AudioError
from pianofi.result import Candidate

NOTES_PER_SECOND = {"calm": 6.5, "balanced": 9.0, "full": 12.0}  # what each style asks for
DENSITY_TOLERANCE = 2.0  # the factor beyond which a candidate is far from that


def set_aside(densities: Mapping[str, float], options: Options) -> dict[str, str]:
    """Why each candidate that is far from the requested density may not win, unless all are.

    Qmax favours a dump of every note, and outweighs everything else in the final score.
    """
    wanted = NOTES_PER_SECOND[options.style]
    far = {
        expert: f"{density:.1f} notes a second is far from the style's {wanted:.1f}"
        for expert, density in densities.items()
        if not 1 / DENSITY_TOLERANCE <= density / wanted <= DENSITY_TOLERANCE
    }
    return far if len(far) < len(densities) and not options.style_from else {}


def blended(candidates: Mapping[str, Candidate], priors: Mapping[str, float], alpha: float) -> dict[str, Candidate]:
    """Eq. 7, for every candidate that the reranker scored."""
    return {
        expert: replace(
            candidate,
            prior=priors[expert],
            score=None if candidate.rerank is None else alpha * candidate.rerank + (1 - alpha) * priors[expert],
        )
        for expert, candidate in candidates.items()
    }


def winner(candidates: Mapping[str, Candidate]) -> str:
    """The highest score; of equals, the first."""
    scores = {expert: candidate.score for expert, candidate in candidates.items() if candidate.score is not None}
    if not scores:
        causes = {candidate.failure for candidate in candidates.values()}
        each = "; ".join(f"{expert}: {candidate.failure}" for expert, candidate in candidates.items())
        raise AudioError(str(causes.pop()) if len(causes) == 1 else f"every expert failed ({each})")
    return max(scores, key=scores.__getitem__)
