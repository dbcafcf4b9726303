"""Stopping work that nobody waits for. A thread cannot be interrupted, so long loops ask at each turn."""

from contextvars import ContextVar
from threading import Event

stop_signal: ContextVar[Event | None] = ContextVar("stop_signal", default=None)


class Stopped(BaseException):
    """Not an Exception, so that it is never taken for an expert's failure."""


def checkpoint() -> None:
    if (signal := stop_signal.get()) and signal.is_set():
        raise Stopped
