"""What stands around the notes: chord symbols, tempo, dynamics and pedal. Each is an element at a step."""

from typing import TypeAlias
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from pianofi.arrays import Array, best_path, runs
from pianofi.notation.spelling import Name, root_fifths, spell
from pianofi.score.grid import STEPS_PER_BEAT, Grid
from pianofi.score.harmony import NO_CHORD, QUALITIES, Key
from pianofi.score.lead_sheet import LeadSheet
from pianofi.score.notes import Notes

Mark: TypeAlias = tuple[int, Element]

KINDS = {  # MusicXML's name for each quality, and the printed one
    "maj": ("major", ""),
    "min": ("minor", "m"),
    "7": ("dominant", "7"),
    "maj7": ("major-seventh", "maj7"),
    "min7": ("minor-seventh", "m7"),
    "sus2": ("suspended-second", "sus2"),
    "sus4": ("suspended-fourth", "sus4"),
    "dim": ("diminished", "dim"),
    "hdim7": ("half-diminished", "m7b5"),
    "dim7": ("diminished-seventh", "dim7"),
    "aug": ("augmented", "+"),
}
DYNAMICS = {"pp": 42, "p": 54, "mp": 64, "mf": 74, "f": 84, "ff": 96}  # a bar's mean velocity
DYNAMIC_COST = 1.4  # of a new mark, in bars that are one level off


def add(parent: Element, tag: str, content: object = None, /, **attributes: object) -> Element:
    child = SubElement(parent, tag, {name.replace("_", "-"): str(value) for name, value in attributes.items()})
    child.text = None if content is None else str(content)
    return child


def chord_symbols(sheet: LeadSheet, starts: Array, keys: list[Key]) -> list[Mark]:
    """Where the harmony changes, from the first of the bars that begin at `starts`."""
    marks: list[Mark] = []
    first = int(starts[0]) // STEPS_PER_BEAT
    for beat in (
        first + runs(np.where(sheet.chords == NO_CHORD, -1, sheet.chords * 12 + sheet.basses)[first:])[0]
    ).tolist():
        chord, bass, step = int(sheet.chords[beat]), int(sheet.basses[beat]), beat * STEPS_PER_BEAT
        harmony, key = Element("harmony"), keys[starts.searchsorted(step, side="right") - 1]
        if chord == NO_CHORD:
            add(add(harmony, "root"), "root-step", "C", text="")
            add(harmony, "kind", "none", text="N.C.")
        else:
            kind, text = KINDS[list(QUALITIES)[chord // 12]]
            _named(harmony, "root", Name.at(root_fifths(chord, key)))
            add(harmony, "kind", kind, text=text)
            if bass != chord % 12:
                _named(harmony, "bass", spell(bass, chord, key))
        if marks or chord != NO_CHORD:
            marks.append((step, harmony))
    return marks


def _named(harmony: Element, tag: str, name: Name) -> None:
    add(element := add(harmony, tag), f"{tag}-step", name.letter)
    if name.alter:
        add(element, f"{tag}-alter", name.alter)


def tempo(grid: Grid, step: int) -> Mark:
    direction, kind = _direction("above", 1)
    add(metronome := add(kind, "metronome"), "beat-unit", "quarter")
    if grid.compound:
        add(metronome, "beat-unit-dot")
    add(metronome, "per-minute", round(grid.tempo_bpm))
    add(direction, "sound", tempo=round(grid.tempo_bpm) * (1.5 if grid.compound else 1))
    return step, direction


def dynamics(notes: Notes, starts: Array) -> list[Mark]:
    """A mark wherever the level changes and stays changed, under the bar's first note."""
    bars, firsts, inverse = np.unique(
        starts.searchsorted(notes["onset"], side="right"), return_index=True, return_inverse=True
    )
    means = np.bincount(inverse, notes["velocity"], len(bars)) / np.bincount(inverse)
    path = best_path(-np.abs(means[:, None] - list(DYNAMICS.values())) / 10, DYNAMIC_COST)
    marks = []
    for bar in runs(path)[0]:
        direction, kind = _direction("below", 1)
        add(add(kind, "dynamics"), list(DYNAMICS)[path[bar]])
        marks.append((int(notes["onset"][firsts[bar]]), direction))
    return marks


def pedal(spans: Array) -> list[Mark]:
    """A bracket for each press. It ends on the last step before the next, since few programs draw a notch."""
    marks = []
    for down, up in spans.astype(int).tolist():
        for step, action in ((down, "start"), (up - 1, "stop")) if up > down else ():
            direction, kind = _direction("below", 2)
            add(kind, "pedal", type=action, line="yes")
            marks.append((step, direction))
    return marks


def _direction(placement: str, staff: int) -> tuple[Element, Element]:
    direction = Element("direction", placement=placement)
    kind = add(direction, "direction-type")
    add(direction, "staff", staff)
    return direction, kind
