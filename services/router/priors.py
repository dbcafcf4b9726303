"""Genre priors: how much each expert is trusted before anything is heard."""

import functools
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path

from pianofi.options import Priors

SHIPPED = Path(__file__).parent / "weights" / "priors.toml"


@functools.cache
def shipped_priors() -> Priors:
    return Priors(**tomllib.loads(SHIPPED.read_text())["priors"])


def normalised(weights: Mapping[str, float]) -> dict[str, float]:
    """Eq. 5: negative weights count as 0, and if none is left the experts share equally."""
    total = sum(max(weight, 0) for weight in weights.values())
    return {expert: max(weight, 0) / total if total > 0 else 1 / len(weights) for expert, weight in weights.items()}


def resolve(priors: Priors, genres: Sequence[str], experts: Sequence[str]) -> dict[str, float]:
    """Each enabled expert's prior for a song's genres.

    An expert that an override does not name keeps its base weight; one that the base does not name gets its mean.
    """
    usual = sum(priors.base.values()) / len(priors.base) if priors.base else 1
    base = {expert: priors.base.get(expert, usual) for expert in experts}
    overrides = [priors.genres[genre] for genre in genres if genre in priors.genres]
    if not genres and priors.unknown is not None:
        overrides = [priors.unknown]
    vectors = [base | override for override in overrides] or [base]
    return normalised({expert: sum(vector[expert] for vector in vectors) / len(vectors) for expert in experts})
