"""The guard against note dumps."""

from collections.abc import Mapping

from pianofi.options import Options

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
