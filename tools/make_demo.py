"""Render examples/ode-to-joy.opus again: python tools/make_demo.py SOUNDFONT"""

import sys
from pathlib import Path

import av

from pianofi.audio import SAMPLE_RATE
from pianofi.training.band.demo import ODE_TO_JOY, play
from pianofi.training.band.render import Renderer

samples = play(ODE_TO_JOY.piece(120), Renderer([Path(sys.argv[1])]))
with av.open(Path(__file__).parents[1] / "examples" / "ode-to-joy.opus", "w") as container:
    container.metadata.update(title="Ode to Joy", artist="Ludwig van Beethoven")
    stream = container.add_stream("libopus", SAMPLE_RATE, layout="mono", bit_rate=40000)
    frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
    frame.sample_rate = SAMPLE_RATE
    container.mux([*stream.encode(frame), *stream.encode(None)])
