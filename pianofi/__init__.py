"""Piano covers from recordings.

Names are imported on first use, so that the command line starts without torch and training runs without PyAV.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pianofi.errors import AudioError, PianofiError, ServerError, UsageError

if TYPE_CHECKING:
    from pianofi.api import Pianofi, cover
    from pianofi.client import AsyncClient, Client
    from pianofi.result import Cover

__all__ = [
    "AsyncClient",
    "AudioError",
    "Client",
    "Cover",
    "Pianofi",
    "PianofiError",
    "ServerError",
    "UsageError",
    "cover",
]
_MODULES = {"AsyncClient": "client", "Client": "client", "Cover": "result", "Pianofi": "api", "cover": "api"}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(import_module(f"pianofi.{_MODULES[name]}"), name)
    raise AttributeError(f"module 'pianofi' has no attribute {name!r}")
