"""Render POP909 songs of one split as bands, each beside its piano arrangement as a MIDI file.

python tools/render_pairs.py CACHE validation FOLDER SOUNDFONT    for `pianofi calibrate` and `eval`
python tools/render_pairs.py CACHE adapter FOLDER SOUNDFONT       for the shipped adapter, by `pianofi data curate`
"""

import sys
from pathlib import Path

import numpy as np

from pianofi.audio import SAMPLE_RATE
from pianofi.audio.encode import to_wav
from pianofi.score import notes as nt
from pianofi.score.harmony import Key
from pianofi.score.midi import to_midi
from pianofi.score.performance import Performance
from pianofi.training.band.arrange import full_band, vary
from pianofi.training.band.render import Renderer
from pianofi.training.clips import clip_paths, load_clip, piece_of
from pianofi.training.revoice import as_played, revoice

cache, split, folder, soundfont = Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3], "pop"), Path(sys.argv[4])
songs, seconds = {"validation": (40, 30), "adapter": (None, 100)}[split]
folder.mkdir(parents=True, exist_ok=True)
renderer, rng = Renderer([soundfont]), np.random.default_rng(0)
for path in [path for path in clip_paths(cache, split, "score") if path.name.startswith("pop909")][:songs]:
    piece = vary(piece_of(load_clip(path)), seconds, rng)
    samples = renderer.mix(full_band(piece, [], rng).parts, piece.grid.edges[-1] + 0.5, rng)
    (folder / f"{path.stem}.wav").write_bytes(to_wav(0.9 * samples / np.abs(samples).max(), SAMPLE_RATE))
    played = revoice(piece, rng) if split == "validation" else as_played(piece)
    rest = nt.excerpt(played.accompaniment, 0, piece.grid.step_count)
    cover = Performance(played.melody, rest, np.empty((0, 2)), piece.grid, Key(0, False))
    (folder / f"{path.stem}.mid").write_bytes(to_midi(cover))
