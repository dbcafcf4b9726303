"""Opening a media file safely, and checking before any decoding that it is whole and within the limit."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import av
from av.audio.stream import AudioStream
from av.container import InputContainer

from pianofi.errors import AudioError

MAX_SECONDS = 3600
TOO_LONG = f"longer than the limit of {MAX_SECONDS // 60} minutes"
# Only formats that hold their own audio, and no protocol at all: a playlist or a URL inside a file is never followed.
OPTIONS = {
    "format_whitelist": "aac,aiff,asf,caf,flac,matroska,mov,mp3,ogg,w64,wav,wv",
    "protocol_whitelist": "none",
    "formatprobesize": str(32 << 20),  # bytes, enough to see past large cover art
}
UNKNOWN_SIZE = 0x7F000000  # and above: what programs that write to a pipe put in a RIFF header
OGG_HEADER, OGG_LARGEST_PAGE = 27, 65307  # bytes


@contextmanager
def opened(file: BinaryIO) -> Iterator[tuple[InputContainer, AudioStream]]:
    """The container and its main audio stream."""
    file.seek(0)
    is_mp4 = file.read(8)[4:] == b"ftyp"
    file.seek(0)
    try:
        container = av.open(file, "r", container_options=OPTIONS)
    except (av.FFmpegError, OSError) as error:
        cause = "truncated or damaged (its index is missing)" if is_mp4 else "not audio in a supported format"
        raise AudioError(cause) from error
    with container:
        stream = container.streams.best("audio")
        if not isinstance(stream, AudioStream) or stream.codec_context is None:
            raise AudioError("holds no audio that can be decoded")
        yield container, stream


def check_whole(file: BinaryIO) -> None:
    """Refuse a file that is empty, cut short or too long. Its packets are counted, since a header can say anything."""
    size = file.seek(0, os.SEEK_END)
    if not size:
        raise AudioError("empty file")
    with opened(file) as (container, stream):
        seconds = end = 0.0
        bases = [float(each.time_base or 0) for each in container.streams]
        for packet in container.demux():
            length = (packet.duration or 0) * bases[packet.stream_index]
            end = max(end, (packet.pts or 0) * bases[packet.stream_index] + length)
            if packet.stream_index == stream.index and (seconds := seconds + length) > MAX_SECONDS + 1:
                raise AudioError(TOO_LONG)
        # Without a Xing header, which shows as an encoder delay, the length of a bare stream is only an estimate.
        stated = container.format.name not in ("mp3", "aac") or bool(stream.start_time)
        promised = (container.duration or 0) / av.time_base if stated else 0
    if promised - end > max(1, promised / 50):
        raise AudioError(f"truncated ({end:.0f} s of the {promised:.0f} s that its header states)")
    if _ends_early(file, size):
        raise AudioError("truncated (it ends in the middle of its audio)")


def _ends_early(file: BinaryIO, size: int) -> bool:
    """FFmpeg takes the length of these formats from the bytes that are there, so it cannot tell."""
    file.seek(0)
    head = file.read(8)
    if head[:4] in (b"RIFF", b"FORM"):
        stated = int.from_bytes(head[4:], "little" if head[:4] == b"RIFF" else "big")
        return 1.02 * size < stated < UNKNOWN_SIZE
    if head[:4] == b"OggS":
        file.seek(max(size - OGG_LARGEST_PAGE, 0))
        _, mark, rest = file.read().rpartition(b"OggS\0")
        page = mark + rest
        segments = page[OGG_HEADER - 1] if len(page) >= OGG_HEADER else 0
        return len(page) < OGG_HEADER + segments + sum(page[OGG_HEADER : OGG_HEADER + segments])
    return False
