"""The demo song: our band playing Beethoven's "Ode to Joy", which is in the public domain."""

from dataclasses import dataclass

import numpy as np

from pianofi.arrays import Array
from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT, STRAIGHT, Grid
from pianofi.score.harmony import chord_of, pitch_class
from pianofi.training.band import players
from pianofi.training.band.parts import Part
from pianofi.training.band.render import Renderer
from pianofi.training.piece import Piece

LEAD_IN, TAIL = 0.3, 1.0  # seconds


@dataclass(frozen=True)
class Tune:
    melody: str  # notes such as `F#4:2`, with their length in beats if it is not 1
    chords: str  # chords such as `Em:2`, likewise
    metre: int
    pickup: int = 0  # beats

    def piece(self, tempo_bpm: float, swing: float = STRAIGHT) -> Piece:
        names, lengths = _parsed(self.melody)
        ends = np.cumsum(lengths) * STEPS_PER_BEAT
        pitches = [pitch_class(name[:-1]) + 12 * (int(name[-1]) + 1) for name in names]
        melody = nt.make_notes(ends - lengths * STEPS_PER_BEAT, ends - 0.4, pitches, 95)
        names, lengths = _parsed(self.chords)
        chords = [chord_of(pitch_class(name.removesuffix("m")), "min" if name[-1] == "m" else "maj") for name in names]
        per_beat = np.repeat(chords, lengths.astype(int))
        beats = np.arange(len(per_beat) + 1)
        grid = Grid(LEAD_IN + beats * 60 / tempo_bpm, (beats[:-1] - self.pickup) % self.metre, swing)
        return Piece("demo", grid, melody, nt.make_notes(), per_beat, per_beat % 12)


_OPENING = "F#4 F#4 G4 A4 A4 G4 F#4 E4 D4 D4 E4 F#4"
_CLOSE = f"{_OPENING} E4:1.5 D4:0.5 D4:2"
ODE_TO_JOY = Tune(
    f"{_OPENING} F#4:1.5 E4:0.5 E4:2 {_CLOSE} "
    f"E4 E4 F#4 D4 E4 F#4:0.5 G4:0.5 F#4 D4 E4 F#4:0.5 G4:0.5 F#4 E4 D4 E4 A3:2 {_CLOSE}",
    "D:4 A:4 D:4 D:2 A:2 D:4 A:4 D:4 A:2 D:2 A:2 D:2 A:2 D:2 A:2 F#:2 Bm E A:2 D:4 A:4 D:4 A:2 D:2",
    metre=4,
)


def play(piece: Piece, renderer: Renderer, lead: int = 65, seed: int = 0) -> Array:
    """A piece as a lead instrument (General MIDI's alto sax), guitar, bass and drums, in samples at SAMPLE_RATE."""
    rng = np.random.default_rng(seed)
    parts = [
        Part("lead", lead, piece.melody, 0),
        Part("chords", 25, players.strum(piece, rng), -5),
        Part("bass", 33, players.bass_line(piece, rng), -3),
        Part("drums", 0, players.drum_machine(piece.grid, rng), -5),
    ]
    timed = [Part(part.role, part.program, nt.retime(part.notes, piece.grid.seconds), part.level_db) for part in parts]
    samples = renderer.mix(timed, piece.grid.edges[-1] + TAIL, rng)
    return np.asarray(0.8 * samples / np.abs(samples).max())


def _parsed(text: str) -> tuple[list[str], Array]:
    items = [item.partition(":") for item in text.split()]
    return [name for name, _, _ in items], np.array([float(length or 1) for _, _, length in items])
