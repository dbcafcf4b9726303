"""Recordings as people have them, decoded to mono samples at the listener's rate."""

import hashlib
import io
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO, TypeAlias

import av
import numpy as np
import soxr
from av.audio.frame import AudioFrame

from pianofi.arrays import Array
from pianofi.audio import SAMPLE_RATE
from pianofi.audio.container import MAX_SECONDS, TOO_LONG, check_whole, opened
from pianofi.cancellation import checkpoint
from pianofi.errors import AudioError, UsageError

Source: TypeAlias = str | os.PathLike[str] | bytes | Array
Blocks: TypeAlias = Iterable[tuple[int, Array]]  # the sample rate, and float32 (channels, samples)

BLOCK = 1 << 16  # samples
MIN_SECONDS = 1
MIN_RATE, MAX_RATE = 4000, 768000  # Hz
MAX_CHANNELS = 16
SILENT_PEAK = 1e-4  # three steps of 16-bit dither
CANCELLED = 0.01  # share of the channels' energy under which their mean has lost the music
MAX_DAMAGE = 0.05  # share of packets that may fail to decode


def decode(
    source: Source, sample_rate: int | None = None, rate: int = SAMPLE_RATE, start: float = 0, end: float | None = None
) -> Array:
    """Mono float32 samples at `rate`, from a file, its bytes, or an array of samples with its `sample_rate`.

    `start` and `end` are the seconds of a passage.

    Raises:
        AudioError: with the cause, if there is nothing to cover.
    """
    if isinstance(source, np.ndarray) != (sample_rate is not None):
        raise UsageError("an array of samples needs its sample_rate, and a file has its own")
    if isinstance(source, np.ndarray):
        return _mono(partial(_array_blocks, source, sample_rate or 0), rate, start, end)
    try:
        with open_source(source) as file:
            check_whole(file)
            return _mono(partial(_file_blocks, file), rate, start, end)
    except av.FFmpegError as error:
        raise AudioError(f"damaged audio ({error.strerror})") from error
    except OSError as error:
        raise AudioError(f"cannot be read ({error.strerror})") from error


def tags_of(source: Source) -> dict[str, str]:
    """A decodable file's tags by their names in lower case. Those of the file count before those of its track."""
    if isinstance(source, np.ndarray):
        return {}
    with open_source(source) as file, opened(file) as (container, stream):
        return {name.lower(): value for name, value in [*stream.metadata.items(), *container.metadata.items()]}


def stem_of(source: Source) -> str | None:
    return None if isinstance(source, bytes | np.ndarray) else Path(source).stem


def digest_of(source: Source) -> str:
    if isinstance(source, np.ndarray):
        return hashlib.sha256(np.ascontiguousarray(source).data).hexdigest()
    with open_source(source) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def naming(source: Source) -> Iterator[None]:
    """Put the file's name in any AudioError."""
    try:
        yield
    except AudioError as error:
        error.file = None if isinstance(source, bytes | np.ndarray) else os.fspath(source)
        raise


def open_source(source: str | os.PathLike[str] | bytes) -> io.BytesIO | io.BufferedReader:
    """Only regular files: a pipe or a device could block for ever."""
    if isinstance(source, bytes):
        return io.BytesIO(source)
    try:
        if (path := Path(source)).exists() and not path.is_file():
            raise AudioError("not a regular file")
        return path.open("rb")
    except OSError as error:
        raise AudioError(f"cannot be read ({error.strerror})") from error


