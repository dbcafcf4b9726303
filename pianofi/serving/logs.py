"""Structured logs: one JSON object a line on standard error."""

import json
import os
import sys
from datetime import UTC, datetime


def log(service: str, event: str, request_id: str | None = None, **fields: object) -> None:
    record = {"time": datetime.now(UTC).isoformat(timespec="milliseconds"), "service": service, "pid": os.getpid()}
    sys.stderr.write(json.dumps(record | {"event": event, "request_id": request_id} | fields) + "\n")
    sys.stderr.flush()
