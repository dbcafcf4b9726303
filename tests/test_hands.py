import itertools

import numpy as np
from hypothesis import given
from strategies import random_grid, random_notes, random_tune, rngs

from pianofi.score import notes as nt
from pianofi.score.expression import pedalling, shape_dynamics
from pianofi.score.grid import Grid
from pianofi.score.hands import two_hands
from pianofi.score.register import for_right_hand

GRID = Grid(np.arange(33) / 2, np.arange(32) % 4)


def held_at(notes, step):
    return notes["pitch"][(notes["onset"] <= step) & (notes["offset"] > step)]


@given(rngs)
def test_any_notes_become_playable(rng):
    grid = random_grid(rng)
    for hand in two_hands(random_notes(rng, grid, rng.uniform(0.2, 8)), random_tune(rng, grid), grid):
        steps = np.unique(hand["onset"])
        assert (hand["offset"] > hand["onset"]).all()
        for step in steps:
            assert len(held_at(hand, step)) <= 5
            assert np.ptp(held_at(hand, step)) <= 12
        for before, after in itertools.pairwise(steps):
            reach = np.ptp(hand["pitch"][np.isin(hand["onset"], (before, after))])
            assert reach <= 12 + 80 * (grid.seconds(after) - grid.seconds(before))


@given(rngs)
def test_the_whole_tune_is_on_top_and_louder(rng):
    grid = random_grid(rng)
    tune = random_tune(rng, grid)
    level = rng.uniform(-20, 0, grid.step_count)
    right, left = shape_dynamics(*two_hands(random_notes(rng, grid, 3), tune, grid), tune, level)
    both = nt.merge(right, left)
    for note in tune:
        struck = both[both["onset"] == note["onset"]]
        assert struck["pitch"][-1] % 12 == note["pitch"] % 12
        assert struck["pitch"][-1] == held_at(right, note["onset"]).max() == held_at(both, note["onset"]).max()
        assert (struck["velocity"][-1] > struck["velocity"][:-1]).all()


def test_a_plain_arrangement_is_left_as_written():
    tune = nt.make_notes([0, 4], [4, 8], [76, 74])
    right, left = two_hands(nt.make_notes([0, 0, 0, 4], [4, 4, 4, 8], [36, 48, 67, 43]), tune, GRID)
    assert right["pitch"].tolist() == [67, 76, 74]
    assert left["pitch"].tolist() == [36, 48, 43]


def test_a_low_triad_is_opened_out():
    _, left = two_hands(nt.make_notes([0, 0, 0], [4, 4, 4], [36, 40, 43]), nt.make_notes(), GRID)
    assert left["pitch"].tolist() == [36, 43]


def test_dynamics_follow_the_song():
    notes = nt.make_notes(np.arange(0, 128, 2), np.arange(2, 130, 2), 48)
    level = np.repeat([-10.0, 0.0], 64)
    _, left = shape_dynamics(nt.make_notes(), notes, nt.make_notes(), level)
    assert left["velocity"][40:].min() - left["velocity"][:24].max() >= 10


def test_the_pedal_changes_with_the_harmony_and_rests_in_silence():
    harmony = np.repeat([0, 1, 2], [2, 6, 24])
    spans = pedalling(nt.make_notes([0], [40], [48]), harmony, GRID)
    assert spans.tolist() == [[0.5, 8], [8.5, 16], [16.5, 32], [32.5, 48]]


def test_the_pedal_holds_a_broken_chord_and_clears_a_scale():
    for pitches, changes in (([48, 55, 60, 64], 1), ([60, 62, 64, 65], 2)):
        notes = nt.make_notes([0, 4, 8, 12], [4, 8, 12, 16], pitches)
        assert len(pedalling(notes, np.zeros(32), GRID)) == changes


def test_a_low_voice_moves_up_whole_and_loses_its_octave_slip():
    sung = nt.make_notes(np.arange(8) * 2, np.arange(8) * 2 + 1, [48, 50, 52, 65, 55, 53, 52, 50])
    played = for_right_hand(sung)
    assert played["pitch"].tolist() == [72, 74, 76, 77, 79, 77, 76, 74]
    assert np.array_equal(played["offset"][:-1], played["onset"][1:])
