"""One staff's notes as MusicXML, a bar at a time: voices, ties, rests, beams, triplets and accidentals."""

import itertools
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree.ElementTree import Element

from pianofi.arrays import Array
from pianofi.notation.marks import Mark, add
from pianofi.notation.rhythm import Bar, Value, beams
from pianofi.notation.spelling import Name, signature_alter, spell
from pianofi.score.grid import STEPS_PER_BEAT
from pianofi.score.harmony import Key
from pianofi.score.notes import Notes

ACCIDENTALS = {-1: "flat", 0: "natural", 1: "sharp"}


@dataclass
class Chord:
    start: int
    end: int
    pitches: list[int]
    names: list[Name] | None = None  # fixed at its first bar, so that a tie joins one spelling


class Entry(NamedTuple):
    value: Value
    chord: Chord | None  # None for a rest


def voices_of(notes: Notes) -> tuple[deque[Chord], deque[Chord]]:
    """Notes that start and end together are a chord. The upper voice takes each chord for which it is free."""
    upper: deque[Chord] = deque()
    lower: deque[Chord] = deque()
    rows = sorted(notes.tolist(), key=lambda row: (row[0], -row[2]))
    for (start, end), group in itertools.groupby(rows, key=lambda row: (int(row[0]), int(row[1]))):
        voice = lower if upper and upper[-1].end > start else upper
        assert not voice or voice[-1].end <= start, "a hand holds one chord beside the tune"
        voice.append(Chord(start, end, [row[2] for row in group][::-1]))
    return upper, lower


class Staff:
    def __init__(self, number: int, notes: Notes, chords: Array, marks: list[Mark]) -> None:
        self._number, self._chords = number, chords
        self._voices = voices_of(notes)
        self._marks = deque(sorted(marks, key=lambda mark: mark[0]))

    def write(self, measure: Element, bar: Bar, key: Key) -> None:
        """Append the next bar, going back to its start for every voice but the score's first."""
        upper, lower = (_entries(voice, bar) for voice in self._voices)
        voices = [upper, lower] if any(entry.chord for entry in lower) else [upper]
        accidentals = self._accidentals([*upper, *lower], key)
        for index, entries in enumerate(voices):
            if index or self._number > 1:
                add(add(measure, "backup"), "duration", bar.divisions(bar.start, bar.end))
            voice, stem = 4 * self._number - 3 + index, ("up", "down")[index] if len(voices) > 1 else None
            if bar.start == bar.origin and not any(entry.chord for entry in entries):
                self._write_marks(measure, bar, bar.start, bar.end)
                add(note := add(measure, "note"), "rest", measure="yes")
                for tag, content in (
                    ("duration", bar.divisions(bar.start, bar.end)),
                    ("voice", voice),
                    ("staff", self._number),
                ):
                    add(note, tag, content)
                continue
            beamed = beams(bar, [entry.value if entry.chord else None for entry in entries])
            used = {entry.value.start // STEPS_PER_BEAT for entry in entries if entry.chord}
            used |= {(entry.value.end - 1) // STEPS_PER_BEAT for entry in entries if entry.chord}
            for entry, states in zip(entries, beamed, strict=True):
                self._write_marks(measure, bar, entry.value.start, entry.value.end)
                for note in self._notes(entry, voice, stem, states, accidentals):
                    if index and entry.value.start // STEPS_PER_BEAT not in used:
                        note.set("print-object", "no")
                    measure.append(note)

    def _write_marks(self, measure: Element, bar: Bar, start: int, end: int) -> None:
        while self._marks and self._marks[0][0] < end:
            step, element = self._marks.popleft()
            if step > start:
                offset = Element("offset")
                offset.text = str(bar.divisions(start, step))
                element.insert(1 if element.tag == "direction" else len(element), offset)
            measure.append(element)

    def _accidentals(self, entries: list[Entry], key: Key) -> set[tuple[int, int]]:
        """Spell the bar's new chords, and return the steps and pitches that need an accidental."""
        altered: dict[tuple[str, int], int] = {}
        shown = set()
        for value, chord in sorted(entries, key=lambda entry: entry.value.start):
            if chord and chord.start == value.start:
                harmony = int(self._chords[chord.start // STEPS_PER_BEAT])
                chord.names = [spell(pitch, harmony, key) for pitch in chord.pitches]
                for pitch, name in zip(chord.pitches, chord.names, strict=True):
                    line = name.letter, name.octave(pitch)
                    if altered.get(line, signature_alter(name.letter, key)) != name.alter:
                        shown.add((chord.start, pitch))
                    altered[line] = name.alter
        return shown

    def _notes(
        self, entry: Entry, voice: int, stem: str | None, beamed: list[str], shown: set[tuple[int, int]]
    ) -> list[Element]:
        value, chord = entry
        ties = ["stop"] * (chord.start < value.start) + ["start"] * (chord.end > value.end) if chord else []
        brackets = ["start"] * (value.start % STEPS_PER_BEAT == 0) + ["stop"] * (value.end % STEPS_PER_BEAT == 0)
        notes = []
        for index, pitch in enumerate(chord.pitches if chord else [0]):
            notes.append(note := Element("note"))
            if index:
                add(note, "chord")
            if name := chord and chord.names and chord.names[index]:
                add(written := add(note, "pitch"), "step", name.letter)
                if name.alter:
                    add(written, "alter", name.alter)
                add(written, "octave", name.octave(pitch))
            else:
                add(note, "rest")
            add(note, "duration", value.divisions)
            for tie in ties:
                add(note, "tie", type=tie)
            add(note, "voice", voice)
            add(note, "type", value.name)
            if value.dotted:
                add(note, "dot")
            if name and (value.start, pitch) in shown:
                add(note, "accidental", ACCIDENTALS[name.alter])
            if value.triplet:
                add(modification := add(note, "time-modification"), "actual-notes", 3)
                add(modification, "normal-notes", 2)
                add(modification, "normal-type", "eighth")
            if stem and chord:
                add(note, "stem", stem)
            add(note, "staff", self._number)
            for level, state in enumerate([] if index else beamed, 1):
                add(note, "beam", state, number=level)
            marks = [("tied", tie) for tie in ties] + [
                ("tuplet", end) for end in brackets if value.triplet and not index
            ]
            if marks:
                notations = add(note, "notations")
                for tag, kind in marks:
                    add(notations, tag, type=kind)
        return notes


def _entries(voice: deque[Chord], bar: Bar) -> list[Entry]:
    """What fills the bar. Chords that end in it leave the voice."""
    entries, step = [], bar.start
    while voice and voice[0].start < bar.end and step < bar.end:
        chord = voice[0]
        entries += [Entry(value, None) for value in bar.values(step, chord.start, is_rest=True)]
        step = min(chord.end, bar.end)
        entries += [Entry(value, chord) for value in bar.values(max(chord.start, bar.start), step)]
        if chord.end <= bar.end:
            voice.popleft()
    return entries + [Entry(value, None) for value in bar.values(step, bar.end, is_rest=True)]
