"""A lead sheet from MusicXML, plain or compressed, as notation programs save it."""

import io
import re
import zipfile
import zlib
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from pianofi.errors import UsageError
from pianofi.notation.marks import KINDS
from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT, STRAIGHT, TRIPLET, Grid
from pianofi.score.harmony import NATURALS, NO_CHORD, Key, chord_of
from pianofi.score.lead_sheet import LeadSheet

MAX_BYTES, MAX_BARS, MAX_BEATS, MAX_NOTES = 16 << 20, 6000, 4, 100_000
QUALITY_OF_KIND = {kind: quality for quality, (kind, _) in KINDS.items()} | {"augmented-seventh": "aug"}
QUALITY_OF_KIND |= dict.fromkeys(("minor-sixth", "major-minor"), "min")
for _family, _quality in (("dominant", "7"), ("major", "maj7"), ("minor", "min7")):
    QUALITY_OF_KIND |= {f"{_family}-{extension}": _quality for extension in ("ninth", "11th", "13th")}


@dataclass
class _Bar:
    """Times are beats from its start."""

    full: int  # beats in its time signature
    length: Fraction = Fraction(0)
    notes: list[tuple[Fraction, Fraction, int, bool]] = field(default_factory=list)  # onset, offset, pitch, tied on
    chords: list[tuple[Fraction, int, int]] = field(default_factory=list)  # onset, chord, bass


def read_lead_sheet(source: Path | bytes) -> LeadSheet:
    """The top notes of the first staff and the chord symbols, with repeats written out, on a steady grid."""
    name = "the lead sheet" if isinstance(source, bytes) else str(source)
    try:
        root = _root(source if isinstance(source, bytes) else source.read_bytes())
        return _sheet(root)
    except OSError as error:
        raise UsageError(f"{name}: cannot be read ({error.strerror})") from error
    except UsageError as error:
        raise UsageError(f"{name}: {error}") from error
    except (
        SyntaxError,
        ValueError,
        LookupError,
        ArithmeticError,
        zipfile.BadZipFile,
        zlib.error,
        RuntimeError,
    ) as error:
        raise UsageError(f"{name}: not MusicXML, or damaged") from error


def _root(content: bytes) -> Element:
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            container = ElementTree.fromstring(archive.open("META-INF/container.xml").read(MAX_BYTES))
            paths = [each.attrib["full-path"] for each in container.iterfind(".//{*}rootfile")]
            score = next((path for path in paths if path.endswith(".mscx")), paths[0])
            content = archive.open(score).read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise UsageError(f"larger than the limit of {MAX_BYTES >> 20} MiB")
    if (root := ElementTree.fromstring(content)).tag == "museScore":
        raise UsageError("this is MuseScore's own format; export it as MusicXML")
    if root.tag != "score-partwise":
        raise ValueError(root.tag)
    return root


