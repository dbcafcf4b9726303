"""Settings: a TOML file, then `PIANOFI_*` variables, then flags or keywords, each overriding the one before."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, DirectoryPath, Field, FilePath, ValidationError

from pianofi.errors import UsageError

PREFIX = "PIANOFI_"
PATH_SETTINGS = ("style_from", "weights")
Format: TypeAlias = Literal["mid", "json"]


def _comma_separated(value: object) -> object:
    return [item.strip().lower() for item in value.split(",")] if isinstance(value, str) else value


class Options(BaseModel):
    """What shapes a cover."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    expert: str = "amt-apc"
    seed: int = Field(0, ge=0, lt=2**63)
    style: Literal["calm", "balanced", "full"] = "balanced"
    style_from: FilePath | None = None


class Config(Options):
    """The options, and how the work is done."""

    format_version: Literal[1] = 1
    formats: Annotated[tuple[Format, ...], BeforeValidator(_comma_separated), Field(min_length=1)] = ("mid", "json")
    device: str = "auto"
    jobs: int | None = Field(None, ge=1)
    weights: DirectoryPath | None = None

    def options(self, **changes: Any) -> Options:
        try:
            return Options(**self.model_dump(include=set(Options.model_fields)) | _given(changes))
        except ValidationError as error:
            raise _one_line(error) from None


def load_config(file: str | os.PathLike[str] | None = None, **settings: Any) -> Config:
    """A setting of None counts as not given."""
    variables = {name.removeprefix(PREFIX).lower(): value for name, value in os.environ.items() if name.startswith(PREFIX)}
    merged: dict[str, Any] = {}
    for layer in (_read(Path(file)) if file else {}, variables, settings):
        merged |= _given(layer)
    try:
        return Config(**merged)
    except ValidationError as error:
        raise _one_line(error) from None


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that have a value. Naming a style also sets aside a style file from an earlier layer."""
    given = {name: value for name, value in settings.items() if value is not None and value != ""}
    return {"style_from": None} | given if "style" in given else given


def _read(path: Path) -> dict[str, Any]:
    """Paths in the file are relative to the file."""
    try:
        settings = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise UsageError(f"{path}: cannot be read ({error.strerror})") from error
    except ValueError as error:
        raise UsageError(f"{path}: not TOML in UTF-8 ({error})") from error
    paths = {name: value for name, value in settings.items() if name in PATH_SETTINGS and isinstance(value, str) and value}
    return settings | {name: path.parent / Path(value).expanduser() for name, value in paths.items()}


def _one_line(error: ValidationError) -> UsageError:
    problem = error.errors()[0]
    if problem["type"] == "extra_forbidden":
        return UsageError(f"unknown setting {problem['loc'][0]!r}")
    return UsageError(f"{problem['loc'][0]} = {problem['input']}: {problem['msg']}")
