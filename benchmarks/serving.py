"""A server against the local batch, on the same cores and songs: python benchmarks/serving.py FOLDER [SONGS]

The folder's recordings are repeated until there are SONGS of them (200 by default). It uses the default ports.
"""

import itertools
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import psutil

from pianofi.audio.suffixes import recordings_in

PIANOFI = str(Path(sys.executable).with_name("pianofi"))


def memory_mib(process):
    """Proportional set size, so that shared pages count once."""
    return sum(each.memory_full_info().pss for each in (process, *process.children(recursive=True))) / 2**20


def batch(work, name, *arguments, watch=lambda: None):
    started = time.perf_counter()
    with subprocess.Popen(
        [PIANOFI, "cover", work / "in", "-o", work / name, *arguments], stdout=subprocess.PIPE
    ) as run:
        for done, _ in enumerate(run.stdout, 1):
            if done % max(count // 4, 1) == 0:
                watch()
    seconds = time.perf_counter() - started
    audio = sum(json.loads(path.read_text())["duration_s"] for path in (work / name).glob("*.json"))
    covers = len(list((work / name).glob("*.mid")))
    print(f"{name}: {covers} covers in {seconds:.0f} s, {audio / seconds:.1f} s of audio a second")
    return seconds


count = int(sys.argv[2]) if len(sys.argv) > 2 else 200
with tempfile.TemporaryDirectory() as scratch:
    (work := Path(scratch)).joinpath("in").mkdir()
    for index, song in zip(range(count), itertools.cycle(recordings_in(Path(sys.argv[1])))):
        (work / "in" / f"{index}{song.suffix}").symlink_to(song.resolve())
    local = batch(work, "local")
    with (work / "log").open("w") as log, psutil.Popen([PIANOFI, "serve"], stdout=log, stderr=log) as server:
        try:
            started = time.perf_counter()
            while '"event": "ready"' not in (work / "log").read_text() and server.poll() is None:
                time.sleep(0.2)
            print(f"start-up: {time.perf_counter() - started:.0f} s, {memory_mib(server):.0f} MiB")
            memory = []
            remote = batch(
                work, "server", "--server", "127.0.0.1:50051", watch=lambda: memory.append(memory_mib(server))
            )
            used = Counter()
            for each in (server, *server.children(recursive=True)):
                used[each.cmdline()[0].rpartition(":" if each.name().startswith("ray::") else "/")[2]] += sum(
                    each.cpu_times()[:2]
                )
            print("CPU seconds:", {name: round(seconds) for name, seconds in used.most_common(12)})
        finally:
            server.terminate()
    events = [json.loads(line) for line in (work / "log").read_text().splitlines() if line.startswith('{"time"')]
    latency = [each["seconds"] for each in events if (each.get("method"), each.get("status")) == ("UploadCover", "OK")]
    same = sum(
        path.read_bytes() == (work / "server" / path.name).read_bytes() for path in (work / "local").glob("*.mid")
    )
    print(f"throughput {local / remote:.0%} of local; {same} identical files")
    print("p50 and p95 latency in s:", np.percentile(latency, [50, 95]).round(1), "MiB by quarter:", np.round(memory))
