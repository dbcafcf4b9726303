"""CPU seconds per second of audio for each stage, warm and on one thread: python benchmarks/speed.py SONG..."""

import resource
import sys
import time
from collections import Counter

import pianofi

studio = pianofi.Pianofi(device="cpu")
studio.cover(sys.argv[1])
stages, seconds, started = Counter(), 0.0, time.process_time()
for path in sys.argv[1:]:
    cover = studio.cover(path)
    cover.as_file("mid")
    stages.update(cover.timings)
    seconds += cover.duration_s
total = time.process_time() - started
for stage, spent in stages.items():  # these are wall times, so run this on an idle machine
    print(f"{stage:8} {spent / seconds:.4f}")
print(f"{'total':8} {total / seconds:.4f} over {seconds:.0f} s of audio")
print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB")
