"""Starting Ray so that it contacts nothing but loopback, or attaching to a cluster that exists."""

import logging
import os
import secrets
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pianofi.errors import ServerError

ALWAYS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",  # or Ray reports that its reports are off
}
DEFAULTS = {
    "RAY_AUTH_MODE": "token",
    "RAY_DEDUP_LOGS": "0",
    "RAY_DISABLE_WORKER_LOG_PREFIX": "1",
    "RAY_worker_niceness": "0",
    # Nothing reads Ray's own metrics and task events, and an idle cluster would spend a fifth of a core on them.
    "RAY_enable_metrics_collection": "false",
    "RAY_task_events_report_interval_ms": "0",
    "RAY_SERVE_CONTROL_LOOP_INTERVAL_S": "0.5",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
OBJECT_STORE_BYTES = 2 << 30


def quiet_environment(home: Path) -> dict[str, str]:
    """Variables under which Ray asks no cloud metadata address and no outside host. `home` becomes its HOME.

    Only the presence of this file stops the metadata requests, and the user's own home is not ours to write in.
    """
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return ALWAYS | {"HOME": str(home)}


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Inside, this process is a Ray driver. Ray must not have been imported before."""
    with tempfile.TemporaryDirectory(prefix="pf") as home:
        saved_token = Path.home() / ".ray" / "auth_token"
        if address is None:
            # The first makes the node 127.0.0.1, where Ray would look for its address by connecting outwards.
            os.environ.update(
                RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32)
            )
        elif saved_token.exists():
            os.environ.setdefault("RAY_AUTH_TOKEN_PATH", str(saved_token))
        os.environ.setdefault("PYTHONUSERBASE", site.getuserbase())  # the workers must find what is under the real HOME
        os.environ.update(DEFAULTS | dict(os.environ) | quiet_environment(Path(home)))

        import ray
        from ray import serve

        local = {"include_dashboard": False, "object_store_memory": OBJECT_STORE_BYTES, "_temp_dir": home}
        try:
            ray.init(address or "local", namespace="serve", logging_level=logging.WARNING, **({} if address else local))
        except (ConnectionError, ValueError, RuntimeError) as error:
            raise ServerError(f"cannot {'reach' if address else 'start'} Ray: {error}") from error
        try:
            serve.start(proxy_location="Disabled", logging_config={"log_level": "WARNING"})
            logging.getLogger("ray.serve").setLevel(logging.WARNING)
            yield
        finally:
            ray.shutdown()
