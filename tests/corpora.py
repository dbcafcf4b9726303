"""Miniature corpora in the layouts of the public ones, all playing "Ode to Joy"."""

import itertools
import zipfile

import numpy as np
import symusic
from conftest import write_wav

from pianofi.audio import SAMPLE_RATE
from pianofi.score import notes as nt
from pianofi.score.harmony import CHORD_TONES
from pianofi.training.band import players
from pianofi.training.band.demo import ODE_TO_JOY
from pianofi.training.band.singer import sing
from pianofi.training.split import split_of

PIECE = ODE_TO_JOY.piece(120)
LEFT = nt.transpose(players.arpeggio(PIECE, np.random.default_rng(2)), -24)
SUNG = nt.retime(nt.excerpt(PIECE.melody, 0, 64), PIECE.grid.seconds)


def names_in_each_split(corpus):
    numbers = (f"{number:03}" for number in itertools.count(1))
    return [
        next(name for name in numbers if split_of(f"{corpus}/{name}") == split) for split in ("train", "validation")
    ]


def write_midi(path, tracks, delay=0, markers=()):
    """Tracks as (name, program or None for drums, notes in steps), at 120 bpm."""
    score = symusic.Score(480)
    score.tempos.append(symusic.Tempo(0, 120))
    score.time_signatures.append(symusic.TimeSignature(0, 4, 4))
    for tick, text in markers:
        score.markers.append(symusic.TextMeta(tick, text))
    for name, program, notes in tracks:
        track = symusic.Track(name, program or 0, program is None)
        for onset, offset, pitch, velocity in notes.tolist():
            track.notes.append(symusic.Note(int(onset * 120) + delay, int((offset - onset) * 120), pitch, velocity))
        score.tracks.append(track)
    write(path, score.dumps_midi())


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def build(root):
    chords = nt.from_rows(
        [
            (4 * beat, 4 * beat + 4, 48 + chord % 12 + (tone - chord) % 12, 90)
            for beat, chord in enumerate(PIECE.chords)
            for tone in np.flatnonzero(CHORD_TONES[chord])
        ]
    )
    for name in names_in_each_split("pop909"):
        write_midi(root / f"pop909/POP909/{name}/{name}.mid", [("MELODY", 0, PIECE.melody), ("PIANO", 0, LEFT)], 530)
        write_midi(root / f"cl/{name}.mid", [("piano", 0, nt.merge(PIECE.melody, LEFT)), ("chords", 0, chords)])
    markers = [(0, "global_bpm_120"), (0, "N_N_N"), (1920, "A_m7_C")]
    write_midi(root / "pop1k7/src/1.mid", [("piano", 0, nt.merge(nt.transpose(PIECE.melody, 12), LEFT))], 0, markers)
    drums = players.drum_machine(PIECE.grid, np.random.default_rng(0))
    write_midi(root / "groove/rock.mid", [("", None, drums)])
    write(root / "groove/info.csv", "bpm,beat_type,time_signature,midi_filename\n120,beat,4-4,rock.mid\n")
    write_midi(root / "rwc/MIDI/RWC-P/RWC_P001.mid", [("Melo", 73, PIECE.melody), ("B", 33, LEFT), ("D", None, drums)])
    write(root / "rwc/beats/RWC-P/RWC_P001.csv", "t;beat\n" + "".join(f"{b / 2};{b % 4 + 1}\n" for b in range(65)))
    write(root / "rwc/chords/RWC-P/RWC_P001.csv", "t_start;t_end;chord\n0;2;N\n2;32;Bb:min7\n")
    _build_sheet(root / "openewld/Waltz.mxl")
    voice = sing(SUNG, 9 * SAMPLE_RATE, SAMPLE_RATE, np.random.default_rng(0)) / 8
    write_wav(root / "ssvd/1.wav", voice)
    write(root / "ssvd/test/1.txt", "".join(f"{on} {off} {pitch + 0.1}\n" for on, off, pitch, _ in SUNG.tolist()))


def _build_sheet(path):
    def note(step, length, extra=""):
        return f"<note><pitch><step>{step}</step><octave>4</octave></pitch><duration>{length}</duration>{extra}</note>"

    opening = "<attributes><divisions>2</divisions><time><beats>3</beats><beat-type>4</beat-type></time></attributes>"
    chord = "<harmony><root><root-step>B</root-step><root-alter>-1</root-alter></root><kind>dominant</kind></harmony>"
    bars = [opening + note("C", 2), chord + note("D", 6), note("D", 2, '<tie type="stop"/>') + note("F", 4)] + [
        note("G", 6)
    ] * 8
    path.parent.mkdir(parents=True)
    with zipfile.ZipFile(path, "w") as archive:
        measures = "".join(f"<measure>{bar}</measure>" for bar in bars)
        archive.writestr("a.xml", f"<score-partwise><part>{measures}</part></score-partwise>")
