"""The files of deploy/ and protos/, each checked by its own tool. Nothing here starts Ray."""

import subprocess
import sys
from pathlib import Path

import kubernetes_validate
import pytest
import yaml
from typer.testing import CliRunner

from pianofi.cli.main import app
from pianofi.config import load_config

ROOT = Path(__file__).parents[1]


def test_the_stubs_are_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "tools/make_stubs.py", tmp_path], check=True)
    fresh = list(tmp_path.rglob("*.py*"))
    assert len(fresh) == 3
    assert all(path.read_bytes() == (ROOT / path.relative_to(tmp_path)).read_bytes() for path in fresh)


def test_promtool_accepts_the_rules_and_the_scrape_configuration():
    for arguments in (["rules", "alerts.yml"], ["config", "--syntax-only", "prometheus.yml"]):
        checked = subprocess.check_output(["promtool", "check", *arguments], cwd=ROOT / "deploy/monitoring")
        assert b"SUCCESS" in checked


def test_the_rayservice_passes_serves_schema_and_builds_every_service():
    from ray.serve.schema import ServeDeploySchema

    from pianofi.workflows.deployment import build, services_of

    service = yaml.safe_load((ROOT / "deploy/kubernetes/rayservice.yaml").read_text())["spec"]
    applications = ServeDeploySchema(**yaml.safe_load(service["serveConfigV2"])).applications
    assert sorted(each.name for each in applications) == sorted(
        f"pianofi-{name}" for name in services_of(load_config())
    )
    for each in applications:
        assert each.name == f"pianofi-{each.args['service']}"
        build(each.args)
    pod = service["rayClusterConfig"]["headGroupSpec"]["template"] | {"apiVersion": "v1", "kind": "Pod"}
    for resource in (pod, *yaml.safe_load_all((ROOT / "deploy/kubernetes/gateway.yaml").read_text())):
        kubernetes_validate.validate(resource, "1.33", strict=True)


@pytest.mark.parametrize("name", ["cpu", "gpu"])
def test_the_serve_configurations(name):
    from pianofi.workflows.deployment import application, services_of

    config = load_config(ROOT / f"deploy/serve/{name}.toml")
    assert len([application(service, config) for service in services_of(config)]) == 7


def test_another_address_demands_a_token():
    result = CliRunner().invoke(app, ["serve", "--host", "0.0.0.0"])
    assert (result.exit_code, result.stderr) == (
        2,
        "pianofi: serving on 0.0.0.0 needs a bearer token; set PIANOFI_TOKEN\n",
    )
