"""Eq. 6: one score from each candidate's signals."""

from collections.abc import Mapping
from dataclasses import replace

from pianofi.options import SignalWeights
from pianofi.result import Candidate

HEIRS_OF_QMAX = ("inverse_loss", "frame_f1")


def effective_weights(weights: SignalWeights, available: set[str]) -> dict[str, float]:
    """Weights that sum to 1 over the available signals. Qmax's, if it is missing, goes to its heirs equally."""
    kept = {signal: weight for signal, weight in weights.model_dump().items() if signal in available}
    if "qmax" not in available and (heirs := [signal for signal in HEIRS_OF_QMAX if signal in kept]):
        kept |= {signal: kept[signal] + weights.qmax / len(heirs) for signal in heirs}
    total = sum(kept.values())
    return {signal: weight / total if total else 0.0 for signal, weight in kept.items()}


def reranked(candidates: Mapping[str, Candidate], weights: SignalWeights) -> dict[str, Candidate]:
    """Scale each signal from 0 to 1 across the candidates that may win, with ties at 0.5, and weigh them."""
    running = {expert: each.signals for expert, each in candidates.items() if not (each.failure or each.set_aside)}
    if not running:
        return dict(candidates)
    shares = effective_weights(weights, set.intersection(*(set(signals) for signals in running.values())))
    result = dict(candidates)
    for expert, signals in running.items():
        scaled = {}
        for signal in shares:
            low, high = (extreme(other[signal] for other in running.values()) for extreme in (min, max))
            scaled[signal] = (signals[signal] - low) / (high - low) if high > low else 0.5
        rerank = sum(share * scaled[signal] for signal, share in shares.items())
        result[expert] = replace(candidates[expert], normalised=scaled, rerank=rerank)
    return result
