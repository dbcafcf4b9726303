"""One self-contained web page for a cover, and an index of many."""

import base64
import functools
import hashlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import numpy as np

from pianofi.audio.decode import decode
from pianofi.audio.encode import to_mp3
from pianofi.notation.musicxml import Heading
from pianofi.options import SUFFIXES, Format, plain_text
from pianofi.publishing import sound
from pianofi.result import Cover, Origin
from pianofi.score import notes as nt
from pianofi.score.midi import to_midi
from pianofi.score.performance import Performance, sustained

HERE = Path(__file__).parent
SONG_RATE, SONG_KILOBITS = 32000, 64
LABELS = {"mid": "MIDI", "musicxml": "MusicXML", "pdf": "PDF", "leadsheet": "Lead sheet"}


def song_page(cover: Cover, origin: Origin, heading: Heading, downloads: Mapping[Format, bytes]) -> bytes:
    """The song is encoded afresh, so the page holds only the passage, and none of the file's tags or pictures."""
    options, grid = origin.options, cover.performance.grid
    song = decode(origin.source, origin.sample_rate, SONG_RATE, options.start, options.end)
    song *= sound.PEAK / np.abs(song).max()
    played = {name: each.performance for name, each in cover.candidates.items() if each.performance}
    stem = options.name or "cover"
    files = [(LABELS[name], f"{stem}.{SUFFIXES[name]}", content) for name, content in downloads.items()]
    if len(played) > 1:
        files += [
            (f"MIDI by {name}", f"{stem}.{name}.mid", to_midi(each, cover.title)) for name, each in played.items()
        ]
    data = {
        "song": _base64(to_mp3(song, SONG_RATE, SONG_KILOBITS)),
        "piano": _base64(sound.key_samples(options.soundfont)),
        "sampledKeys": list(sound.SAMPLED_KEYS),
        "sampleSeconds": sound.SAMPLE_SECONDS,
        "bars": grid.edges[:-1][grid.positions == 0].round(3).tolist(),
        "seconds": cover.duration_s,
        "covers": {name: _note_rows(each) for name, each in played.items()},
    }
    script = (HERE / "page.js").read_text("utf-8")
    return (
        _templates()
        .get_template("page.html")
        .render(
            cover=cover,
            heading=heading,
            options=options,
            played=list(played),
            signals=list(cover.candidates[cover.expert].signals),
            files=[(label, name, _base64(content)) for label, name, content in files],
            data=data,
            script=script,
            script_digest=_base64(hashlib.sha256(script.encode()).digest()),
        )
        .encode()
    )


def index_page(pages: Iterable[str]) -> Iterator[str]:
    """The text of a list of pages, which are given by their paths under its folder."""
    links = ((plain_text(page.removesuffix(".html")), "./" + quote(page, errors="surrogateescape")) for page in pages)
    return _templates().get_template("index.html").generate(links=links)


def _note_rows(performance: Performance) -> list[list[Any]]:
    """Onset, when the key comes up, when the sound ends, pitch, velocity, and 0 or 1 for the right or left hand."""
    rows = []
    for hand, notes in enumerate((performance.right, performance.left)):
        held, ringing = (
            nt.retime(each, performance.grid.seconds) for each in (notes, sustained(notes, performance.pedal))
        )
        for (onset, offset, pitch, velocity), end in zip(held.tolist(), ringing["offset"].tolist(), strict=True):
            rows.append([round(onset, 3), round(offset, 3), round(end, 3), pitch, velocity, hand])
    return sorted(rows)


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


@functools.cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(loader=jinja2.FileSystemLoader(HERE), autoescape=True, undefined=jinja2.StrictUndefined)
