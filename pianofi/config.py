"""Settings: a TOML file, then `PIANOFI_*` variables, then flags or keywords, each overriding the one before."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import DirectoryPath, Field, FilePath, SecretStr, ValidationError

from pianofi.errors import UsageError
from pianofi.options import FILE_OPTIONS, REGIMES, Options, Strict

PREFIX = "PIANOFI_"
PATH_SETTINGS = (
    *FILE_OPTIONS,
    "weights",
    "adapters",
    "apc_checkpoint",
    "amt_checkpoint",
    "tls_ca",
    "tls_certificate",
    "tls_key",
)
Port: TypeAlias = Annotated[int, Field(ge=1, le=65535)]


class Deployment(Strict):
    """How one service of `pianofi serve` is scaled."""

    replicas: int = Field(default=1, ge=1)
    max_replicas: int | None = Field(default=None, ge=1)  # above `replicas`, it turns autoscaling on
    max_queued: int = Field(default=64, ge=1)
    threads: int = Field(default=1, ge=1)
    cpus: float = Field(default=0.2, ge=0)  # a reservation, not a limit
    gpus: float | None = Field(default=None, ge=0)  # by default, a network takes an eighth of one if there is any


class Config(Options):
    """The options, and how the work is done."""

    format_version: Literal[1] = 1
    keep_candidates: bool = False
    device: str = "auto"
    jobs: int | None = Field(default=None, ge=1)
    weights: DirectoryPath | None = None
    adapters: DirectoryPath | None = None
    apc_checkpoint: FilePath | None = None
    amt_checkpoint: FilePath | None = None

    server: str | None = None
    token: SecretStr | None = None
    retry_s: float = Field(default=600, ge=0)
    tls: bool = False
    tls_ca: FilePath | None = None

    host: str = "127.0.0.1"
    port: Port = 50051
    metrics_port: Port = 9464
    tls_certificate: FilePath | None = None
    tls_key: FilePath | None = None
    max_requests: int = Field(default=8, ge=1)
    max_upload_mb: int = Field(default=256, ge=1)
    expert_timeout_s: float = Field(default=600, gt=0)
    drain_s: float = Field(default=60, ge=0)
    ray_address: str | None = None
    deploy: bool = True
    deployments: dict[str, Deployment] = Field(default_factory=dict)

    def options(self, **changes: Any) -> Options:
        try:
            return Options(**self.model_dump(include=set(Options.model_fields)) | _given(changes))
        except ValidationError as error:
            raise _one_line(error) from None


def load_config(file: Config | str | os.PathLike[str] | None = None, **settings: Any) -> Config:
    """A setting of None counts as not given. A Config in place of the file stands for the variables too."""
    variables = {
        name.removeprefix(PREFIX).lower(): value for name, value in os.environ.items() if name.startswith(PREFIX)
    }
    merged: dict[str, Any] = {}
    if isinstance(file, Config):
        merged = dict(file) | _given(settings)
    else:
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
    for name in PATH_SETTINGS:
        if isinstance(value := settings.get(name), str) and value:
            settings[name] = path.parent / Path(value).expanduser()
    return settings


def _one_line(error: ValidationError) -> UsageError:
    problem = error.errors()[-1]  # of a union, the last branch is the one that a file or a flag can give
    name = ".".join(
        part for part in problem["loc"] if isinstance(part, str) and not re.search(r"\[|^constrained-", part)
    )
    if isinstance(cause := problem.get("ctx", {}).get("error"), UsageError):
        return cause
    if problem["type"] == "extra_forbidden":
        return UsageError(f"unknown setting {name!r}")
    words = [
        each["ctx"]["expected"]
        for each in error.errors()[:-1]
        if each["loc"][:1] == problem["loc"][:1] and each["type"] == "literal_error"
    ]
    cause = problem["msg"].removeprefix("Value error, ") + "".join(
        f", or be {word}" for word in words[: name in ("tempo", "transpose")]
    )
    return UsageError(f"{name} = {'...' if name == 'token' else problem['input']}: {cause}")
