"""The import rules of docs/architecture.md."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = sorted(path.relative_to(ROOT) for folder in ("pianofi", "services") for path in (ROOT / folder).rglob("*.py"))


def imports_of(path):
    names = []
    for node in ast.walk(ast.parse((ROOT / path).read_text())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return [name.split(".") for name in names]


def test_import_rules():
    assert len(SOURCES) > 50
    for path in SOURCES:
        for name in imports_of(path):
            if name[:2] == ["pianofi", "services"]:
                own = ("services", name[2])
                assert path.parts[:2] in (own, ("pianofi", "workflows"), ("pianofi", "cli"), ("pianofi", "api.py")), (
                    path
                )
            if name[0] in ("ray", "grpc") and "v1" not in path.parts:
                assert (
                    path.name == "deployment.py"
                    or "gateway" in path.parts
                    or (name[0], path.name) == ("grpc", "client.py")
                )
            assert name[0] not in ("essentia", "madmom", "basic_pitch", "torchaudio"), path


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("pianofi.cli.main", {"torch", "av", "numpy"}),
        ("pianofi.client, pianofi.workflows.batch", {"torch", "ray"}),
        ("pianofi.api", {"grpc", "ray", "scipy", "fluidsynth", "mir_eval", "matplotlib"}),
        ("pianofi.workflows.training", {"av", "scipy", "symusic", "pydantic", "soxr", "typer", "safetensors"}),
    ],
    ids=[
        "help needs no torch",
        "a client needs no torch",
        "covers need no extra",
        "training needs only torch and numpy",
    ],
)
def test_what_a_module_loads(module, unwanted):
    code = f"import sys, {module}; print(*sys.modules)"
    assert not unwanted & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
