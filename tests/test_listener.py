"""Planted answers, heard with the shipped weights."""

from dataclasses import replace

import mir_eval
import numpy as np
import pytest
import torch
from conftest import ffmpeg, note_f1

from pianofi.audio import SAMPLE_RATE
from pianofi.listener.beats import Pulse, track_grid
from pianofi.listener.consensus import with_repeats
from pianofi.listener.network import FRAME_RATE, WIDTH, Block
from pianofi.score import notes as nt
from pianofi.score.grid import STRAIGHT, TRIPLET, Grid
from pianofi.training.band.demo import ODE_TO_JOY, Tune, play
from pianofi.training.band.parts import SINGER

_VERSE = "D4 G4:2 B4:0.5 G4:0.5 B4:2 A4 G4:2 E4 D4:2 D4 G4:2 B4:0.5 G4:0.5 B4:2 A4 D5:5"
AMAZING_GRACE = Tune(f"{_VERSE} {_VERSE}", "G:7 C:3 G:9 D:5 G:7 C:3 G:9 D:3 G:2", metre=3, pickup=1)


def hear(studio, samples):
    return studio.listen(samples, sample_rate=SAMPLE_RATE)


def melody_of(music):
    return nt.retime(music.melody, music.grid.seconds)


def beat_scores(found, planted, shift=0):
    """Beat and downbeat F-measure within the planted grid."""

    def times(grid, downbeats, shift=0):
        beats = grid.edges[:-1][(grid.positions == 0) | (not downbeats)] - shift
        return beats[(beats > planted.edges[0] - 0.1) & (beats < planted.edges[-1] - 0.1)]

    return [mir_eval.beat.f_measure(times(planted, bars), times(found, bars, shift)) for bars in (False, True)]


def test_a_tune_comes_back_with_its_notes_tempo_metre_key_and_chords(song, ode):
    heard, piece = song.analysis, ode[0]
    assert note_f1(melody_of(heard), melody_of(piece)) >= 0.93  # a third of its notes are repeats
    assert heard.grid.tempo_bpm == pytest.approx(116, abs=0.5)
    assert (heard.grid.metre, heard.grid.swing, str(heard.key)) == (4, STRAIGHT, "D major")
    assert min(beat_scores(heard.grid, piece.grid)) >= 0.97
    beats = np.searchsorted(heard.grid.edges, piece.grid.edges[:-1] + 0.2) - 1
    assert np.mean(heard.chords[beats] % 12 == piece.chords % 12) >= 0.85
    assert np.mean(heard.basses[beats] == piece.basses) >= 0.8


def test_a_sung_waltz_with_a_pickup(studio, renderer):
    piece = AMAZING_GRACE.piece(104).transposed(-4)
    heard = hear(studio, play(piece, renderer, lead=SINGER))
    assert (heard.grid.metre, str(heard.key)) == (3, "Eb major")
    assert min(beat_scores(heard.grid, piece.grid)) >= 0.9
    assert note_f1(melody_of(heard), melody_of(piece)) >= 0.85


def test_windows_leave_no_trace(studio, ode, monkeypatch):
    listener = studio.shelf.listener()
    whole, _ = listener.activations(ode[1])
    monkeypatch.setattr("pianofi.listener.activations.NOTE_WINDOW", 150)
    assert np.allclose(listener.activations(ode[1])[0].melody, whole.melody, atol=1e-4)


@torch.no_grad()
@pytest.mark.parametrize("spacing", [(1, 2), (0, 12), (4, 0)])
def test_a_folded_block_computes_what_it_was_trained_to(spacing):
    torch.manual_seed(0)
    block, x = Block(*spacing), torch.randn(2, WIDTH, 20, 30)
    block(3 * x + 1)
    assert torch.allclose(block.eval()(x), x + block.norm(block.convolution(x)).relu(), atol=1e-5)


def test_a_shuffle(studio, renderer):
    assert hear(studio, play(ODE_TO_JOY.piece(112, TRIPLET), renderer)).grid.swing == TRIPLET


def test_a_band_that_speeds_up(studio, renderer):
    piece = ODE_TO_JOY.piece(100)
    edges = 0.3 + np.append(0, np.cumsum(60 / np.linspace(100, 130, piece.grid.beat_count)))
    piece = replace(piece, grid=replace(piece.grid, edges=edges))
    assert min(beat_scores(hear(studio, play(piece, renderer)).grid, piece.grid)) >= 0.95


