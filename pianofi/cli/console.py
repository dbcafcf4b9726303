"""How commands speak: plain text, one line per failure, and the documented exit statuses."""

import functools
import unicodedata
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from typing import ParamSpec

import typer
from rich.console import Console

from pianofi.errors import KILLED, PianofiError, UsageError

FAILED, WRONG_CALL = 1, 2
Arguments = ParamSpec("Arguments")

output = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
errors = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def printable(text: str) -> str:
    """Text with control characters and undecodable bytes escaped, so that a file name cannot drive the terminal."""
    return "".join(ascii(char)[1:-1] if unicodedata.category(char) in ("Cc", "Cs") else char for char in text)


def reported(command: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """Turn a command's expected failures into one line and an exit status."""

    @functools.wraps(command)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        try:
            command(*args, **kwargs)
        except ModuleNotFoundError as error:
            errors.print(f"pianofi: {error.name} is missing; it comes with one of the extras that the README lists")
            raise typer.Exit(WRONG_CALL) from error
        except BrokenExecutor as error:
            errors.print(f"pianofi: {KILLED}")
            raise typer.Exit(FAILED) from error
        except (PianofiError, OSError) as error:
            errors.print(printable(f"pianofi: {error}"))
            raise typer.Exit(WRONG_CALL if isinstance(error, UsageError) else FAILED) from error

    return run
