"""Covers from a `pianofi serve`, with the same call and the same result as a local run."""

import asyncio
import io
import os
import random
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self, TypeVar

import grpc
import numpy as np

from pianofi import wire
from pianofi.audio import SAMPLE_RATE
from pianofi.audio.decode import Source, decode, digest_of, naming, open_source, stem_of
from pianofi.audio.encode import to_wav
from pianofi.config import Config, load_config
from pianofi.errors import AudioError, PianofiError, ServerError, UsageError
from pianofi.options import SERVER_OPTIONS, Options
from pianofi.provenance import Models
from pianofi.result import Cover, Origin
from pianofi.v1 import pianofi_pb2 as pb
from pianofi.v1.pianofi_pb2_grpc import PianofiStub

Result = TypeVar("Result")

FIRST_WAIT, LONGEST_WAIT = 0.2, 5.0  # seconds between tries
# What grpc.aio reports, in place of the server's status, when a refusal arrives while it is writing a chunk.
WRITE_AFTER_REFUSAL = (grpc.StatusCode.INTERNAL, "Internal error from Core")
CHANNEL_OPTIONS = (("grpc.max_receive_message_length", 64 << 20), ("grpc.max_reconnect_backoff_ms", 2000))


class _Base:
    def __init__(
        self, server: str | None = None, config: Config | str | os.PathLike[str] | None = None, **settings: Any
    ) -> None:
        """`server` is HOST:PORT; `config` and `settings` are as for `Pianofi`."""
        self.config = load_config(config, server=server, **settings)
        if not self.config.server:
            raise UsageError("a client needs a server, as HOST:PORT")
        self._address = self.config.server
        self._metadata = (
            (("authorization", f"Bearer {self.config.token.get_secret_value()}"),) if self.config.token else ()
        )
        self._credentials = None
        if self.config.tls or self.config.tls_ca:
            self._credentials = grpc.ssl_channel_credentials(
                self.config.tls_ca.read_bytes() if self.config.tls_ca else None
            )
        self._reached = False  # once it has, a server that does not answer is taken to be restarting

    def _checked(self, options: Options) -> Options:
        folders = [name for name in ("weights", "adapters", "apc_checkpoint") if getattr(self.config, name)]
        if local := [name for name in SERVER_OPTIONS if getattr(options, name)] + folders:
            raise UsageError(f"{local[0]} belongs in the server's settings")
        return options

    def _origin(self, source: Source, sample_rate: int | None, options: dict[str, Any]) -> Origin:
        return Origin(source, sample_rate, self._checked(self.config.options(**options).named(stem_of(source))))

    def _opened(self, channels: Any) -> Any:
        """A channel from `grpc` or `grpc.aio`."""
        if self._credentials:
            return channels.secure_channel(self._address, self._credentials, CHANNEL_OPTIONS)
        return channels.insecure_channel(self._address, CHANNEL_OPTIONS)

    def _header(self, origin: Origin) -> tuple[Path | bytes, pb.UploadHeader]:
        source, sample_rate, message = origin.source, origin.sample_rate, wire.options_message(origin.options)
        if isinstance(source, np.ndarray) or sample_rate is not None:
            source = to_wav(decode(source, sample_rate), SAMPLE_RATE, exact=True)
        with open_source(source) as file:
            header = pb.UploadHeader(size=file.seek(0, io.SEEK_END), sha256=digest_of(source), options=message)
        return source if isinstance(source, bytes) else Path(source), header

    def _wait_after(self, error: Any, tries: int, started: float) -> float:
        """Seconds until the next try, if there is to be one."""
        code, details, trailers = error.code(), error.details(), dict(tuple(error.trailing_metadata() or ()))
        cut_off = (code, details) == WRITE_AFTER_REFUSAL
        self._reached |= cut_off or "x-request-id" in trailers
        patience = self.config.retry_s if self._reached else min(self.config.retry_s, 2)
        if (cut_off or code == grpc.StatusCode.UNAVAILABLE) and time.monotonic() - started < patience:
            return min(FIRST_WAIT * 2.0 ** min(tries, 9), LONGEST_WAIT) * random.uniform(0.5, 1)
        failure: PianofiError = ServerError(f"{self._address}: {details} ({code.name})")
        if code in (grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.RESOURCE_EXHAUSTED):
            failure = (UsageError if trailers.get("x-error") == "usage" else AudioError)(details)
        raise failure from None


def _parts(source: Path | bytes, header: pb.UploadHeader) -> Iterator[pb.Upload]:
    yield pb.Upload(header=header)
    with open_source(source) as file:
        while chunk := file.read(wire.CHUNK_BYTES):
            yield pb.Upload(chunk=chunk)


class Client(_Base):
    """Safe to share between threads."""

    def __init__(
        self, server: str | None = None, config: Config | str | os.PathLike[str] | None = None, **settings: Any
    ) -> None:
        super().__init__(server, config, **settings)
        self._channel = self._opened(grpc)
        self._stub = PianofiStub(self._channel)
        self._models: Models | None = None

    def cover(
        self, source: Source, *, sample_rate: int | None = None, timeout: float | None = None, **options: Any
    ) -> Cover:
        """As `Pianofi.cover`. A busy server is tried again for `retry_s`; `timeout` limits each try, in seconds.

        Raises:
            ServerError: if the server cannot be reached or cannot do the work.
        """
        with naming(source):
            upload = self._header(origin := self._origin(source, sample_rate, options))
            events = self._retrying(lambda: list(self._stub.UploadCover(_parts(*upload), timeout, self._metadata)))
        return wire.cover_of(events, origin)

    def recipe(self, options: Options) -> dict[str, Any]:
        """Everything but the input that decides the server's cover."""
        if self._models is None:
            info = self._retrying(lambda: self._stub.GetInfo(pb.InfoRequest(), 30, self._metadata))
            self._models = Models(info.version, dict(info.shared), dict(info.experts), dict(info.adapters))
            self._defaults = Config(**wire.given_options(info.defaults))
        sent = wire.given_options(wire.options_message(self._checked(options)))
        return self._models.recipe(self._defaults.options(**sent))

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _retrying(self, call: Callable[[], Result]) -> Result:
        started, tries = time.monotonic(), 0
        while True:
            try:
                result = call()
            except grpc.RpcError as error:
                time.sleep(self._wait_after(error, tries := tries + 1, started))
            else:
                self._reached = True
                return result


class AsyncClient(_Base):
    """`Client` for asyncio. Cancelling a call stops the server's work."""

    _channel: grpc.aio.Channel | None = None

    async def cover(
        self, source: Source, *, sample_rate: int | None = None, timeout: float | None = None, **options: Any
    ) -> Cover:
        self._channel = self._channel or self._opened(grpc.aio)
        started, tries = time.monotonic(), 0
        with naming(source):
            upload = await asyncio.to_thread(self._header, origin := self._origin(source, sample_rate, options))
            while True:
                call = PianofiStub(self._channel).UploadCover(_parts(*upload), timeout=timeout, metadata=self._metadata)
                try:
                    events = [event async for event in call]
                except grpc.RpcError as error:
                    await asyncio.sleep(self._wait_after(error, tries := tries + 1, started))
                else:
                    self._reached = True
                    return wire.cover_of(events, origin)
                finally:
                    call.cancel()

    async def close(self) -> None:
        if self._channel:
            await self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