def test_one_short_bar_does_not_shift_the_rest():
    positions = np.concatenate([np.arange(32) % 4, [0, 1], np.arange(32) % 4])
    frames = 6 + 13 * np.arange(len(positions))
    beat, downbeat = np.full(frames[-1] + 8, 0.02), np.full(frames[-1] + 8, -4.0)
    beat[frames] = 0.9
    for offset in (-1, 0, 1):
        downbeat[frames[positions == 0] + offset] = 4
    grid = track_grid(Pulse(beat, downbeat, beat))
    assert np.allclose(grid.edges[:-1], frames / FRAME_RATE, atol=0.01)
    assert np.array_equal(grid.positions, positions)


@pytest.mark.parametrize(
    ("name", "arguments", "shift"),
    [
        ("a.mp3", ["-q:a", 5], 0),
        ("a.opus", ["-b:a", "64k"], 0),
        ("a.m4a", [], 0),
        ("8-bit.wav", ["-c:a", "pcm_u8"], 0),
        ("192k.flac", ["-ar", 192000], 0),
        ("surround.flac", ["-af", "pan=5.1|FL=c0|FR=c1|FC=0.7*c0|LFE=0.2*c0|BL=0.3*c0|BR=0.3*c1"], 0),
        ("quiet.wav", ["-af", "volume=-50dB"], 0),
        ("late.flac", ["-af", "adelay=31357:all=1"], 31.357),
    ],
)
def test_other_forms_keep_the_grid_key_and_melody(studio, song, clean_wav, tmp_path, name, arguments, shift):
    heard, clean = studio.listen(ffmpeg("-i", clean_wav, *arguments, tmp_path / name)), song.analysis
    assert heard.key == clean.key
    assert min(beat_scores(heard.grid, clean.grid, shift)) >= 0.93
    assert note_f1(nt.retime(melody_of(heard), lambda time: time - shift), melody_of(clean)) >= 0.9


@pytest.mark.parametrize("cents", [-40, 40])
def test_a_detuned_recording(studio, song, cents):
    rate = round(SAMPLE_RATE * 2 ** (cents / 1200))
    heard = studio.listen(song.samples, sample_rate=rate)
    assert heard.tuning_cents - song.analysis.tuning_cents == pytest.approx(cents, abs=3)
    assert heard.key == song.analysis.key
    assert note_f1(nt.retime(melody_of(heard), lambda time: time * rate / SAMPLE_RATE), melody_of(song.analysis)) >= 0.9


@pytest.mark.parametrize("arguments", [["-ar", 8000], ["-af", "volume=24dB"]], ids=["8 kHz", "clipped"])
def test_poor_audio_still_gives_the_tune(studio, ode, clean_wav, tmp_path, arguments):
    heard = studio.listen(ffmpeg("-i", clean_wav, *arguments, tmp_path / "a.wav"))
    assert note_f1(melody_of(heard), melody_of(ode[0])) >= 0.6


def test_a_late_note_lands_as_exactly_as_an_early_one(studio, ode):
    piece, samples = ode
    recording = np.concatenate([samples, np.zeros(330 * SAMPLE_RATE + 123, np.float32), samples])
    late = (len(recording) - len(samples)) / SAMPLE_RATE
    melody = melody_of(hear(studio, recording))
    assert not len(nt.excerpt(melody, 40, late - 1))
    for start in (0, late):
        assert note_f1(nt.excerpt(melody, start, start + 40), melody_of(piece), tolerance=0.025) >= 0.9


def test_a_faint_line_is_kept_only_if_it_keeps_to_a_scale(studio, ode):
    listener, rng = studio.shelf.listener(), np.random.default_rng(0)
    heard, _ = listener.activations(ode[1])

    def notes_heard(keys):
        line = np.eye(89, dtype=np.float32)[np.repeat(rng.choice(keys, len(heard.frame)), 5)[: len(heard.frame)]]
        return len(listener.interpret(replace(heard, melody=line, voice=line, frame=0.25 * line[:, :88]), 0).melody)

    assert notes_heard([29, 31, 33, 34, 36]) > 100
    assert notes_heard(range(28, 40)) < 10  # as in rap


def test_a_repeat_mends_a_doubtful_note():
    grid, keys = (
        Grid(np.arange(97) * 0.48, np.arange(96) % 4),
        np.tile(np.random.default_rng(0).integers(40, 52, 32), 3),
    )
    probability = np.eye(89, dtype=np.float32)[np.repeat(keys, 12)]
    probability[480:492] = 0.4 * probability[480] + 0.6 * np.eye(89)[60]
    pooled, _ = with_repeats(probability, np.zeros((len(probability), 88), np.float32), grid)
    assert np.array_equal(pooled.argmax(1), np.repeat(keys, 12))
