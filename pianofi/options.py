"""The options that shape a cover."""

from collections.abc import Collection
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FilePath,
    NonNegativeFloat,
    StrictBytes,
    field_validator,
)

from pianofi.errors import UsageError
from pianofi.genres import named_genres

ENSEMBLE = "ensemble"
FILE_OPTIONS = ("style_from", "reference", "qmax_soundfont", "retrieval_index")
SERVER_OPTIONS = ("qmax_soundfont", "retrieval_index")  # files that a client cannot send
SELECTION_OPTIONS = ("genres", "alpha", "signal_weights", "priors")  # they choose among candidates, and change none
# The four regimes of the Pianofi paper. It names their emphasis but not their weights, so only the default is its own.
REGIMES: dict[str, dict[str, Any]] = {
    "qmax-heavy": {"signal_weights": {}, "alpha": 0.7},
    "loss-heavy": {"signal_weights": {"inverse_loss": 0.85, "qmax": 0.05}, "alpha": 0.7},
    "balanced": {
        "signal_weights": dict.fromkeys(("inverse_loss", "qmax", "frame_f1", "structure"), 0.25),
        "alpha": 0.7,
    },
    "prior-only": {"signal_weights": {}, "alpha": 0.0},
}


def comma_separated(value: object) -> object:
    return [item.strip().lower() for item in value.split(",")] if isinstance(value, str) else value


MidiFile: TypeAlias = Annotated[StrictBytes | FilePath, Field(union_mode="left_to_right")]
Level: TypeAlias = Annotated[int, Field(ge=0, le=2)]
Names: TypeAlias = Annotated[tuple[str, ...], BeforeValidator(comma_separated)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class SignalWeights(Strict):
    """The weights of Eq. 6."""

    inverse_loss: NonNegativeFloat = 0.05
    qmax: NonNegativeFloat = 0.85
    frame_f1: NonNegativeFloat = 0.05
    structure: NonNegativeFloat = 0.05
    retrieval: NonNegativeFloat = 0.0


class Priors(Strict):
    """Weights by expert."""

    base: dict[str, float] = {}
    genres: dict[str, dict[str, float]] = {}
    unknown: dict[str, float] | None = None  # for a song without a genre

    @field_validator("genres")
    @classmethod
    def _in_taxonomy(cls, genres: dict[str, dict[str, float]]) -> dict[str, dict[str, float]]:
        return {genre: weights for name, weights in genres.items() for genre in named_genres([name])}


class Options(Strict):
    """What shapes a cover."""

    expert: str = ENSEMBLE
    experts: Names = ()  # in the ensemble; by default, all that are installed
    seed: int = Field(default=0, ge=0, lt=2**63)
    style: Literal["calm", "balanced", "full"] = "balanced"
    style_from: MidiFile | None = None
    polyphony: Level = 1
    rhythmic_intensity: Level = 1
    sustain: Level = 1
    pitch_overlap: Level = 2
    genres: Annotated[Names, AfterValidator(lambda names: tuple(named_genres(names)))] = ()
    reference: MidiFile | None = None
    alpha: float = Field(default=0.7, ge=0, le=1)
    signal_weights: SignalWeights = SignalWeights()
    priors: Priors | None = None  # by default, the shipped ones
    qmax_soundfont: FilePath | None = None
    retrieval_index: FilePath | None = None

    def enabled(self, installed: Collection[str]) -> list[str]:
        """The experts that are to propose a cover."""
        names = list(dict.fromkeys(self.experts or installed)) if self.expert == ENSEMBLE else [self.expert]
        if unknown := [name for name in names if name not in installed]:
            raise UsageError(f"unknown expert {unknown[0]!r}; choose from {ENSEMBLE}, {', '.join(installed)}")
        return names
