"""What the options ask of the experts: the difficulty sets every control, a model cover then, and the user last."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from pianofi.metrics.pianism import texture
from pianofi.score.notes import Notes

if TYPE_CHECKING:
    from pianofi.options import Options

STYLES = {"calm": (6.0, 1.6), "balanced": (9.0, 2.1), "full": (12.0, 2.6)}  # notes a second, and per strike
BY_DIFFICULTY = {"easy": ("calm", 0, 0, 2), "medium": ("balanced", 1, 1, 1), "hard": ("full", 2, 2, 1)}
# The edges between Etude's three bins, and between the styles, for a model cover.
NOTES_PER_SECOND, NOTES_PER_STRIKE, STRIKES_PER_SECOND, NOTE_SECONDS = (7.5, 10.5), (1.85, 2.35), (3.6, 5.0), (0.2, 0.8)


@dataclass(frozen=True)
class Controls:
    notes_per_s: float
    notes_per_strike: float
    style: str
    polyphony: int
    rhythmic_intensity: int
    sustain: int
    model: Notes | None = None  # a cover to imitate, in seconds


USUAL = Controls(*STYLES["balanced"], "balanced", *BY_DIFFICULTY["medium"][1:])


def controls_of(options: "Options") -> Controls:
    usual = BY_DIFFICULTY[options.difficulty]
    style = options.style or usual[0]
    controls = Controls(*STYLES[style], style, *usual[1:])
    if options.style_from:
        from pianofi.score.midi import read_notes  # not at the top, since training needs only torch and numpy

        controls = _imitating(read_notes(options.style_from))
    given = options.model_dump(include={"polyphony", "rhythmic_intensity", "sustain"}, exclude_none=True)
    return replace(controls, **given)


def _imitating(model: Notes) -> Controls:
    measured = texture(model)
    density, thickness = min(measured["notes_per_s"], 20), min(measured["notes_per_strike"], 4)
    return Controls(
        density,
        thickness,
        list(STYLES)[np.digitize(density, NOTES_PER_SECOND)],
        int(np.digitize(thickness, NOTES_PER_STRIKE)),
        int(np.digitize(density / thickness, STRIKES_PER_SECOND)),
        int(np.digitize(np.median(model["offset"] - model["onset"]), NOTE_SECONDS)),
        model,
    )
