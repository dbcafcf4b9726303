import os
import re
import subprocess
import wave
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner

import pianofi
from pianofi.audio import SAMPLE_RATE
from pianofi.audio.encode import to_wav
from pianofi.cli.main import app
from pianofi.training.band.demo import ODE_TO_JOY, play
from pianofi.training.band.render import Renderer

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")

DEMO = Path(__file__).parents[1] / "examples" / "ode-to-joy.opus"
SOUNDFONT = Path(os.environ.get("TEST_SOUNDFONT", "/usr/share/sounds/sf2/TimGM6mb.sf2"))
EXPERTS = ["amt-apc", "picogen", "etude"]


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, arguments)], check=True)
    return arguments[-1]


def write_wav(path, samples, rate=SAMPLE_RATE):
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1 if samples.ndim == 1 else samples.shape[1], 2, rate, 0, "NONE", ""))
        file.writeframes(np.rint(samples * 32767).astype("<i2").tobytes())
    return path


def musescore(source, target):
    """Open a file in MuseScore and save it. It complains on its output of a bar that does not add up."""
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen", "HOME": str(target.parent)}
    done = subprocess.run(
        ["mscore3", "-o", target, source], env=environment, capture_output=True, text=True, check=True
    )
    assert not re.search("corrupt|incomplete|error at line|invalid", done.stdout + done.stderr, re.I), done.stderr
    return target


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def as_wav(samples):
    return to_wav(samples, SAMPLE_RATE, exact=True)


def note_f1(found, planted, tolerance=0.07):
    """F1 of notes in seconds, by pitch class and onset."""
    same = (found["pitch"][:, None] - planted["pitch"]) % 12 == 0
    hits = same & (np.abs(found["onset"][:, None] - planted["onset"]) <= tolerance)
    return 2 * min(hits.any(0).sum(), hits.any(1).sum()) / (len(found) + len(planted))


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    for name in [name for name in os.environ if name.startswith("PIANOFI_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def renderer():
    assert SOUNDFONT.exists(), "the tests need a General MIDI soundfont: see the README, or set TEST_SOUNDFONT"
    return Renderer([SOUNDFONT])


@pytest.fixture(scope="session")
def studio():
    return pianofi.Pianofi(device="cpu")


@pytest.fixture(scope="session")
def ode(renderer):
    """A piece and its recording."""
    piece = ODE_TO_JOY.piece(116)
    return piece, play(piece, renderer)


@pytest.fixture(scope="session")
def song(studio, ode):
    return studio.song(ode[1], sample_rate=SAMPLE_RATE)


@pytest.fixture(scope="session")
def demo(studio):
    return studio.cover(DEMO)


@pytest.fixture(scope="session")
def clean_wav(ode, tmp_path_factory):
    """The recording as a CD rip."""
    folder = tmp_path_factory.mktemp("clean")
    return ffmpeg("-i", write_wav(folder / "mono.wav", ode[1]), "-ar", 44100, "-ac", 2, folder / "clean.wav")
