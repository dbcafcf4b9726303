"""What surrounds every call: its id, the token, admission, and turning failures into statuses."""

import asyncio
import re
import time
import traceback
import uuid
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from grpc import StatusCode
from ray.exceptions import ObjectLostError, RayActorError
from ray.serve.exceptions import BackPressureError, RayServeException

from pianofi.config import Config
from pianofi.errors import AudioError, ServerError, UsageError
from pianofi.services.gateway.monitor import Monitor, authorised
from pianofi.serving.logs import log


class Refusal(Exception):
    def __init__(self, code: StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


def refusal_for(error: Exception, request_id: str) -> Refusal:
    """What a caller is told. The text of an unexpected failure goes to the log alone."""
    if isinstance(error, AudioError | UsageError):
        return Refusal(StatusCode.INVALID_ARGUMENT, str(error.args[0])[:500])
    if isinstance(error, BackPressureError):
        return Refusal(StatusCode.UNAVAILABLE, "overloaded; try again")
    log("gateway", "error", request_id, traceback="".join(traceback.format_exception(error)))
    if isinstance(error, RayActorError | ObjectLostError | RayServeException | ServerError):
        return Refusal(StatusCode.UNAVAILABLE, "a service is restarting; try again")
    return Refusal(StatusCode.INTERNAL, f"an internal error; the server's log has it under {request_id}")


class Door:
    def __init__(self, config: Config, monitor: Monitor) -> None:
        self._config, self._monitor = config, monitor
        self._slots = asyncio.Semaphore(config.max_requests)
        self._batches = 0
        self.open = False
        monitor.queue_limit.set(config.max_requests)

    @asynccontextmanager
    async def call(self, method: str, context: Any) -> AsyncIterator[str]:
        """Yields the request's id, and ends the call with the right status if its body fails."""
        metadata = dict(context.invocation_metadata())
        given = metadata.get("x-request-id", "")
        request_id = given if re.fullmatch(r"[\w.-]{1,64}", given, re.ASCII) else uuid.uuid4().hex[:16]
        trailers = [("x-request-id", request_id)]
        context.set_trailing_metadata(trailers)
        try:
            with self.counted(method, request_id, context):
                if not authorised(self._config, metadata.get("authorization", "")):
                    raise Refusal(StatusCode.UNAUTHENTICATED, "a valid bearer token is needed")
                if not self.open:
                    raise Refusal(StatusCode.UNAVAILABLE, "starting or stopping; try again")
                yield request_id
        except Refusal as refusal:
            trailers += [("x-error", "usage")] * isinstance(refusal.__cause__, UsageError)
            await context.abort(refusal.code, str(refusal), tuple(trailers))

    @contextmanager
    def counted(self, method: str, request_id: str, context: Any) -> Iterator[None]:
        """Measure and log a call or a batch's item, and raise any failure as a Refusal."""
        started, status = time.perf_counter(), StatusCode.OK
        try:
            yield
        except Refusal as refusal:
            status = refusal.code
            raise
        except Exception as error:
            status = (refusal_ := refusal_for(error, request_id)).code
            raise refusal_ from error
        except BaseException:
            remaining = context.time_remaining()
            status = (
                StatusCode.DEADLINE_EXCEEDED if remaining is not None and remaining < 0.05 else StatusCode.CANCELLED
            )
            raise
        finally:
            seconds = time.perf_counter() - started
            self._monitor.requests.labels(method, status.name).inc()
            if status == StatusCode.OK:
                self._monitor.request_seconds.labels(method).observe(seconds)
            log("gateway", "answered", request_id, method=method, status=status.name, seconds=round(seconds, 3))

    @asynccontextmanager
    async def batch(self) -> AsyncIterator[None]:
        """Room for one batch, whose items wait for their slots and so must be bounded too."""
        if self._batches >= self._config.max_requests:
            raise Refusal(StatusCode.UNAVAILABLE, "overloaded; try again")
        self._batches += 1
        try:
            yield
        finally:
            self._batches -= 1

    @asynccontextmanager
    async def slot(self, wait: bool = False) -> AsyncIterator[None]:
        """Room for one song. It is taken before the song's bytes are read, which is what bounds memory."""
        if self._slots.locked() and not wait:
            raise Refusal(StatusCode.UNAVAILABLE, "overloaded; try again")
        async with self._slots:
            with self._monitor.queue_depth.track_inprogress():
                yield