def _mono(read: Callable[[], Blocks], rate: int, start: float, end: float | None) -> Array:
    samples, kept = _mixed(read(), rate, end)
    if kept < CANCELLED:  # the channels are wired in opposite phase
        samples, _ = _mixed(((own_rate, block[:1]) for own_rate, block in read()), rate, end)
    if start * rate > len(samples):
        raise AudioError(f"ends at {len(samples) / rate:.1f} s, before the passage starts")
    samples = samples[round(start * rate) : end and round(end * rate)]
    if len(samples) < MIN_SECONDS * rate:
        raise AudioError(f"too short ({len(samples) / rate:.2f} s; a cover needs at least {MIN_SECONDS} s)")
    if np.ptp(samples[rate // 20 : -rate // 20]) < 2 * SILENT_PEAK:
        raise AudioError("silent")
    return samples


def _mixed(blocks: Blocks, wanted_rate: int, end: float | None) -> tuple[Array, float]:
    """The channels' mean until a little after `end`, and the share of their energy that it keeps."""
    parts, seconds, before, after = [np.empty(0, np.float32)], 0.0, 1e-12, 1e-12
    for rate, group in itertools.groupby(blocks, key=lambda block: block[0]):
        if not MIN_RATE <= rate <= MAX_RATE:
            raise AudioError(f"a sample rate of {rate} Hz is outside {MIN_RATE} to {MAX_RATE} Hz")
        resampler = soxr.ResampleStream(rate, wanted_rate, 1)
        for _, block in group:
            checkpoint()
            if (seconds := seconds + block.shape[1] / rate) > MAX_SECONDS + 1:
                raise AudioError(TOO_LONG)
            if not np.isfinite(energy := np.einsum("ij,ij->", block, block)):
                raise AudioError("damaged audio (samples that are not finite numbers)")
            mean = block.mean(0)
            before, after = before + float(energy) / len(block), after + float(mean @ mean)
            parts.append(resampler.resample_chunk(mean))
            if end is not None and seconds > end + 1:
                return np.concatenate(parts), after / before
        parts.append(resampler.resample_chunk(parts[0], last=True))
    return np.concatenate(parts), after / before


def _array_blocks(samples: Array, rate: int) -> Blocks:
    """Integers are scaled as PCM. Of two axes, the shorter holds the channels."""
    channels = np.atleast_2d(samples)
    channels = channels.T if channels.shape[0] > channels.shape[1] > 0 else channels
    if channels.ndim != 2 or len(channels) > MAX_CHANNELS or samples.dtype.kind not in "fiu":
        raise AudioError(f"an array of {samples.dtype} with shape {samples.shape} is not audio")
    if channels.shape[1] > (MAX_SECONDS + 1) * rate > 0:
        raise AudioError(TOO_LONG)
    scale = 1 if samples.dtype.kind == "f" else 2 ** (8 * min(samples.itemsize, 4) - 1)
    for start in range(0, channels.shape[1], BLOCK):
        block = np.ascontiguousarray(channels[:, start : start + BLOCK], np.float32)
        yield rate, block / np.float32(scale) - (samples.dtype.kind == "u")


def _file_blocks(file: BinaryIO) -> Blocks:
    """Joined files may change rate or layout on the way, so each stretch has a converter of its own."""
    for _, frames in itertools.groupby(_frames(file), lambda f: (f.sample_rate, f.layout.name, f.format.name)):
        converter = av.AudioResampler("flt", frame_size=BLOCK)
        for frame in itertools.chain(frames, [None]):
            for block in converter.resample(frame):
                yield block.sample_rate, block.to_ndarray().reshape(block.samples, -1).T.copy()


def _frames(file: BinaryIO) -> Iterator[AudioFrame]:
    """Decoded frames. Silence stands in for a damaged packet and for a late start, so that the song keeps its time."""
    with opened(file) as (container, stream):
        missing = float((stream.start_time or 0) * (stream.time_base or 0)) - (container.start_time or 0) / av.time_base
        packets = damaged = 0
        for packet in container.demux(stream):
            packets += 1
            try:
                frames = stream.decode(packet)
            except av.FFmpegError:
                damaged += 1
                missing += float((packet.duration or 0) * (stream.time_base or 0))
                continue
            if frames and missing > 0.005:
                yield from _silence(missing, frames[0].sample_rate)
                missing = 0
            for frame in frames:
                frame.pts = None
                yield frame
        if damaged > 2 + MAX_DAMAGE * packets:
            raise AudioError(f"damaged audio ({damaged} of {packets} packets cannot be decoded)")


def _silence(seconds: float, rate: int) -> Iterator[AudioFrame]:
    length = round(seconds * rate)
    for start in range(0, length, BLOCK):
        frame = AudioFrame.from_ndarray(np.zeros((1, min(BLOCK, length - start)), np.float32), "flt", "mono")
        frame.sample_rate = rate
        yield frame
