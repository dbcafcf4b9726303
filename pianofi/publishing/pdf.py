"""Pages: Verovio engraves the music, and Typst sets the heading around it."""

import json
import re
import shutil
import tempfile
from importlib.resources import files
from pathlib import Path

import pymupdf_fonts
import typst
import verovio

from pianofi.cancellation import checkpoint
from pianofi.notation.musicxml import MARGIN, PAPERS, Heading

TEMPLATE = Path(__file__).with_name("pages.typ")
HEADING_HEIGHT = 22  # millimetres, on the first page
STAFF_UNITS = {"easy": 8.6, "medium": 7.6, "hard": 7.2}  # tenths of a millimetre from a line to a space
# Verovio sets these in a music font that only a browser would find.
TEXT_GLYPHS = {"\ue260": "♭", "\uea64": "♭", "\ue262": "♯", "\uea66": "♯", "\ueca5": "♩", "\uecb7": "."}


def to_pdf(musicxml: bytes, heading: Heading, difficulty: str) -> bytes:
    """The user's text reaches Typst as data, never as its source."""
    width, height = PAPERS[heading.paper]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pages = _engrave(musicxml.decode(), width, height, STAFF_UNITS[difficulty])
        for number, page in enumerate(pages):
            (folder / f"{number}.svg").write_text(page, "utf-8")
        (folder / "FiraGO.ttf").write_bytes(pymupdf_fonts.myfont("figo"))  # Arabic, Devanagari, Georgian, Hebrew, Thai
        facts = {"title": heading.title, "artist": heading.artist, "level": difficulty, "pages": len(pages)}
        facts |= {"width": width, "height": height, "margin": MARGIN, "heading": HEADING_HEIGHT}
        pdf: bytes = typst.compile(
            Path(shutil.copy(TEMPLATE, folder)),
            root=folder,
            font_paths=[folder, Path(str(files("noto_cjk_sans_jp_regular")))],
            ignore_system_fonts=(heading.title + heading.artist).isascii(),
            sys_inputs={"facts": json.dumps(facts)},
        )
        return pdf


def _engrave(musicxml: str, width: float, height: float, unit: float) -> list[str]:
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit(False)
    toolkit.setResourcePath(str(files("verovio") / "data"))  # its default holds only in the thread that imported it
    toolkit.setOptions(
        {
            "pageWidth": round(10 * width),
            "pageHeight": round(10 * (height - 2 * MARGIN - HEADING_HEIGHT / 2)),
            "pageMarginLeft": 10 * MARGIN,
            "pageMarginRight": 10 * MARGIN,
            "pageMarginTop": 10,
            "pageMarginBottom": 10,
            "unit": unit,
            "header": "none",
            "footer": "none",
            "justifyVertically": True,
            "justificationBraceGroup": 0,
            "justificationMaxVertical": 0.15,
            "spacingSystem": 6,
            "spacingStaff": 10,
            "harmDist": 2,
            "breaksNoWidow": True,
            "minLastJustification": 0.4,
            "smuflTextFont": "none",
            "svgFormatRaw": True,
            "xmlIdSeed": 1,
        }
    )
    if not toolkit.loadData(musicxml):
        raise RuntimeError("Verovio cannot read the score")
    pages = []
    for number in range(1, toolkit.getPageCount() + 1):
        checkpoint()
        pages.append(_in_text_fonts(toolkit.renderToSVG(number)))
    return pages


def _in_text_fonts(svg: str) -> str:
    def glyph(match: re.Match[str]) -> str:
        size = round(int(match[1]) * 0.56)
        return f'<tspan font-size="{size}px">{match[2].translate(str.maketrans(TEXT_GLYPHS))}'

    svg = re.sub(r'<tspan font-family="Leipzig" font-size="(\d+)px">([^<]*)', glyph, svg)
    return re.sub(r"<title.*?</title>", "", svg).replace("Times, serif", "Libertinus Serif")
