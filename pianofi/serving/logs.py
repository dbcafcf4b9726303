"""Structured logs: one JSON object a line on standard error."""

import io
import json
import os
import sys
from datetime import UTC, datetime


def log(service: str, event: str, request_id: str | None = None, **fields: object) -> None:
    record = {"time": datetime.now(UTC).isoformat(timespec="milliseconds"), "service": service, "pid": os.getpid()}
    line = json.dumps(record | {"event": event, "request_id": request_id} | fields)
    os.write(2, f"{line}\n".encode())  # past sys.stderr, where Ray's thread may be halfway through a replica's line


def keep_lines_whole() -> None:
    """Ray prints a replica's line and its end apart, which PYTHONUNBUFFERED would let another line come between."""
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(line_buffering=True, write_through=False)
