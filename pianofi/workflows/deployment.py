"""The services as Ray Serve applications."""

from typing import Any

import ray
from ray import serve

from pianofi.config import Config, Deployment, load_config
from pianofi.errors import UsageError
from pianofi.experts import expert_names
from pianofi.nn.batching import GPU_SONGS
from pianofi.services.listener.deployment import ListenerDeployment
from pianofi.services.publisher.deployment import PublisherDeployment
from pianofi.services.reranker.deployment import RerankerDeployment
from pianofi.services.router.deployment import RouterDeployment
from pianofi.serving.deployment import ExpertDeployment, app_name

CLASSES: dict[str, type] = {
    "listener": ListenerDeployment,
    "reranker": RerankerDeployment,
    "publisher": PublisherDeployment,
    "router": RouterDeployment,
}
ON_CPU = ("publisher", "router")
GPU_SHARE = 0.125
ROUTER_CALLS = 256  # the router only waits, so the gateways' limits are the ones that count
WAITING_CALLS = 2  # beside a replica's work, or it would idle until Serve's next try to hand one over
LOGGING = {"log_level": "WARNING", "enable_access_log": False}


def services_of(config: Config) -> list[str]:
    services = [*CLASSES, *Config(experts=config.experts).enabled(expert_names())]
    if unknown := config.deployments.keys() - set(services):
        raise UsageError(f"unknown deployment {min(unknown)!r}; the services are {', '.join(services)}")
    return services


def deploy(config: Config, services: list[str]) -> None:
    """Start or replace these services, and return once they run."""
    has_gpu = config.device != "cpu" and ray.cluster_resources().get("GPU", 0) > 0
    targets = [
        serve.RunTarget(application(service, config, has_gpu), app_name(service), route_prefix=None)
        for service in services
    ]
    serve.run_many(targets)


def application(service: str, config: Config, has_gpu: bool = False) -> serve.Application:
    scale = config.deployments.get(service, Deployment())
    gpus = GPU_SHARE * (has_gpu and service not in ON_CPU) if scale.gpus is None else scale.gpus
    replicas: dict[str, Any] = {"num_replicas": scale.replicas}
    if scale.max_replicas and scale.max_replicas > scale.replicas:
        limits = {"min_replicas": scale.replicas, "max_replicas": scale.max_replicas, "target_ongoing_requests": 2}
        replicas = {"autoscaling_config": limits}
    deployment = serve.deployment(
        name=service,
        max_ongoing_requests=ROUTER_CALLS if service == "router" else WAITING_CALLS + (GPU_SONGS if gpus else 1),
        max_queued_requests=scale.max_queued,
        ray_actor_options={"num_cpus": scale.cpus, "num_gpus": gpus},
        graceful_shutdown_wait_loop_s=0.2,
        logging_config=LOGGING,
        **replicas,
    )(CLASSES.get(service, ExpertDeployment))
    device = "cpu" if scale.gpus == 0 or service in ON_CPU else config.device
    bound: serve.Application = deployment.bind(service, config.model_copy(update={"token": None, "device": device}))
    return bound


def build(arguments: dict[str, Any]) -> serve.Application:
    """For Serve's YAML: `service` names the service, and the other arguments are settings."""
    settings = dict(arguments)
    return application(settings.pop("service"), load_config(**settings))
