"""Samples as audio files."""

import io
from collections.abc import Iterator, Mapping
from typing import Any, cast

import av
import lameenc
import numpy as np
from av.audio.frame import AudioFrame
from av.audio.stream import AudioStream

from pianofi.arrays import Array
from pianofi.cancellation import checkpoint

BLOCK = 1 << 18  # samples
OPUS_RATE = 48000
LAME_EFFORT = 7  # of 0 (most) to 9; at these bit rates, more only costs time
LAME_DELAY = 576  # samples that the encoder puts before the audio


def to_wav(samples: Array, rate: int, tags: Mapping[str, str] | None = None, exact: bool = False) -> bytes:
    """From (samples,) or (samples, 2) floats, in 16 bits or so that it decodes to the very same numbers."""
    return _encoded(samples, rate, "wav", "pcm_f32le" if exact else "pcm_s16le", tags)


def to_opus(samples: Array, rate: int = OPUS_RATE, kilobits: int = 64, tags: Mapping[str, str] | None = None) -> bytes:
    return _encoded(samples, rate, "opus", "libopus", tags, bit_rate=1000 * kilobits)


def _encoded(
    samples: Array, rate: int, kind: str, codec: str, tags: Mapping[str, str] | None, **settings: Any
) -> bytes:
    layout = "mono" if samples.ndim == 1 else "stereo"
    with av.open(buffer := io.BytesIO(), "w", kind) as container:
        container.metadata.update(tags or {})
        stream = cast(AudioStream, container.add_stream(codec, rate, layout=layout, **settings))
        for block in _blocks(samples):
            frame = AudioFrame.from_ndarray(block.astype(np.float32).reshape(1, -1), "flt", layout)
            frame.sample_rate = rate
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return buffer.getvalue()


def to_mp3(samples: Array, rate: int, kilobits: int, tags: Mapping[str, str] | None = None) -> bytes:
    """PyAV's own mp3 encoder is six times slower and fails to flush at high bit rates, so PyAV only adds the tags.

    The stream has no way to state the encoder's delay, so that much of the start is left out to keep the time.
    """
    encoder = lameenc.Encoder()
    encoder.set_bit_rate(kilobits)
    encoder.set_in_sample_rate(rate)
    encoder.set_out_sample_rate(rate)
    encoder.set_channels(samples.ndim)
    encoder.set_quality(LAME_EFFORT)
    parts = [encoder.encode((block * 32767).astype("<i2").tobytes()) for block in _blocks(samples[LAME_DELAY:])]
    bare, buffer = io.BytesIO(b"".join([*parts, encoder.flush()])), io.BytesIO()
    with av.open(bare, "r", "mp3") as source, av.open(buffer, "w", "mp3") as target:
        target.metadata.update(tags or {})
        stream = target.add_stream_from_template(source.streams.audio[0])
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                target.mux(packet)
    return buffer.getvalue()


def _blocks(samples: Array) -> Iterator[Array]:
    for start in range(0, len(samples), BLOCK):
        checkpoint()
        yield samples[start : start + BLOCK]
