"""Choosing the winner."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pianofi.errors import AudioError, ServerError
from pianofi.options import Options
from pianofi.result import Candidate, Cover, Recording
from pianofi.services.router.priors import resolve, shipped_priors


def genres_of(recording: Recording, options: Options) -> tuple[str | None, list[str]]:
    """Whose word counts, and the genres."""
    known = {"caller": list(options.genres), "tags": recording.tagged_genres, "listener": recording.heard_genres}
    return next(((source, found) for source, found in known.items() if found), (None, []))


def blended(candidates: Mapping[str, Candidate], genres: Sequence[str], options: Options) -> dict[str, Candidate]:
    """Eq. 7, for every candidate that the reranker scored."""
    priors, alpha = resolve(options.priors or shipped_priors(), genres, list(candidates)), options.alpha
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
        kind = ServerError if any(candidate.lost for candidate in candidates.values()) else AudioError
        raise kind(str(causes.pop()) if len(causes) == 1 else f"every expert failed ({each})")
    return max(scores, key=scores.__getitem__)


def choose(
    candidates: Mapping[str, Candidate],
    recording: Recording,
    options: Options,
    recipe: dict[str, Any],
    timings: dict[str, float],
) -> Cover:
    """The cover among reranked candidates."""
    genre_source, genres = genres_of(recording, options)
    scored = blended(candidates, genres, options)
    semitones = transposition(recording, options)
    return Cover(
        expert=winner(scored),
        candidates={expert: transposed(candidate, semitones) for expert, candidate in scored.items()},
        genres=genres,
        genre_source=genre_source,
        duration_s=recording.duration_s,
        tuning_cents=recording.tuning_cents,
        timings=timings,
        provenance={"input_sha256": recording.sha256} | recipe,
        lead_sheet=recording.lead_sheet.transposed(semitones),
        title=recording.title,
        artist=recording.artist,
        transposed=semitones,
    )


def transposition(recording: Recording, options: Options) -> int:
    """Candidates are ranked in the recording's key, so that another key is the same cover."""
    if options.transpose != "easy":
        return recording.sheet_semitones if options.transpose is None else options.transpose
    key = recording.lead_sheet.key
    return next(semitones for semitones in sorted(range(-6, 6), key=abs) if abs(key.transposed(semitones).sharps) <= 1)


def transposed(candidate: Candidate, semitones: int) -> Candidate:
    return replace(candidate, performance=candidate.performance and candidate.performance.transposed(semitones))
