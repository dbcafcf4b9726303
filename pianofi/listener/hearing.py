"""From an input to the Song that the experts get."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from pianofi.audio import SAMPLE_RATE
from pianofi.audio.decode import Source, decode, digest_of, tags_of
from pianofi.errors import AudioError
from pianofi.experts import Song
from pianofi.genres import genres_in
from pianofi.listener.corrections import Corrections
from pianofi.listener.listener import Listener
from pianofi.listener.repeats import earlier_bars
from pianofi.metrics.chroma import audio_chroma
from pianofi.notation.reading import read_lead_sheet
from pianofi.options import Options, plain_text
from pianofi.result import Recording
from pianofi.score.harmony import Key
from pianofi.score.register import for_right_hand


def hear(
    listener: Listener, source: Source, sample_rate: int | None, options: Options, timings: dict[str, float]
) -> tuple[Song, Recording]:
    wanted = corrections_of(options)
    with timed(timings, "decode"):
        samples = decode(source, sample_rate, start=options.start, end=options.end)
        digest, tags, seconds = digest_of(source), tags_of(source), len(samples) / SAMPLE_RATE
    if (options.first_downbeat or 0) > options.start + seconds:
        raise AudioError(f"ends at {options.start + seconds:.1f} s, before the first downbeat")
    with timed(timings, "listen"):
        heard = listener(samples, wanted)
        tune = heard.melody if wanted.sheet else for_right_hand(heard.melody)
        song = Song(samples, heard, tune, audio_chroma(samples, listener.device), earlier_bars(heard))
    return song, Recording(
        sha256=digest,
        duration_s=seconds,
        tuning_cents=heard.tuning_cents,
        tagged_genres=genres_in(tags.get("genre", "")),
        heard_genres=[heard.genre] if heard.genre else [],
        title=options.title or plain_text(tags.get("title", "")),
        artist=options.artist or plain_text(tags.get("artist", "")),
        lead_sheet=song.lead_sheet,
        sheet_semitones=heard.sheet_semitones,
    )


def corrections_of(options: Options) -> Corrections:
    count, _, value = (options.metre or "").partition("/")
    return Corrections(
        options.tempo,
        (int(count), int(value)) if options.metre else None,
        None if options.first_downbeat is None else options.first_downbeat - options.start,
        Key.named(options.key) if options.key else None,
        read_lead_sheet(options.lead_sheet) if options.lead_sheet else None,
    )


@contextmanager
def timed(timings: dict[str, float], stage: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    timings[stage] = time.perf_counter() - started
