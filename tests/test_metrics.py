import numpy as np
import pytest
from conftest import SOUNDFONT
from hypothesis import given
from strategies import rngs

from pianofi.audio import SAMPLE_RATE
from pianofi.audio.synth import Synth
from pianofi.metrics import annotated, pianism, rolls
from pianofi.metrics.chroma import audio_chroma, frame_count, piano_chroma
from pianofi.metrics.qmax import BAND, free_qmax, longest_path, qmax
from pianofi.score import notes as nt
from pianofi.score.performance import sustained


def brute_force(matches):
    q = np.zeros((len(matches) + 2, matches.shape[1] + 2))
    for i, j in np.ndindex(matches.shape):
        before = max(q[i + 1, j + 1], q[i, j + 1], q[i + 1, j])
        q[i + 2, j + 2] = before + 1 if matches[i, j] else max(0, before - 0.5)
    return q.max()


@given(rngs)
def test_the_recursion_matches_a_brute_force_one(rng):
    matches = rng.random(rng.integers(1, 40, 2)) < rng.uniform(0.05, 0.6)
    assert longest_path(matches[:, None], sheared=False)[0] == brute_force(matches)


@given(rngs)
def test_the_banded_recursion_matches_it_inside_its_band(rng):
    size, band = 30, 4
    rows, columns = np.indices((size, size))
    matches = (rng.random((size, size)) < 0.4) & (np.abs(rows - columns) <= 1)
    sheared = np.take_along_axis(np.pad(matches, ((0, 0), (band, band))), rows[:, :1] + np.arange(2 * band + 1), 1)
    assert longest_path(sheared[:, None], sheared=True)[0] == brute_force(matches)


def test_qmax_of_planted_covers():
    song, other = np.random.default_rng(0).random((2, 700, 12), np.float32) * np.linspace(0.7, 1, 12, dtype=np.float32)
    half = np.concatenate([song[:350], other[350:]])
    same, transposed, halved, unrelated, silent = qmax(song, [song, np.roll(song, 3, 1), half, other, 0 * song])
    assert same == transposed == 1
    assert 0.49 < halved < 0.8
    assert unrelated < halved - 0.2
    assert silent == 0
    assert free_qmax(song, song[3 * BAND :]) == pytest.approx(1 - 3 * BAND / 692)


def test_the_fast_chroma_is_that_of_a_rendered_piano(studio, ode):
    notes = studio.cover(ode[1], sample_rate=SAMPLE_RATE, expert="amt-apc").performance.sounding()
    full = audio_chroma(Synth([SOUNDFONT], SAMPLE_RATE, reverb=True).play(notes, len(ode[1])))
    assert (
        np.corrcoef(full.ravel(), piano_chroma(notes, frame_count(len(ode[1]))).ravel())[0, 1] > 0.75
    )  # another piano


def test_rolls_worked_out_by_hand():
    roll, reference = (rolls.roll_of(nt.make_notes([0], [end], [60]), 3.96) for end in (1, 3))
    assert rolls.frame_f1(roll, reference) == 2 * 25 / (25 + 75)
    assert rolls.bce_loss(roll, reference) == pytest.approx((50 * -np.log(0.01) + 8750 * -np.log(0.99)) / 8800)


def test_structure_sees_repeats_and_not_pitches():
    def form(pitches):
        return rolls.roll_of(nt.make_notes(np.arange(4) * 5, np.arange(1, 5) * 5, pitches), 19.96)

    assert rolls.structural_similarity(form([60, 62, 60, 62]), form([65, 70, 65, 70])) == pytest.approx(1, abs=1e-3)
    assert rolls.structural_similarity(form([60, 62, 60, 62]), form([60, 60, 62, 62])) < 0.6


def test_annotated_figures_worked_out_by_hand():
    sung = nt.make_notes([0, 1, 2, 3], [1, 2, 3, 4], [60, 62, 64, 65])
    played = nt.make_notes([0.04, 1, 2.2, 3, 9], [1, 2, 3, 4, 10], [60, 74, 64, 66, 60])
    assert annotated.note_f1(played, sung) == 2 * 1 / 9
    assert annotated.melody_note_f1(played, sung) == 2 * 2 / 8
    assert annotated.melody_accuracy(played, sung) == pytest.approx((0.96 + 1 + 0.8) / 4)
    assert annotated.beat_f(np.arange(5.0, 15, 2), np.arange(5.0, 15)) == pytest.approx(2 / 3)


def test_playability_counts_span_held_keys_and_travel():
    left = nt.make_notes([0], [1], [40])
    assert pianism.playable_share([nt.make_notes([0, 0], [1, 1], [60, 72]), left]) == 1
    assert pianism.playable_share([nt.make_notes([0, 0], [1, 1], [60, 73]), left]) == 1 / 2
    assert pianism.playable_share([nt.make_notes([0, 0.5], [1, 1], [60, 74]), left]) == 2 / 3
    assert pianism.playable_share([nt.make_notes([0, 0.1], [0.1, 1], [60, 90]), left]) == 2 / 3
    assert pianism.playable_share([nt.make_notes([0, 0, 0, 1], [1, 1, 1, 2], [30, 60, 90, 60])]) == 1 / 2


def test_the_pedal_holds_only_what_ends_under_it():
    notes = sustained(nt.make_notes([0, 1, 2, 5], [0.2, 1.5, 2.5, 6], [60, 62, 62, 64]), np.array([[0.5, 4]]))
    assert notes["offset"].tolist() == [0.2, 2, 4, 6]