def _sheet(root: Element) -> LeadSheet:
    measures = root.findall("part[1]/measure")
    if any(key in ("dacapo", "dalsegno", "tocoda") for sound in root.iter("sound") for key in sound.attrib):
        raise UsageError("D.C., D.S. and codas cannot be followed; write those bars out")
    unit = Fraction(_signature(measures[0].find(".//time"))[1])
    written, count = _bars(measures, unit), 0
    positions: list[int] = []
    rows: list[list[Any]] = []
    symbols: list[tuple[int, int, int]] = []
    ending: dict[tuple[Fraction | int, int], list[Any]] = {}
    for place, index in enumerate(_playing_order(measures)):
        bar = written[index]
        beats = -int(-bar.length // 1) or bar.full
        if beats > MAX_BEATS:
            raise UsageError(f"bar {measures[index].get('number')} has more than {MAX_BEATS} beats")
        if (count := count + len(bar.notes) + len(bar.chords)) > MAX_NOTES:
            raise UsageError(f"more than the limit of {MAX_NOTES} notes and chords")
        start = len(positions) + (beats - bar.length if place == 0 and bar.length else 0)
        positions += range(max(bar.full - beats, 0), max(bar.full, beats)) if place == 0 else range(beats)
        symbols += [(round(start + onset + Fraction(1, 100)), chord, bass) for onset, chord, bass in sorted(bar.chords)]
        for onset, offset, pitch, is_tied in bar.notes:
            if not (is_tied and (row := ending.get((start + onset, pitch)))):
                rows.append(row := [start + onset, 0, pitch, 80])
            row[1], ending[start + offset, pitch] = start + offset, row
    if not rows and not symbols:
        raise UsageError("holds neither notes nor chord symbols")
    chords, basses = np.full(len(positions), NO_CHORD), np.zeros(len(positions), int)
    for beat, chord, bass in symbols:
        chords[beat:], basses[beat:] = chord, bass
    notes = nt.from_rows(np.array(rows, float))
    thirds, halves = (
        np.isclose((notes["onset"] % 1)[:, None], places).sum() for places in ((1 / 3, 2 / 3), (0.25, 0.5, 0.75))
    )
    tempo = next((float(sound.attrib["tempo"]) for sound in root.iterfind(".//sound[@tempo]")), 0)
    seconds = 60 * float(unit) / (tempo if 10 <= tempo <= 1000 else 120)
    swing = TRIPLET if unit != 1 or thirds > halves else STRAIGHT
    grid = Grid(np.arange(len(positions) + 1) * seconds, np.array(positions), swing, unit != 1)
    tune = nt.monophonic(nt.snap(nt.retime(notes, lambda beats: grid.steps(beats * seconds))))
    key = Key.signed(int(root.findtext(".//key/fifths", "0")), root.findtext(".//key/mode") == "minor")
    return LeadSheet(grid, key, nt.excerpt(nt.on_keyboard(tune), 0, len(positions) * STEPS_PER_BEAT), chords, basses)


def _signature(time: Element | None) -> tuple[Fraction, Fraction]:
    """The bar and its beat, in crotchets."""
    count, value = (4, 4) if time is None else (int(time.findtext("beats", "4")), int(time.findtext("beat-type", "4")))
    return Fraction(4 * count, value), Fraction(3, 2) if value == 8 and count % 3 == 0 else Fraction(1)


def _bars(measures: list[Element], unit: Fraction) -> list[_Bar]:
    bars, divisions, full = [], Fraction(1), 4
    for measure in measures:
        divisions = _number(measure, "attributes/divisions") * unit or divisions
        if (time := measure.find("attributes/time")) is not None:
            full = -int(-_signature(time)[0] // unit)
        if not 0 < full <= MAX_BEATS:
            raise UsageError(f"bar {measure.get('number')} has more than {MAX_BEATS} beats")
        bars.append(bar := _Bar(full))
        now = onset = Fraction(0)
        for element in measure:
            length = _number(element, "duration") / divisions
            if element.tag == "harmony":
                bar.chords.append((max(now + _number(element, "offset") / divisions, Fraction(0)), *_chord(element)))
            elif element.find("chord") is None:
                onset, now = now, max(now + (-length if element.tag == "backup" else length), Fraction(0))
                bar.length = max(bar.length, now)
            if (pitch := element.find("pitch")) is not None and length > 0 and element.findtext("staff", "1") == "1":
                key = 12 * (int(_number(pitch, "octave")) + 1) + _pitch_class(pitch, "")
                bar.notes.append((onset, onset + length, key, element.find("tie[@type='stop']") is not None))
    return bars


def _number(element: Element, path: str) -> Fraction:
    return Fraction(float(element.findtext(path) or 0)).limit_denominator(1000)


def _pitch_class(element: Element, prefix: str) -> int:
    return NATURALS[element.findtext(f"{prefix}step", "").strip()] + round(_number(element, f"{prefix}alter"))


def _chord(harmony: Element) -> tuple[int, int]:
    """The chord and its bass. Of what Pianofi's chords lack, sixths and extensions are left out."""
    kind, root, bass = harmony.findtext("kind", "").strip(), harmony.find("root"), harmony.find("bass")
    if root is None or kind == "none":
        return NO_CHORD, 0
    degrees = {
        (int(_number(each, "degree-value")), int(_number(each, "degree-alter")), each.findtext("degree-type"))
        for each in harmony.iter("degree")
    }
    quality = "hdim7" if kind == "minor-seventh" and (5, -1, "alter") in degrees else QUALITY_OF_KIND.get(kind, "maj")
    chord = chord_of(_pitch_class(root, "root-"), "sus4" if {(4, 0, "add"), (3, 0, "subtract")} <= degrees else quality)
    return chord, (chord if bass is None else _pitch_class(bass, "bass-")) % 12


def _playing_order(measures: list[Element]) -> list[int]:
    order: list[int] = []
    index, start, lap = 0, 0, 1
    laps: set[int] = set()  # those in which the open volta is played
    while index < len(measures):
        measure = measures[index]
        if index != start and measure.find("barline/repeat[@direction='forward']") is not None:
            start, lap = index, 1
        if (volta := measure.find("barline/ending[@type='start']")) is not None:
            laps = set(map(int, re.findall(r"\d+", volta.get("number", ""))))
        order += [index] * (is_played := not laps or lap in laps)
        if len(order) > MAX_BARS:
            raise UsageError(f"longer than the limit of {MAX_BARS} bars")
        back = measure.find("barline/repeat[@direction='backward']")
        closes = any(each.get("type") != "start" for each in measure.iterfind("barline/ending"))
        if is_played and back is not None and (laps or lap < int(back.get("times", "2"))):
            index, lap = start, lap + 1
        else:
            index += 1
            start, lap = (index, 1) if is_played and (closes or back is not None) else (start, lap)
        laps = set() if closes or back is not None else laps
    return order
