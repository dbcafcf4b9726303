"""Piano covers from recordings.

Names are imported on first use, so that the command line starts without torch and training runs without PyAV.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pianofi.errors import AudioError, PianofiError, UsageError

if TYPE_CHECKING:
    from pianofi.api import Cover, Pianofi, cover

__all__ = ["AudioError", "Cover", "Pianofi", "PianofiError", "UsageError", "cover"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module("pianofi.api"), name)
    raise AttributeError(f"module 'pianofi' has no attribute {name!r}")
