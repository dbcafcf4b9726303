"""The guard against note dumps."""

from collections.abc import Mapping

from pianofi.controls import controls_of
from pianofi.options import Options
from pianofi.score.levels import LEVELS

DENSITY_TOLERANCE = 2.0  # the factor beyond which a candidate is far from what was asked for


def set_aside(densities: Mapping[str, float], options: Options) -> dict[str, str]:
    """Why each candidate that is far from the requested density may not win, unless all are.

    Qmax favours a dump of every note, and outweighs everything else in the final score.
    """
    wanted = min(controls_of(options).notes_per_s, LEVELS[options.difficulty].usual_density)
    far = {
        expert: f"{density:.1f} notes a second is far from the {wanted:.1f} asked for"
        for expert, density in densities.items()
        if not 1 / DENSITY_TOLERANCE <= density / wanted <= DENSITY_TOLERANCE
    }
    return far if len(far) < len(densities) else {}
