"""Every format of one cover. Libraries are imported when their format is asked for."""

import json
from collections.abc import Iterable
from functools import cached_property
from importlib.util import find_spec

from pianofi.arrays import Array
from pianofi.audio.encode import to_mp3, to_wav
from pianofi.errors import UsageError
from pianofi.notation.musicxml import Heading, lead_sheet_score, piano_score
from pianofi.options import Format, Options
from pianofi.publishing import sound
from pianofi.result import Cover, Origin

ENGRAVERS = ("verovio", "typst", "noto_cjk_sans_jp_regular", "pymupdf_fonts")
MP3_KILOBITS = 192
SOUNDING = ("mp3", "wav", "html")


def check_formats(formats: Iterable[Format], options: Options) -> None:
    """Refuse what cannot be made here, before any work is done."""
    for name in formats:
        if name == "pdf" and not all(map(find_spec, ENGRAVERS)):
            raise UsageError("pdf needs the engraving extra: pip install 'pianofi[engraving]'")
        if name in SOUNDING:
            sound.piano(options.soundfont)


class Edition:
    def __init__(self, cover: Cover, origin: Origin) -> None:
        self.cover, self.origin = cover, origin
        self.heading = Heading(cover.title or origin.options.name, cover.artist, origin.options.paper)
        self._tags = {tag: text for tag, text in (("title", self.heading.title), ("artist", cover.artist)) if text}
        self._made: dict[Format, bytes] = {}

    def file(self, name: Format) -> bytes:
        if name not in self._made:
            check_formats([name], self.origin.options)
            self._made[name] = self._make(name)
        return self._made[name]

    def _make(self, name: Format) -> bytes:
        cover = self.cover
        match name:
            case "mid":
                return cover.midi
            case "json":
                return (json.dumps(cover.report, indent=2) + "\n").encode()
            case "musicxml":
                return piano_score(cover.performance, cover.lead_sheet, self.heading)
            case "leadsheet":
                return lead_sheet_score(cover.lead_sheet, self.heading)
            case "pdf":
                from pianofi.publishing.pdf import to_pdf

                untitled = piano_score(cover.performance, cover.lead_sheet, Heading())
                return to_pdf(untitled, self.heading, self.origin.options.difficulty)
            case "mp3":
                return to_mp3(self._sound, sound.RATE, MP3_KILOBITS, self._tags)
            case "wav":
                return to_wav(self._sound, sound.RATE, self._tags)
            case "html":
                from pianofi.publishing.page import song_page

                offered: list[Format] = ["mid", "musicxml"]
                offered += [each for each in self.origin.options.formats if each in ("pdf", "leadsheet")]
                return song_page(cover, self.origin, self.heading, {each: self.file(each) for each in offered})
        raise UsageError(f"unknown format {name!r}")

    @cached_property
    def _sound(self) -> Array:
        return sound.render(self.cover.performance.sounding(), self.cover.duration_s, self.origin.options.soundfont)


def published_files(cover: Cover, origin: Origin) -> dict[Format, bytes]:
    """The formats that the options ask for, less the two that every cover carries."""
    edition = Edition(cover, origin)
    return {name: edition.file(name) for name in origin.options.published}
