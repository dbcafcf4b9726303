"""Render the validation songs of a cache as bands, beside their arrangements, for `pianofi calibrate` and `eval`.

python tools/render_validation.py CACHE FOLDER SOUNDFONT
"""

import sys
from pathlib import Path

import numpy as np
from scipy.io import wavfile

from pianofi.audio import SAMPLE_RATE
from pianofi.score import notes as nt
from pianofi.score.harmony import Key
from pianofi.score.midi import to_midi
from pianofi.score.performance import Performance
from pianofi.training.band.arrange import full_band, vary
from pianofi.training.band.render import Renderer
from pianofi.training.clips import clip_paths, load_clip, piece_of
from pianofi.training.revoice import revoice

SONGS, SECONDS = 40, 30

cache, folder, soundfont = map(Path, sys.argv[1:])
(folder := folder / "pop").mkdir(parents=True, exist_ok=True)
renderer, rng = Renderer([soundfont]), np.random.default_rng(0)
for path in [path for path in clip_paths(cache, "validation", "score") if path.name.startswith("pop909")][:SONGS]:
    piece = vary(piece_of(load_clip(path)), SECONDS, rng)
    samples = renderer.mix(full_band(piece, [], rng).parts, piece.grid.edges[-1] + 0.5, rng)
    wavfile.write(folder / f"{path.stem}.wav", SAMPLE_RATE, samples / np.abs(samples).max())
    played = revoice(piece, rng)
    cover = Performance(
        played.melody,
        nt.excerpt(played.accompaniment, 0, piece.grid.step_count),
        np.empty((0, 2)),
        piece.grid,
        Key(0, False),
    )
    (folder / f"{path.stem}.mid").write_bytes(to_midi(cover))
