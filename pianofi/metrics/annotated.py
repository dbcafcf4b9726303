"""A cover against a song's annotations. Times are seconds."""

import mir_eval
import numpy as np

from pianofi.arrays import Array
from pianofi.score import notes as nt
from pianofi.score.notes import Notes

NOTE_TOLERANCE, SUNG_TOLERANCE = 0.05, 0.1
CONTOUR_RATE = 100


def note_f1(notes: Notes, reference: Notes, tolerance: float = NOTE_TOLERANCE) -> float:
    """Notes match by pitch and onset."""
    hits = sum(
        len(
            mir_eval.util.match_events(
                *(each["onset"][each["pitch"] == pitch] for each in (reference, notes)), tolerance
            )
        )
        for pitch in np.intersect1d(notes["pitch"], reference["pitch"])
    )
    return 2 * hits / max(len(notes) + len(reference), 1)


def melody_accuracy(line: Notes, sung: Notes) -> float:
    """The share of sung time in which the line has the sung pitch, in any octave."""
    length = int(sung["offset"].max() * CONTOUR_RATE) + 1
    played, wanted = (nt.contour(nt.retime(each, lambda time: time * CONTOUR_RATE), length) for each in (line, sung))
    return float(np.mean(((played > 0) & ((played - wanted) % 12 == 0))[wanted > 0]))


def melody_note_f1(line: Notes, sung: Notes) -> float:
    """By pitch class, and only where someone sings."""
    latest = np.searchsorted(sung["onset"], line["onset"] + SUNG_TOLERANCE, side="right") - 1
    line = line[(latest >= 0) & (line["onset"] <= sung["offset"][latest])]
    ours, theirs = (nt.make_notes(each["onset"], each["offset"], each["pitch"] % 12) for each in (line, sung))
    return note_f1(ours, theirs, SUNG_TOLERANCE)


def beat_f(beats: Array, reference: Array) -> float:
    """Within 70 ms, leaving out the first five seconds, as is usual."""
    found, wanted = mir_eval.beat.trim_beats(beats), mir_eval.beat.trim_beats(reference)
    return float(mir_eval.beat.f_measure(wanted, found)) if len(found) and len(wanted) else 0.0
