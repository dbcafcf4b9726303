"""Prometheus metrics. Every label's value comes from a fixed set, never from a caller."""

import hmac
import socket
import ssl
import threading
from collections.abc import Iterable
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, make_wsgi_app

from pianofi.config import Config
from pianofi.result import Cover

SECONDS = (0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120, 300)
SCORES = [tenths / 10 for tenths in range(1, 11)]


class Monitor:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        ours: dict[str, Any] = {"namespace": "pianofi", "registry": self.registry}
        self.requests = Counter("requests", "Calls, and items of a batch.", ["method", "status"], **ours)
        self.request_seconds = Histogram(
            "request_seconds", "From arrival to answer.", ["method"], buckets=SECONDS, **ours
        )
        self.stage_seconds = Histogram("stage_seconds", "Work, without waiting.", ["stage"], buckets=SECONDS, **ours)
        self.audio_seconds = Counter("audio_seconds", "Audio that was covered.", **ours)
        self.queue_depth = Gauge("queue_depth", "Songs that are admitted and not yet answered.", **ours)
        self.queue_limit = Gauge("queue_limit", "The most songs that are admitted at once.", **ours)
        self.ready = Gauge("ready", "1 while the models are warm.", **ours)
        self.wins = Counter("expert_wins", "Covers that an expert won.", ["expert"], **ours)
        self.failures = Counter("expert_failures", "Songs on which an expert failed.", ["expert"], **ours)
        self.degraded = Counter("degraded_results", "Covers chosen without every expert.", **ours)
        self.scores = Histogram("candidate_score", "Final scores.", ["expert"], buckets=SCORES, **ours)
        self.qmax = Histogram("candidate_qmax", "Raw Qmax.", ["expert"], buckets=SCORES, **ours)

    def expect(self, experts: Iterable[str]) -> None:
        """A counter must exist at 0, or Prometheus misses its first increase."""
        for expert in experts:
            self.wins.labels(expert)
            self.failures.labels(expert)

    def record(self, cover: Cover) -> None:
        self.audio_seconds.inc(cover.duration_s)
        self.wins.labels(cover.expert).inc()
        self.degraded.inc(any(candidate.failure for candidate in cover.candidates.values()))
        for stage, seconds in cover.timings.items():
            if seconds:
                self.stage_seconds.labels(stage).observe(seconds)
        for expert, candidate in cover.candidates.items():
            self.failures.labels(expert).inc(bool(candidate.failure))
            if candidate.score is not None:
                self.scores.labels(expert).observe(candidate.score)
                self.qmax.labels(expert).observe(candidate.signals["qmax"])

    def serve(self, config: Config) -> WSGIServer:
        """Answer /metrics in the background, on the gateway's address and behind its token."""
        metrics = make_wsgi_app(self.registry)

        def guarded(environ: dict[str, Any], start_response: Any) -> Any:
            if authorised(config, environ.get("HTTP_AUTHORIZATION", "")):
                return metrics(environ, start_response)
            start_response("401 Unauthorized", [("WWW-Authenticate", "Bearer")])
            return []

        kind = type(
            "Server",
            (ThreadingMixIn, WSGIServer),
            {"daemon_threads": True, "address_family": socket.AF_INET6 if ":" in config.host else socket.AF_INET},
        )
        server: WSGIServer = make_server(config.host, config.metrics_port, guarded, kind, _Quiet)
        if config.tls_certificate:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            context.load_cert_chain(config.tls_certificate, config.tls_key)
            server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return server


def authorised(config: Config, header: str) -> bool:
    wanted = f"Bearer {config.token.get_secret_value()}" if config.token else header
    return hmac.compare_digest(header.encode(errors="replace"), wanted.encode(errors="replace"))


class _Quiet(WSGIRequestHandler):
    timeout = 10

    def log_message(self, *_: Any, **__: Any) -> None:
        pass
