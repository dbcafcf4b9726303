"""`pianofi serve`: Ray, the deployments and the gateway, started and stopped together."""

import asyncio
import ipaddress
from collections.abc import Callable

from pianofi.config import Config
from pianofi.errors import PianofiError, UsageError
from pianofi.services.gateway.cluster import connected
from pianofi.serving.logs import keep_lines_whole, log


def run_server(load: Callable[[], Config]) -> None:
    """Serve until told to stop. `load` reads the settings, at the start and again at each SIGHUP."""
    config = load()
    check_exposure(config)
    keep_lines_whole()
    with connected(config.ray_address):
        # These import Ray, which reads its switches from the environment as it is imported.
        from pianofi.services.gateway.server import Gateway
        from pianofi.workflows.deployment import deploy, services_of

        services, scales = services_of(config), dict(config.deployments)

        def rescale() -> None:
            """Redeploy the services whose `deployments` entry has changed, and no others."""
            try:
                services_of(fresh := config.model_copy(update={"deployments": load().deployments}))
                changed = [
                    name for name in services if config.deploy and fresh.deployments.get(name) != scales.get(name)
                ]
                if changed:
                    deploy(fresh, changed)
            except (PianofiError, RuntimeError) as error:
                log("gateway", "not rescaled", cause=str(error))
                return
            scales.clear()
            scales.update(fresh.deployments)
            log("gateway", "rescaled", services=changed)

        asyncio.run(Gateway(config).run(lambda: deploy(config, services) if config.deploy else None, rescale))


def check_exposure(config: Config) -> None:
    try:
        local = ipaddress.ip_address(config.host).is_loopback
    except ValueError:
        local = config.host == "localhost"
    if not local and not config.token:
        raise UsageError(f"serving on {config.host} needs a bearer token; set PIANOFI_TOKEN")
    if bool(config.tls_certificate) != bool(config.tls_key):
        raise UsageError("tls_certificate and tls_key go together")
    if not config.deploy and not config.ray_address:
        raise UsageError("deploy = false needs the ray_address of a cluster that runs the services")
