"""Render examples/ode-to-joy.opus again: python tools/make_demo.py SOUNDFONT"""

import sys
from pathlib import Path

from pianofi.audio import SAMPLE_RATE
from pianofi.audio.encode import to_opus
from pianofi.training.band.demo import ODE_TO_JOY, play
from pianofi.training.band.render import Renderer

samples = play(ODE_TO_JOY.piece(120), Renderer([Path(sys.argv[1])]))
tags = {"title": "Ode to Joy", "artist": "Ludwig van Beethoven"}
(Path(__file__).parents[1] / "examples" / "ode-to-joy.opus").write_bytes(to_opus(samples, SAMPLE_RATE, 40, tags))
