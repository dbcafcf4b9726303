"""OpenEWLD's lead sheets, which bring jazz harmony and real triple time."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT
from pianofi.score.harmony import NATURALS, NO_CHORD, chord_of
from pianofi.training.piece import Piece, steady_grid

# MusicXML's chord kinds by prefix; the first that matches holds.
KINDS = {
    "major-seventh": "maj7", "major-ninth": "maj7", "minor-seventh": "min7", "minor-ninth": "min7", "minor": "min",
    "dominant": "7", "diminished-seventh": "dim7", "diminished": "dim", "half-diminished": "hdim7",
    "augmented": "aug", "suspended-second": "sus2", "suspended-fourth": "sus4", "": "maj",
}  # fmt: skip
TEMPO_BPM = 125  # the sheets give none


def read_openewld(folder: Path) -> Iterator[Piece]:
    """Sheets with one voice and one metre of three or four quarter notes. Repeats are played once."""
    for path in sorted(folder.rglob("*.mxl")):
        with zipfile.ZipFile(path) as archive:
            name = next(name for name in archive.namelist() if not name.startswith("META-INF"))
            root = ElementTree.fromstring(archive.read(name))
        metres = {(time.findtext("beats", ""), time.findtext("beat-type", "")) for time in root.iter("time")}
        if len(metres) == 1 and root.find(".//backup") is None:
            beats = {("3", "4"): 3, ("4", "4"): 4, ("2", "2"): 4}.get(metres.pop())
            if beats:
                yield _read_sheet(f"openewld/{path.stem}", root, beats)


def _read_sheet(name: str, root: ElementTree.Element, metre: int) -> Piece:
    measures = root.findall("part[1]/measure")
    steps_per_division = STEPS_PER_BEAT / float(root.findtext(".//divisions", "1"))
    chords, basses = np.full(len(measures) * metre, NO_CHORD), np.zeros(len(measures) * metre, int)
    rows: list[list[float]] = []
    for bar, measure in enumerate(measures):
        events = [e for e in measure if e.tag == "harmony" or (e.tag == "note" and e.find("chord") is None)]
        lengths = [float(event.findtext("duration", "0")) * steps_per_division for event in events]
        step = bar * metre * STEPS_PER_BEAT + (max(0, metre * STEPS_PER_BEAT - sum(lengths)) if bar == 0 else 0.0)
        for event, length in zip(events, lengths, strict=True):
            if (chord_root := _pitch(event, "root/root-")) is not None:
                kind = event.findtext("kind", "").strip()
                quality = next(quality for prefix, quality in KINDS.items() if kind.startswith(prefix))
                bass = _pitch(event, "bass/bass-")
                chords[round(step / STEPS_PER_BEAT) :] = chord_of(chord_root, quality)
                basses[round(step / STEPS_PER_BEAT) :] = (chord_root if bass is None else bass) % 12
            elif length and (pitch := _pitch(event, "pitch/")) is not None:
                if rows and event.find("tie[@type='stop']") is not None:
                    rows[-1][1] = step + length
                else:
                    rows.append([step, step + length, pitch + 12 * (int(event.findtext("pitch/octave", "4")) + 1), 90])
            step += length
    grid = steady_grid(np.arange(len(chords)) % metre, TEMPO_BPM)
    return Piece(name, grid, nt.from_rows(rows), nt.make_notes(), chords, basses)


def _pitch(element: ElementTree.Element, prefix: str) -> int | None:
    """Semitones above C of the `step` and `alter` children under the prefix."""
    letter = element.findtext(prefix + "step")
    return NATURALS[letter] + round(float(element.findtext(prefix + "alter", "0"))) if letter else None
