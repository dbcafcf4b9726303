"""From an input to the Song that the experts get."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from pianofi.audio import SAMPLE_RATE
from pianofi.audio.decode import Source, decode, digest_of, genre_tag
from pianofi.experts import Song
from pianofi.genres import genres_in
from pianofi.listener.listener import Listener
from pianofi.result import Recording
from pianofi.score.register import for_right_hand


def hear(
    listener: Listener, source: Source, sample_rate: int | None, timings: dict[str, float]
) -> tuple[Song, Recording]:
    with timed(timings, "decode"):
        samples, digest, tagged = decode(source, sample_rate), digest_of(source), genres_in(genre_tag(source))
    with timed(timings, "listen"):
        heard = listener(samples)
        song = Song(samples, heard, for_right_hand(heard.melody))
    return song, Recording(
        digest, len(samples) / SAMPLE_RATE, heard.tuning_cents, tagged, [heard.genre] if heard.genre else []
    )


@contextmanager
def timed(timings: dict[str, float], stage: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    timings[stage] = time.perf_counter() - started
