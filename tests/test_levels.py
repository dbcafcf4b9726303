"""Difficulty, transposition, small hands, imitation and form."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from conftest import DEMO, EXPERTS, note_f1
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import random_notes, random_song, rngs

from pianofi.audio import SAMPLE_RATE
from pianofi.finishing import finish
from pianofi.metrics.pianism import playable_share, strikes
from pianofi.options import Options
from pianofi.score import notes as nt
from pianofi.score.form import without_strays
from pianofi.score.grid import Grid
from pianofi.score.harmony import CHORD_TONES
from pianofi.score.midi import to_midi
from pianofi.score.pattern import patterned
from pianofi.score.voicing import voiced

LEVELS = ("easy", "medium", "hard")


@settings(max_examples=100)
@given(rngs, st.sampled_from(LEVELS), st.integers(5, 12))
def test_any_notes_keep_to_the_level_and_the_hand(rng, level, span):
    song = random_song(rng)
    grid = song.analysis.grid
    played = finish(random_notes(rng, grid, rng.uniform(0.3, 5)), song, Options(difficulty=level, max_span=span))
    hands = [nt.retime(hand, grid.seconds) for hand in (played.right, played.left)]
    assert playable_share(hands) == 1
    for hand, most in zip(
        (played.right, played.left), {"easy": (1, 2), "medium": (4, 3), "hard": (5, 4)}[level], strict=True
    ):
        for step in np.unique(hand["onset"]):
            held = hand["pitch"][(hand["onset"] <= step) & (hand["offset"] > step)]
            assert len(held) <= most
            assert np.ptp(held) <= span
    assert np.array_equal(nt.unique(played.notes), played.notes), "both hands are on one key"
    if level == "easy":
        assert (np.diff(np.unique(hands[1]["onset"])) > 0.33).all()
        assert not len(played.left) or np.ptp(played.left["pitch"]) <= 30


@pytest.mark.parametrize("expert", EXPERTS)
def test_density_rises_and_the_tune_stays(studio, ode, expert):
    piece, samples = ode
    covers = [studio.cover(samples, sample_rate=SAMPLE_RATE, expert=expert, difficulty=level) for level in LEVELS]
    assert all(
        len(more.performance.notes) > 1.15 * len(fewer.performance.notes) for fewer, more in itertools.pairwise(covers)
    )
    assert note_f1(covers[0].right_hand, nt.retime(piece.melody, piece.grid.seconds)) >= 0.9
    basses = [strike["pitch"][0] for strike in strikes(covers[0].left_hand)]
    assert (np.abs(np.diff(basses)) > 9).mean() < 0.1


def test_an_easy_right_hand_plays_chord_tones_until_the_tune_enters(studio, song):
    late, options = replace(song, tune=song.tune[song.tune["onset"] >= 64]), Options(difficulty="easy")
    right = finish(studio.shelf.expert("amt-apc").arrange(late, options), late, options).right
    introduction = right[right["onset"] < 64]
    assert len(introduction) >= 8 and introduction["offset"].max() <= 60
    assert CHORD_TONES[song.analysis.chords[introduction["onset"].astype(int) // 4], introduction["pitch"] % 12].all()
    assert note_f1(right[len(introduction) :], late.tune) > 0.9


def test_another_key_is_the_same_cover(studio, demo):
    moved = studio.cover(DEMO, transpose=-3)
    assert np.array_equal(moved.right_hand, nt.transpose(demo.right_hand, -3))
    assert (demo.key, moved.key, moved.report["transposed"]) == ("D major", "B major", -3)
    assert np.array_equal(
        moved.lead_sheet.chords % 12, np.where(demo.lead_sheet.chords == 132, 0, (demo.lead_sheet.chords - 3) % 12)
    )
    assert studio.cover(DEMO, transpose="easy", end=12, key="D").key == "C major"
    assert demo.performance.transposed(-12).notes["pitch"].min() >= 21


@pytest.mark.parametrize("expert", EXPERTS)
def test_every_expert_imitates_a_cover(studio, demo, expert):
    onsets = np.arange(200.0)
    sparse = replace(demo.performance, right=nt.make_notes(onsets[::4], onsets[::4] + 4, 72), left=nt.make_notes())
    dense = replace(sparse, right=nt.merge(*(nt.make_notes(onsets, onsets + 1, pitch) for pitch in (40, 52, 64))))
    few, many = (studio.cover(DEMO, expert=expert, end=16, style_from=to_midi(model)) for model in (sparse, dense))
    assert len(many.performance.notes) > 1.3 * len(few.performance.notes)


def test_a_repeated_passage_is_played_alike_and_the_cover_comes_to_rest(studio, ode):
    piece, samples = ode
    first, last = (round(piece.grid.edges[beat] * SAMPLE_RATE) for beat in (0, 32))
    cover = studio.cover(np.tile(samples[first:last], 3), sample_rate=SAMPLE_RATE, expert="picogen")
    left, edges = cover.performance.left, cover.performance.grid.bar_edges * 4
    bars = [nt.excerpt(left, *span)[["onset", "pitch"]].tolist() for span in itertools.pairwise(edges)]
    assert np.mean([bars[bar] == bars[bar + 8] for bar in range(1, 14)]) > 0.6
    chord = left[left["onset"] == left["onset"][-1]]
    assert len(chord) >= 2
    assert CHORD_TONES[cover.lead_sheet.chords[int(chord["onset"][0]) // 4], chord["pitch"] % 12].all()
    assert chord["offset"][0] in edges


def test_a_wrong_note_stays_only_if_the_band_plays_it():
    sheet = random_song(np.random.default_rng(0)).lead_sheet
    sheet, heard = replace(sheet, chords=np.zeros_like(sheet.chords)), np.full((sheet.grid.step_count, 12), 0.02)
    heard[:, 0] = heard[4, 1] = 0.9
    assert without_strays(nt.make_notes([0, 4], [4, 8], 49), sheet, heard)["pitch"].tolist() == [48, 49]


def test_a_phrase_keeps_one_figure():
    sheet = random_song(np.random.default_rng(0)).lead_sheet
    grid, chords = Grid(np.arange(17.0), np.arange(16) % 4), np.repeat([0, 0, 5, 0], 4)
    onsets = np.array([0, 8, 16, 24, 27, 32, 48, 56])
    notes = patterned(nt.make_notes(onsets, onsets + 2, 48), replace(sheet, grid=grid, chords=chords, basses=chords))
    assert notes["onset"].tolist() == list(range(0, 64, 8))
    assert notes["pitch"][5] == 53


def test_a_doubled_note_gives_way_to_the_third_that_is_heard():
    sheet = random_song(np.random.default_rng(0)).lead_sheet
    sheet = replace(sheet, tune=sheet.tune[:0], chords=np.zeros_like(sheet.chords))
    chroma = np.tile(CHORD_TONES[0], (sheet.grid.beat_count, 1)) * 1.0
    assert voiced(nt.make_notes([0] * 4, 4, [36, 48, 55, 60]), sheet, chroma)["pitch"].tolist() == [36, 52, 55, 60]


def test_a_louder_passage_is_played_fuller(studio, ode):
    cover = studio.cover(np.concatenate([0.5 * ode[1], ode[1]]), sample_rate=SAMPLE_RATE, expert="etude")
    quiet, loud = np.histogram(nt.merge(cover.right_hand, cover.left_hand)["onset"], 2)[0]
    assert loud > 1.1 * quiet
