"""Band players who improvise from a piece's chords. Every part is returned in grid steps."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from pianofi.arrays import Array
from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT, STRAIGHT, Grid
from pianofi.score.harmony import CHORD_TONES, NO_CHORD
from pianofi.score.notes import Notes
from pianofi.training.corpora.grooves import Groove
from pianofi.training.piece import Piece

# One bar of sixteenths: `x` strikes, `-` holds, `.` rests. Three-beat bars use the first twelve.
PAD = "x---------------"
CHORD_RHYTHMS = (
    "x---x---x---x---", "x-x-x-x-x-x-x-x-", "x-------x-------", "x-----x-----x---", "x---x-x---x-x-x-",
    "..x...x...x...x.", "....x-......x-..", "....x-..x-..x-..", "x--x--x-x--x--x-", "x-..x-..x-..x-..",
    "x-xxx-xxx-xxx-xx", "x---x--xx-x-x-xx", "x-----x---------", "x.x.x.x.x.x.x.x.",
)  # fmt: skip
BASS_RHYTHMS = (
    PAD, "x-----x-x-------", "x-x-x-x-x-x-x-x-", "x---x---x---x---", "x--.....x--.....", "x--x--x---x-x---",
    "x-----x-----x-x-", "..x-..x-..x-..x-", "x-.xx-..x-x-..x.", "x-------x---x---",
)  # fmt: skip
KICK, RIM, SNARE, CLAP, HAT, OPEN_HAT, CRASH, RIDE, TAMBOURINE = 36, 37, 38, 39, 42, 46, 49, 51, 54
KICK_RHYTHMS = (
    "x...x...x...x...", "x.......x.......", "x.....x.x.......", "x.......x.x.....", "x..x..x...x.....",
    "x......x..x.....", "x.x.....x.x...x.", "x.....x...x..x..",
)  # fmt: skip
HAT_RHYTHMS = ("x.x.x.x.x.x.x.x.", "x.x.x.x.x.x.x.x.", "xxxxxxxxxxxxxxxx", "..x...x...x...x.", "x...x.x.x...x.x.")


def _strikes(rhythm: str, grid: Grid, changes: Array | None = None) -> list[tuple[int, int]]:
    """(start, end) steps of a rhythm repeated over the grid. Held notes are struck again where the chord changes."""
    if grid.swing != STRAIGHT:  # sixteenths do not survive a shuffle
        rhythm = "".join("-" if mark == "x" and step % 2 else mark for step, mark in enumerate(rhythm))
    marks = np.array(list(rhythm))[grid.step_positions % len(rhythm)]
    if changes is not None:
        marks[changes[marks[changes] == "-"]] = "x"
    stops = np.append(np.flatnonzero(marks != "-"), len(marks))
    return [(int(stop), int(stops[i + 1])) for i, stop in enumerate(stops[:-1]) if marks[stop] == "x"]


def _chord_strikes(rhythm: str, piece: Piece) -> list[tuple[int, int]]:
    changes = np.flatnonzero(np.diff(piece.chords * 12 + piece.basses, prepend=-1)) * STEPS_PER_BEAT
    strikes = _strikes(rhythm, piece.grid, changes)
    return [(start, end) for start, end in strikes if piece.chords[start // STEPS_PER_BEAT] != NO_CHORD]


def _voicing(chord: int, lowest: int, count: int) -> list[int]:
    return [pitch for pitch in range(lowest, lowest + 36) if CHORD_TONES[chord, pitch % 12]][:count]


def strum(piece: Piece, rng: Generator, *, held: bool = False, power: bool = False) -> Notes:
    """Chords in a rhythm, as a pad if `held`, or as roots and fifths if `power`."""
    lowest, count = int(rng.integers(45, 64)), int(rng.integers(3, 6))
    spread = rng.choice([0, 0.03, 0.07])
    rows = []
    for start, end in _chord_strikes(PAD if held else rng.choice(CHORD_RHYTHMS), piece):
        chord = piece.chords[start // STEPS_PER_BEAT]
        root = 40 + (chord - 40) % 12
        pitches = [root, root + 7, root + 12] if power else _voicing(chord, lowest, count)
        accent = 90 if start % STEPS_PER_BEAT == 0 else 76
        rows += [(start + spread * string, end - 0.1, pitch, accent) for string, pitch in enumerate(pitches)]
    return nt.from_rows(rows)


def arpeggio(piece: Piece, rng: Generator) -> Notes:
    lowest, ring = int(rng.integers(45, 68)), rng.choice([0.9, 2, 3])
    order = rng.integers(0, 5, 8) if rng.random() < 0.5 else np.array([0, 1, 2, 3, 4, 3, 2, 1])
    rhythm = "x" * 16 if rng.random() < 0.3 and piece.grid.tempo_bpm < 110 else "x-" * 8
    if piece.grid.swing != STRAIGHT:
        piece = replace(piece, grid=replace(piece.grid, swing=STRAIGHT))
        rhythm = "xxx-" * 4  # on a swung grid these are triplets
    rows = []
    for index, (start, end) in enumerate(_chord_strikes(rhythm, piece)):
        pitch = _voicing(piece.chords[start // STEPS_PER_BEAT], lowest, 5)[order[index % len(order)]]
        rows.append((start, start + (end - start) * ring, pitch, 80))
    return nt.unique(nt.from_rows(rows))


def bass_line(piece: Piece, rng: Generator) -> Notes:
    """The chord's bass on each change and bar line, and sometimes other chord tones between."""
    lowest, wander = int(rng.integers(26, 34)), rng.choice([0, 0, 0.3, 0.7])
    rows, previous = [], -1
    for start, end in _chord_strikes(rng.choice(BASS_RHYTHMS), piece):
        beat = start // STEPS_PER_BEAT
        pitch = lowest + (piece.basses[beat] - lowest) % 12
        if piece.chords[beat] == previous and piece.grid.positions[beat] and rng.random() < wander:
            pitch = rng.choice(_voicing(piece.chords[beat], pitch + 1, 3))
        previous = piece.chords[beat]
        rows.append((start, end - 0.15, pitch, 95))
    return nt.from_rows(rows)


