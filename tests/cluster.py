"""A real `pianofi serve` on loopback. The command itself sets the switches that keep Ray off the network."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request

import grpc
import psutil
from grpc_health.v1 import health_pb2, health_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

from pianofi.v1.pianofi_pb2_grpc import PianofiStub

TOKEN = "open sesame"
AUTH = (("authorization", f"Bearer {TOKEN}"),)
PIANOFI = [sys.executable, "-c", "from pianofi.cli.main import app; app()"]
MAX_REQUESTS = 3
SETTINGS = f'token = "{TOKEN}"\nmax_requests = {MAX_REQUESTS}\nmax_upload_mb = 64\nexpert_timeout_s = 20\n'


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


class Cluster:
    def __init__(self, folder):
        self.settings, self.log = folder / "serve.toml", folder / "serve.log"
        self.port, self.metrics_port = free_port(), free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.settings.write_text(SETTINGS)
        arguments = [
            "serve",
            "--port",
            str(self.port),
            "--metrics-port",
            str(self.metrics_port),
            "--config",
            self.settings,
        ]
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("PIANOFI_", "RAY_"))}
        with self.log.open("wb") as log:
            self.process = psutil.Popen([*PIANOFI, *arguments], stdout=log, stderr=subprocess.STDOUT, env=environment)
        self.channel = grpc.insecure_channel(self.address, [("grpc.max_reconnect_backoff_ms", 500)])
        self.stub = PianofiStub(self.channel)
        self.statuses = []

    def wait_until_ready(self):
        def ready():
            assert self.process.poll() is None, self.log.read_text()
            self.statuses.append(self.health())
            return self.statuses[-1] == "SERVING"

        until(ready, 400)

    def health(self):
        try:
            status = health_pb2_grpc.HealthStub(self.channel).Check(health_pb2.HealthCheckRequest(), 2).status
        except grpc.RpcError:
            return None
        return health_pb2.HealthCheckResponse.ServingStatus.Name(status)

    def events(self, **wanted):
        lines = [line for line in self.log.read_text().split("\n")[:-1] if line.startswith('{"time"')]
        return [event for event in map(json.loads, lines) if wanted.items() <= event.items()]

    def replicas(self, service):
        children = self.process.children(recursive=True)
        return [
            child
            for child in children
            if child.status() != "zombie" and f":pianofi-{service}:" in " ".join(child.cmdline())
        ]

    def metrics(self, token=TOKEN):
        """Values by name and labels."""
        request = urllib.request.Request(
            f"http://127.0.0.1:{self.metrics_port}/metrics", headers={"Authorization": f"Bearer {token}"}
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            families = text_string_to_metric_families(response.read().decode())
        return {
            (sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples
        }

    def stop(self):
        self.channel.close()
        if self.process.poll() is None:
            family = self.process.children(recursive=True)
            self.process.terminate()
            for process in psutil.wait_procs([self.process, *family], 90)[1]:
                process.kill()
