import numpy as np
import pytest

from pianofi.score.harmony import CHORD_TONES
from pianofi.training import augment
from pianofi.training.band.demo import ODE_TO_JOY

PIECE = ODE_TO_JOY.piece(120)


def draws(transform):
    return [transform(PIECE, np.random.default_rng(seed)) for seed in range(120)]


def test_transposing_moves_notes_and_chord_roots_together():
    shifts = set()
    for piece in draws(augment.transpose):
        (shift,) = set(piece.melody["pitch"] - PIECE.melody["pitch"])
        assert np.array_equal(CHORD_TONES[piece.chords], np.roll(CHORD_TONES[PIECE.chords], shift, 1))
        shifts.add(shift)
    assert shifts == set(range(-6, 7)) - {0}


def test_tempo_factors_and_their_limit():
    assert {round(piece.grid.tempo_bpm) for piece in draws(augment.tempo)} == {102, 108, 114, 126, 132}
    fast = [augment.tempo(ODE_TO_JOY.piece(220), np.random.default_rng(seed)).grid.tempo_bpm for seed in range(20)]
    assert max(fast) == pytest.approx(224)


def test_subsequences_are_4_to_16_bars_at_a_stride_of_4():
    pieces = draws(augment.subsequence)
    assert {piece.grid.beat_count // 4 for piece in pieces} == set(range(4, 17))
    assert {piece.melody["pitch"][0] for piece in pieces} == set(PIECE.melody["pitch"][PIECE.melody["onset"] % 64 == 0])


def test_velocity_transforms():
    assert {piece.melody["velocity"][0] for piece in draws(augment.velocity_scale)} == {66, 81, 109, 124}
    assert {piece.melody["velocity"][0] for piece in draws(augment.velocity_gamma)} == {110, 71}
    assert np.std([piece.melody["velocity"] for piece in draws(augment.velocity_jitter)]) == pytest.approx(8, abs=0.3)


def test_four_chords_in_ten_become_a_related_one():
    chords = np.array([piece.chords for piece in draws(augment.chord_substitution)])
    assert np.mean(chords != PIECE.chords) == pytest.approx(0.4, abs=0.04)
    assert (CHORD_TONES[chords] & CHORD_TONES[PIECE.chords]).sum(-1).min() >= 2


@pytest.mark.parametrize("strategy", augment.OFFLINE)
def test_a_variant_depends_on_its_seed_alone_and_leaves_the_piece_untouched(strategy):
    first, second = (augment.offline_variant(PIECE, strategy, np.random.default_rng(3)) for _ in range(2))
    assert np.array_equal(first.melody, second.melody)
    assert np.array_equal(first.chords, second.chords)
    assert np.array_equal(PIECE.melody, ODE_TO_JOY.piece(120).melody)
