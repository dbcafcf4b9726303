"""The failures that a user can cause and put right. Each message is one line that names the cause."""

KILLED = "a worker was killed; run again, with fewer --jobs if memory ran out"


class PianofiError(Exception):
    """Base of every expected failure."""


class AudioError(PianofiError):
    """The input is not a recording that can be covered."""

    file: str | None = None

    def __str__(self) -> str:
        return f"{self.file}: {self.args[0]}" if self.file else str(self.args[0])


class OutputError(PianofiError):
    """A cover cannot be written without losing something."""


class ServerError(PianofiError):
    """A server could not be reached, or could not do the work."""


class UsageError(PianofiError, ValueError):
    """An option, setting or path is wrong."""
