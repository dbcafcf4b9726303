"""Settings: a TOML file, then `PIANOFI_*` variables, then flags or keywords, each overriding the one before."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    DirectoryPath,
    Field,
    FilePath,
    NonNegativeFloat,
    ValidationError,
    field_validator,
)

from pianofi.errors import UsageError
from pianofi.experts import ENSEMBLE
from pianofi.genres import named_genres

PREFIX = "PIANOFI_"
FILE_OPTIONS = ("style_from", "reference", "qmax_soundfont", "retrieval_index")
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


def _comma_separated(value: object) -> object:
    return [item.strip().lower() for item in value.split(",")] if isinstance(value, str) else value


Format: TypeAlias = Literal["mid", "json"]
Level: TypeAlias = Annotated[int, Field(ge=0, le=2)]
Names: TypeAlias = Annotated[tuple[str, ...], BeforeValidator(_comma_separated)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class SignalWeights(_Strict):
    """The weights of Eq. 6."""

    inverse_loss: NonNegativeFloat = 0.05
    qmax: NonNegativeFloat = 0.85
    frame_f1: NonNegativeFloat = 0.05
    structure: NonNegativeFloat = 0.05
    retrieval: NonNegativeFloat = 0.0


class Priors(_Strict):
    """Weights by expert."""

    base: dict[str, float] = {}
    genres: dict[str, dict[str, float]] = {}
    unknown: dict[str, float] | None = None  # for a song without a genre

    @field_validator("genres")
    @classmethod
    def _in_taxonomy(cls, genres: dict[str, dict[str, float]]) -> dict[str, dict[str, float]]:
        return {genre: weights for name, weights in genres.items() for genre in named_genres([name])}


class Options(_Strict):
    """What shapes a cover."""

    expert: str = ENSEMBLE
    experts: Names = ()  # in the ensemble; by default, all that are installed
    seed: int = Field(default=0, ge=0, lt=2**63)
    style: Literal["calm", "balanced", "full"] = "balanced"
    style_from: FilePath | None = None
    polyphony: Level = 1
    rhythmic_intensity: Level = 1
    sustain: Level = 1
    pitch_overlap: Level = 2
    genres: Annotated[Names, AfterValidator(lambda names: tuple(named_genres(names)))] = ()
    reference: FilePath | None = None
    alpha: float = Field(default=0.7, ge=0, le=1)
    signal_weights: SignalWeights = SignalWeights()
    priors: Priors | None = None  # by default, the shipped ones
    qmax_soundfont: FilePath | None = None
    retrieval_index: FilePath | None = None


class Config(Options):
    """The options, and how the work is done."""

    format_version: Literal[1] = 1
    formats: Annotated[tuple[Format, ...], BeforeValidator(_comma_separated), Field(min_length=1)] = ("mid", "json")
    keep_candidates: bool = False
    device: str = "auto"
    jobs: int | None = Field(default=None, ge=1)
    weights: DirectoryPath | None = None

    def options(self, **changes: Any) -> Options:
        try:
            return Options(**self.model_dump(include=set(Options.model_fields)) | _given(changes))
        except ValidationError as error:
            raise _one_line(error) from None


def load_config(file: str | os.PathLike[str] | None = None, **settings: Any) -> Config:
    """A setting of None counts as not given."""
    variables = {
        name.removeprefix(PREFIX).lower(): value for name, value in os.environ.items() if name.startswith(PREFIX)
    }
    merged: dict[str, Any] = {}
    for layer in (_read(Path(file)) if file else {}, variables, settings):
        merged |= _given(layer)
    try:
        return Config(**merged)
    except ValidationError as error:
        raise _one_line(error) from None


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that have a value, with a regime spelt out. A style sets aside an earlier layer's style file."""
    given = {name: value for name, value in settings.items() if value is not None and value != ""}
    if (regime := given.pop("regime", None)) is not None:
        if str(regime) not in REGIMES:
            raise UsageError(f"unknown regime {regime!r}; choose from {', '.join(REGIMES)}")
        given = REGIMES[regime] | given
    return {"style_from": None} | given if "style" in given else given


def _read(path: Path) -> dict[str, Any]:
    """Paths in the file are relative to the file."""
    try:
        settings = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise UsageError(f"{path}: cannot be read ({error.strerror})") from error
    except ValueError as error:
        raise UsageError(f"{path}: not TOML in UTF-8 ({error})") from error
    for name in (*FILE_OPTIONS, "weights"):
        if isinstance(value := settings.get(name), str) and value:
            settings[name] = path.parent / Path(value).expanduser()
    return settings


def _one_line(error: ValidationError) -> UsageError:
    problem = error.errors()[0]
    name = ".".join(part for part in problem["loc"] if isinstance(part, str))
    if isinstance(cause := problem.get("ctx", {}).get("error"), UsageError):
        return cause
    if problem["type"] == "extra_forbidden":
        return UsageError(f"unknown setting {name!r}")
    return UsageError(f"{name} = {problem['input']}: {problem['msg']}")
