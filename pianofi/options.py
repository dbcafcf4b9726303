"""The options that shape a cover."""

import re
import unicodedata
from collections.abc import Collection
from typing import Annotated, Any, Literal, Self, TypeAlias, get_args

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
    model_validator,
)

from pianofi.errors import UsageError
from pianofi.genres import named_genres
from pianofi.score.harmony import Key

ENSEMBLE = "ensemble"
MAX_TEXT = 200  # characters of a title or an artist
FILE_OPTIONS = ("style_from", "reference", "lead_sheet", "soundfont", "qmax_soundfont", "retrieval_index")
SERVER_OPTIONS = ("soundfont", "qmax_soundfont", "retrieval_index")  # files that a client cannot send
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


def _seconds(value: object) -> object:
    """Also from a player's `1:23.5`."""
    if isinstance(value, str) and re.fullmatch(r"\d+(:[0-5]?\d){1,2}(\.\d+)?", value.strip()):
        return sum(float(part) * 60**place for place, part in enumerate(reversed(value.split(":"))))
    return value


def _metre(value: object) -> object:
    return f"{value}/4" if str(value) in ("2", "3", "4") else value


def _key(name: str) -> str:
    return str(Key.named(name))


def plain_text(text: str) -> str:
    """One line without control characters, which no format that we write can hold."""
    kept = (" " if unicodedata.category(char) in ("Cc", "Cs") or char in "\ufffe\uffff" else char for char in text)
    return unicodedata.normalize("NFC", " ".join("".join(kept).split()))[:MAX_TEXT]


Format: TypeAlias = Literal["mid", "json", "musicxml", "leadsheet", "pdf", "mp3", "wav", "html"]
SUFFIXES = {name: name for name in get_args(Format)} | {"leadsheet": "leadsheet.musicxml"}
Seconds: TypeAlias = Annotated[float, BeforeValidator(_seconds), Field(ge=0, le=1e6)]
Text: TypeAlias = Annotated[str, AfterValidator(plain_text)]
Metre: TypeAlias = Annotated[Literal["2/4", "3/4", "4/4", "6/8", "9/8", "12/8"], BeforeValidator(_metre)]
File: TypeAlias = Annotated[StrictBytes | FilePath, Field(union_mode="left_to_right")]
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
    difficulty: Literal["easy", "medium", "hard"] = "medium"
    transpose: Literal["easy"] | Annotated[int, Field(ge=-12, le=12)] | None = None  # by default, a lead sheet's key
    max_span: int = Field(default=12, ge=5, le=16)
    adapter: str | None = Field(default=None, pattern=r"^\w[\w.-]{0,63}$")

    style: Literal["calm", "balanced", "full"] | None = None  # `controls_of` fills in these five
    style_from: File | None = None
    polyphony: Level | None = None
    rhythmic_intensity: Level | None = None
    sustain: Level | None = None
    pitch_overlap: Level = 2

    tempo: Literal["half", "double"] | Annotated[float, Field(ge=30, le=300)] | None = None
    metre: Metre | None = None
    first_downbeat: Seconds | None = None
    key: Annotated[str, AfterValidator(_key)] | None = None
    start: Seconds = 0
    end: Seconds | None = None
    lead_sheet: File | None = None

    formats: Annotated[tuple[Format, ...], BeforeValidator(comma_separated), Field(min_length=1)] = ("mid", "json")
    title: Text | None = None
    artist: Text | None = None
    name: Text = ""  # the title of last resort; by default, the file's
    paper: Annotated[Literal["a4", "letter"], BeforeValidator(lambda name: str(name).lower())] = "a4"
    soundfont: FilePath | None = None

    genres: Annotated[Names, AfterValidator(lambda names: tuple(named_genres(names)))] = ()
    reference: File | None = None
    alpha: float = Field(default=0.7, ge=0, le=1)
    signal_weights: SignalWeights = SignalWeights()
    priors: Priors | None = None  # by default, the shipped ones
    qmax_soundfont: FilePath | None = None
    retrieval_index: FilePath | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.end is not None and self.end < self.start + 1:
            raise UsageError("end must be at least a second after start")
        return self

    @property
    def published(self) -> list[Format]:
        """The formats that take work to make."""
        return [name for name in dict.fromkeys(self.formats) if name not in ("mid", "json")]

    def named(self, stem: str | None) -> Self:
        """With the input's own name, unless it has been given one."""
        return self.model_copy(update={"name": self.name or plain_text(stem or "")})

    def enabled(self, installed: Collection[str]) -> list[str]:
        """The experts that are to propose a cover."""
        names = list(dict.fromkeys(self.experts or installed)) if self.expert == ENSEMBLE else [self.expert]
        if unknown := [name for name in names if name not in installed]:
            raise UsageError(f"unknown expert {unknown[0]!r}; choose from {ENSEMBLE}, {', '.join(installed)}")
        return names
