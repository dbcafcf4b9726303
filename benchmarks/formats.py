"""Every level and format of every song: python benchmarks/formats.py FOLDER

Prints each level's density, and the worst song's cost of each format in CPU seconds per second of audio.
"""

import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

import pianofi
from pianofi.audio.suffixes import recordings_in
from pianofi.metrics.pianism import texture
from pianofi.options import SUFFIXES
from pianofi.score import notes as nt

LEVELS = ("easy", "medium", "hard")

studio, songs = pianofi.Pianofi(), recordings_in(Path(sys.argv[1]))
studio.cover(songs[0], end=5, formats="pdf,html")
spent, densities = defaultdict(list), []
for song in songs:
    for level in LEVELS:
        cover = studio.cover(song, difficulty=level)
        densities.append(texture(nt.merge(cover.right_hand, cover.left_hand))["notes_per_s"])
        for name in SUFFIXES:
            started = time.process_time()
            assert cover.as_file(name)
            spent[name].append((time.process_time() - started) / cover.duration_s)
by_song = np.reshape(densities, (-1, len(LEVELS)))
print("notes a second:", by_song.mean(0).round(1), "; rising on", (np.diff(by_song) > 0).all(1).sum(), "songs")
print({name: round(max(seconds), 4) for name, seconds in spent.items()})
