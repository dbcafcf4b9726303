"""Whole MusicXML documents: a cover on a grand staff, and a lead sheet."""

from dataclasses import dataclass
from xml.etree.ElementTree import Element, tostring

import numpy as np

from pianofi.errors import AudioError
from pianofi.notation import marks
from pianofi.notation.marks import add
from pianofi.notation.rhythm import BEAT, Bar, bars_between
from pianofi.notation.spelling import keys_by_bar
from pianofi.notation.staff import Staff
from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT
from pianofi.score.harmony import NO_CHORD, Key
from pianofi.score.lead_sheet import LeadSheet
from pianofi.score.notes import Notes
from pianofi.score.performance import Performance

PAPERS = {"a4": (210.0, 297.0), "letter": (215.9, 279.4)}  # millimetres
MARGIN, STAFF_HEIGHT, TENTHS = 15, 7, 40  # the first two in millimetres
CLEFS = (("G", 2), ("F", 4))
DOCTYPE = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE score-partwise PUBLIC '
    '"-//Recordare//DTD MusicXML 3.1 Partwise//EN" "http://www.musicxml.org/dtds/partwise.dtd">\n'
)


@dataclass(frozen=True)
class Heading:
    title: str = ""
    artist: str = ""
    paper: str = "a4"


def piano_score(performance: Performance, sheet: LeadSheet, heading: Heading) -> bytes:
    notes = performance.notes
    span = int(notes["onset"][0]), int(notes["offset"].max()) - 1
    return _document([performance.right, performance.left], span, sheet, heading, performance)


def lead_sheet_score(sheet: LeadSheet, heading: Heading) -> bytes:
    steps = [
        *(np.flatnonzero(sheet.chords != NO_CHORD) * STEPS_PER_BEAT),
        *sheet.tune["onset"],
        *(sheet.tune["offset"] - 1),
    ]
    if not steps:
        raise AudioError("neither a tune nor chords can be heard in it, so it has no lead sheet")
    return _document([sheet.tune], (int(min(steps)), int(max(steps))), sheet, heading)


def _document(
    parts: list[Notes], span: tuple[int, int], sheet: LeadSheet, heading: Heading, played: Performance | None = None
) -> bytes:
    bars, notes = bars_between(sheet.grid, *span), nt.merge(*parts)
    starts = np.array([bar.start for bar in bars])
    keys = keys_by_bar(notes, starts, sheet.key)
    above = [marks.tempo(sheet.grid, bars[0].start), *marks.chord_symbols(sheet, starts, keys)]
    below = marks.pedal(played.pedal.clip(bars[0].start, bars[-1].end)) if played else []
    above += marks.dynamics(notes, starts) if played else []
    staves = [Staff(index + 1, part, sheet.chords, (above, below)[index]) for index, part in enumerate(parts)]
    root = _head(heading, "Piano" if played else "Melody")
    part, is_pickup = add(root, "part", id="P1"), bars[0].start > bars[0].origin
    for index, (bar, key) in enumerate(zip(bars, keys, strict=True)):
        measure = add(part, "measure", number=index + 1 - is_pickup)
        if bar.start > bar.origin:
            measure.set("implicit", "yes")
        if len(changed := _attributes(bar, key, (bars[index - 1], keys[index - 1]) if index else None, len(staves))):
            measure.append(changed)
        for staff in staves:
            staff.write(measure, bar, key)
        measure.tail = "\n"
    add(add(part[-1], "barline", location="right"), "bar-style", "light-heavy")
    return (DOCTYPE + tostring(root, "unicode") + "\n").encode()


def _head(heading: Heading, instrument: str) -> Element:
    root = Element("score-partwise", version="3.1")
    if heading.title:
        add(add(root, "work"), "work-title", heading.title)
    identification = add(root, "identification")
    if heading.artist:
        add(identification, "creator", heading.artist, type="composer")
    add(encoding := add(identification, "encoding"), "software", "Pianofi")
    for element in ("accidental", "beam"):
        add(encoding, "supports", element=element, type="yes")
    add(scaling := add(defaults := add(root, "defaults"), "scaling"), "millimeters", STAFF_HEIGHT)
    add(scaling, "tenths", TENTHS)
    width, height, margin = (round(size * TENTHS / STAFF_HEIGHT, 1) for size in (*PAPERS[heading.paper], MARGIN))
    add(layout := add(defaults, "page-layout"), "page-height", height)
    add(layout, "page-width", width)
    margins = add(layout, "page-margins", type="both")
    for side in ("left", "right", "top", "bottom"):
        add(margins, f"{side}-margin", margin)
    add(part := add(add(root, "part-list"), "score-part", id="P1"), "part-name", instrument, print_object="no")
    add(add(part, "score-instrument", id="P1-I1"), "instrument-name", "Piano")
    add(add(part, "midi-instrument", id="P1-I1"), "midi-program", 1)
    return root


def _attributes(bar: Bar, key: Key, before: tuple[Bar, Key] | None, staves: int) -> Element:
    """What differs from the bar before."""
    attributes = Element("attributes")
    if not before:
        add(attributes, "divisions", BEAT * 2 // 3 if bar.grid.compound else BEAT)
    if not before or before[1] != key:
        add(signature := add(attributes, "key"), "fifths", key.sharps)
        add(signature, "mode", "minor" if key.minor else "major")
    if not before or before[0].beats != bar.beats:
        time = add(attributes, "time")
        for tag, number in zip(("beats", "beat-type"), bar.grid.signature(bar.beats), strict=True):
            add(time, tag, number)
    if not before:
        add(attributes, "staves", staves)
        for number, (sign, line) in enumerate(CLEFS[:staves], 1):
            add(clef := add(attributes, "clef", number=number), "sign", sign)
            add(clef, "line", line)
    return attributes