def drum_machine(grid: Grid, rng: Generator) -> Notes:
    waltz = grid.metre == 3
    pattern = {
        KICK: "x..............." if waltz else rng.choice(KICK_RHYTHMS),
        rng.choice([SNARE, SNARE, 40, CLAP, RIM]): (
            rng.choice(["....x...x.......", "........x......."]) if waltz else "....x.......x..."
        ),
        rng.choice([HAT, HAT, OPEN_HAT, RIDE, TAMBOURINE]): rng.choice(HAT_RHYTHMS),
    }
    rows = [
        (start, start + 1, drum, (105 if drum <= 40 else 75) - 12 * (start % STEPS_PER_BEAT > 0))
        for drum, rhythm in pattern.items()
        for start, _ in _strikes(rhythm, grid)
    ]
    rows += [(bar, bar + 1, CRASH, 90) for bar in grid.bar_edges[1:-1][rng.integers(4) :: 4] * STEPS_PER_BEAT]
    return nt.from_rows(rows)


def drummer(grid: Grid, grooves: list[Groove], rng: Generator) -> Notes:
    """Bars of a played groove of the same feel and a similar tempo. Its swing is in its timing already."""
    misfit = [abs(np.log(g.tempo_bpm / grid.tempo_bpm)) + (g.swung != (grid.swing != STRAIGHT)) for g in grooves]
    groove = grooves[rng.choice(np.argsort(misfit)[:30])]
    first = rng.integers(groove.bars)
    bars = []
    for index, (start, end) in enumerate(zip(grid.bar_edges[:-1], grid.bar_edges[1:], strict=True)):
        source = ((first + index) % groove.bars * 4 + grid.positions[start]) * STEPS_PER_BEAT - 0.4
        bar = nt.excerpt(groove.hits, source, source + (end - start) * STEPS_PER_BEAT)
        bar["onset"] += start * STEPS_PER_BEAT - 0.4
        bar["offset"] = bar["onset"] + 1
        bars.append(bar)
    return nt.merge(*bars)
