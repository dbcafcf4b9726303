"""The gRPC server: health, reflection, TLS, readiness and draining."""

import asyncio
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import grpc
import numpy as np
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from ray import serve

from pianofi import wire
from pianofi.audio import SAMPLE_RATE
from pianofi.audio.encode import to_wav
from pianofi.config import Config
from pianofi.errors import PianofiError, ServerError
from pianofi.options import Options
from pianofi.services.gateway.calls import Door
from pianofi.services.gateway.monitor import Monitor
from pianofi.services.gateway.servicer import Servicer
from pianofi.serving.deployment import Stored, app_name
from pianofi.serving.logs import log
from pianofi.v1.pianofi_pb2_grpc import add_PianofiServicer_to_server

SERVICE = "pianofi.v1.Pianofi"
ESSENTIAL = ("listener", "reranker", "router")  # without an expert, covers are only degraded
WATCH_SECONDS = 3
SERVER_OPTIONS = (
    ("grpc.max_receive_message_length", wire.MAX_MESSAGE_BYTES),
    ("grpc.so_reuseport", 0),  # or a second server on the port would silently take half the calls
    ("grpc.keepalive_time_ms", 60000),
)


class Gateway:
    def __init__(self, config: Config) -> None:
        self._config, self._monitor = config, Monitor()
        self._door = Door(config, self._monitor)
        self._servicer = Servicer(config, self._door, self._monitor)
        self._health = health.aio.HealthServicer()

    async def run(self, deploy: Callable[[], None], reload: Callable[[], None]) -> None:
        """Serve until SIGTERM or SIGINT, then let running calls finish. SIGHUP calls `reload`."""
        loop, stopping = asyncio.get_running_loop(), asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, stopping.set)
        loop.add_signal_handler(signal.SIGHUP, lambda: _in_background(reload))
        await self._set_ready(False)
        server, metrics = self._listening(), self._monitor.serve(self._config)
        await server.start()
        watching = asyncio.create_task(self._start_and_watch(deploy))
        await asyncio.wait([watching, asyncio.create_task(stopping.wait())], return_when=asyncio.FIRST_COMPLETED)
        failure = watching.exception() if watching.done() else None
        watching.cancel()
        log("gateway", "draining")
        await self._set_ready(False)
        await server.stop(self._config.drain_s)
        metrics.shutdown()
        if failure:
            raise ServerError(
                f"the services did not start: {str(failure).strip().splitlines()[-1:] or failure!r}"
            ) from failure

    def _listening(self) -> grpc.aio.Server:
        config, server = self._config, grpc.aio.server(options=SERVER_OPTIONS)
        add_PianofiServicer_to_server(self._servicer, server)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        reflection.enable_server_reflection([SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
        address = f"[{config.host}]:{config.port}" if ":" in config.host else f"{config.host}:{config.port}"
        try:
            if config.tls_certificate and config.tls_key:
                pair = (config.tls_key.read_bytes(), config.tls_certificate.read_bytes())
                server.add_secure_port(address, grpc.ssl_server_credentials([pair]))
            else:
                server.add_insecure_port(address)
        except RuntimeError as error:
            raise ServerError(f"cannot listen on {address}") from error
        return server

    async def _start_and_watch(self, deploy: Callable[[], None]) -> None:
        await _in_background(deploy)
        while not await _in_background(_services_run):
            await asyncio.sleep(1)
        self._servicer.router = router = await _in_background(lambda: serve.get_app_handle(app_name("router")))
        self._servicer.models = await router.models.remote()
        self._monitor.expect(self._servicer.models.experts)
        chord = np.sin(2 * np.pi * np.outer(np.arange(2 * SAMPLE_RATE) / SAMPLE_RATE, (131, 262, 330, 392))).mean(1)
        async for event in router.options(stream=True).cover.remote(
            "warm-up", Stored.of(to_wav(chord, SAMPLE_RATE)), Options()
        ):
            if isinstance(event, PianofiError):
                raise event
        while True:
            await self._set_ready(await _in_background(_services_run))
            await asyncio.sleep(WATCH_SECONDS)

    async def _set_ready(self, ready: bool) -> None:
        if ready != self._door.open:
            log("gateway", "ready" if ready else "not ready", host=self._config.host, port=self._config.port)
        self._door.open = ready
        self._monitor.ready.set(ready)
        status = health_pb2.HealthCheckResponse.SERVING if ready else health_pb2.HealthCheckResponse.NOT_SERVING
        for service in ("", SERVICE):
            await self._health.set(service, status)


def _services_run() -> bool:
    applications = serve.status().applications
    return all(
        (application := applications.get(app_name(service)))
        and any(each.replica_states.get("RUNNING") for each in application.deployments.values())
        for service in ESSENTIAL
    )


def _in_background(task: Callable[[], Any]) -> "asyncio.Future[Any]":
    """In a daemon thread, so that a stop need not wait for a deployment that is still starting."""
    future: Future[Any] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(task())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(future)
