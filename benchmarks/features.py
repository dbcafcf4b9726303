"""Seconds for each feature through each interface: python benchmarks/features.py SONG [HOST:PORT]

Each is timed on the whole song and on ten seconds from its middle. A command's time includes its start-up,
and the rest are warm. With the address of a running `pianofi serve`, gRPC is timed too.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pianofi
from pianofi.audio.decode import decode
from pianofi.audio.encode import to_mp3
from pianofi.experts import expert_names
from pianofi.options import SUFFIXES

PIANOFI, RATE = Path(sys.executable).with_name("pianofi"), 44100


def seconds(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options)
    return f"{time.perf_counter() - started:.2f}"


def command(*arguments):
    subprocess.run([PIANOFI, *arguments], cwd=scratch, check=True, stdout=subprocess.DEVNULL)


engines = {"Python": pianofi.Pianofi()} | ({"gRPC": pianofi.Client(sys.argv[2])} if sys.argv[2:] else {})
whole = decode(sys.argv[1], rate=RATE).clip(-1, 1)
for samples in (whole[len(whole) // 2 :][: 10 * RATE], whole):
    with tempfile.TemporaryDirectory() as name:
        (songs := (scratch := Path(name)) / "songs").mkdir()
        (song := songs / "song.mp3").write_bytes(to_mp3(samples, RATE, 192))
        for engine in engines.values():
            engine.cover(song, end=5, formats="pdf,html")
        print(f"{len(samples) / RATE:.0f} s: command,", ", ".join(engines))
        for each in (each for each in SUFFIXES if each != "json"):
            warm = [seconds(engine.cover, song, formats=each) for engine in engines.values()]
            print(each, seconds(command, "cover", song, "-o", each, "--formats", each), *warm, flush=True)
        (scratch / "pairs.json").write_text(
            json.dumps([{"song": str(song), "cover": "mid/song.mid", "split": "train"}])
        )
        print("eval", seconds(command, "eval", songs, "--adapter", "none"))
        print("calibrate", seconds(command, "calibrate", songs, "--metric", "qmax", "--cache", "fresh"))
        print("curate", seconds(command, "data", "curate", "cache", "pairs.json"))
        for expert in expert_names():
            print(
                f"adapter for {expert}", seconds(command, "train", expert, "cache", "mine", "--lora", "--steps", "20")
            )
