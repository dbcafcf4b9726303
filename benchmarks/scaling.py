"""How `pianofi cover` scales: python benchmarks/scaling.py FOLDER

FOLDER holds at least four minutes of songs. They are joined into recordings of 3, 4 and 40 minutes, and are
covered three times over for the throughput, which is the mean of two rounds.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import pianofi
from pianofi.audio.decode import decode
from pianofi.audio.encode import to_mp3
from pianofi.audio.suffixes import recordings_in

RATE, COPIES, ROUNDS = 44100, 3, 2
COMMAND = [sys.executable, "-c", "from pianofi.cli.main import app; app()", "cover", "--overwrite", "-o"]


def command(*arguments):
    """Its seconds, and its peak memory in GiB. That is polled, since a child's rusage starts at its parent's."""
    started = time.perf_counter()
    process, peak = subprocess.Popen([*COMMAND, scratch / "out", *arguments], stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        words = Path(f"/proc/{process.pid}/status").read_text().split()
        peak = int(words[words.index("VmHWM:") + 1]) if "VmHWM:" in words else peak
        time.sleep(0.05)
    assert process.returncode == 0
    return time.perf_counter() - started, peak / 2**20


def warm(path):
    started = time.perf_counter()
    assert studio.cover(path).midi
    return time.perf_counter() - started


folder = Path(sys.argv[1])
with tempfile.TemporaryDirectory() as name:
    scratch = Path(name)
    joined = np.concatenate([decode(path, rate=RATE) for path in recordings_in(folder)])
    for minutes in (3, 4, 40):
        (scratch / f"{minutes}.mp3").write_bytes(to_mp3(np.resize(joined, minutes * 60 * RATE).clip(-1, 1), RATE, 128))
    studio = pianofi.Pianofi()
    studio.cover(scratch / "3.mp3", end=10)
    cold, hot = command(scratch / "3.mp3")[0], warm(scratch / "3.mp3")
    (short, _), (long, peak) = command(scratch / "4.mp3"), command(scratch / "40.mp3")
    short_warm, start_up = warm(scratch / "4.mp3"), cold - hot
    for copy in range(COPIES):
        shutil.copytree(folder, scratch / "many" / str(copy))
    one, two = np.mean([[command(scratch / "many", "--jobs", jobs)[0] for jobs in "12"] for _ in range(ROUNDS)], 0)
figures = {"cold_s": cold, "warm_s": hot, "cold_over_warm": cold / hot, "forty_over_four": long / short}
figures |= {
    "forty_over_four_warm": (long - start_up) / short_warm,
    "forty_peak_gib": peak,
    "two_jobs_over_one": one / two,
}
print(json.dumps({name: round(value, 2) for name, value in figures.items()} | {"cores": os.cpu_count()}))
