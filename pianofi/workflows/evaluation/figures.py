"""All the figures of one cover of one song."""

from typing import TypeAlias

from pianofi.arrays import Array
from pianofi.metrics import annotated, pianism, rolls
from pianofi.metrics.chroma import CHROMA_RATE, piano_chroma
from pianofi.metrics.qmax import free_qmax
from pianofi.score import notes as nt
from pianofi.score.midi import MidiCover
from pianofi.score.notes import Notes
from pianofi.score.performance import sustained
from pianofi.workflows.evaluation.trials import Trial

Figures: TypeAlias = dict[str, float]

# Against a reference MIDI file. Without one they are against the listener's transcription, and named `heard_...`.
AGAINST_NOTES = ("loss", "frame_f1", "structure", "note_f1")
LABELS = {
    "loss": "Loss",
    "frame_f1": "Frame F1",
    "structure": "Structure",
    "note_f1": "Note F1",
    "heard_loss": "Loss*",
    "heard_frame_f1": "Frame F1*",
    "heard_structure": "Structure*",
    "heard_note_f1": "Note F1*",
    "qmax": "Qmax",
    "melody": "Melody",
    "melody_notes": "Melody notes",
    "beat_f": "Beat F",
    "downbeat_f": "Downbeat F",
    "playable": "Playable",
    "notes_per_s": "Notes/s",
    "notes_per_strike": "Notes per strike",
    "pitch_sd": "Pitch sd",
    "velocity_sd": "Velocity sd",
}


def midi_figures(cover: MidiCover, trial: Trial) -> Figures:
    song, notes = trial.song, nt.merge(*cover.tracks)
    figures = _against_notes(notes, trial)
    line = nt.make_notes()
    if len(notes):
        ringing = sustained(notes, cover.pedal)
        figures |= chroma_figures(piano_chroma(ringing, int(ringing["offset"].max() * CHROMA_RATE) + 4), trial)
        figures |= {"playable": pianism.playable_share(cover.tracks)} | pianism.texture(notes)
        line = nt.monophonic(sustained(pianism.top_line(cover.tracks), cover.pedal))
    else:
        figures["qmax"] = 0.0
    if song.melody is not None:
        figures["melody"] = annotated.melody_accuracy(line, song.melody)
        figures["melody_notes"] = annotated.melody_note_f1(line, song.melody)
    if song.beats is not None:
        figures["beat_f"] = annotated.beat_f(cover.beats, song.beats[:, 0])
        if song.beats.shape[1] > 1:
            figures["downbeat_f"] = annotated.beat_f(cover.downbeats, song.beats[song.beats[:, 1] == 1, 0])
    return figures


def chroma_figures(chroma: Array, trial: Trial) -> Figures:
    """All that can be said of a cover that is given as audio."""
    return {"qmax": free_qmax(trial.chroma, chroma)}


def _against_notes(notes: Notes, trial: Trial) -> Figures:
    reference, prefix = (trial.transcription, "heard_") if trial.song.reference is None else (trial.song.reference, "")
    roll, wanted = rolls.roll_of(notes, trial.seconds), rolls.roll_of(reference, trial.seconds)
    values = (
        rolls.bce_loss(roll, wanted),
        rolls.frame_f1(roll, wanted),
        rolls.structural_similarity(roll, wanted),
        annotated.note_f1(notes, reference),
    )
    return {prefix + name: value for name, value in zip(AGAINST_NOTES, values, strict=True)}
