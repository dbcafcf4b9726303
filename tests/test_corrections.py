import io

import numpy as np
import pretty_midi
import pytest
from conftest import DEMO
from hypothesis import given
from hypothesis import strategies as st
from strategies import random_grid, rngs

import pianofi
from pianofi.listener.beats import Pulse
from pianofi.listener.corrections import Corrections, corrected_grid


@pytest.mark.parametrize(("tempo", "bpm"), [("half", 60), ("double", 240), (62, 60), (118, 120), (80, 80), (40, 40)])
def test_tempo(studio, tempo, bpm):
    assert studio.listen(DEMO, tempo=tempo, end=16).grid.tempo_bpm == pytest.approx(bpm, rel=0.04)


def test_half_time_keeps_the_downbeats(studio, demo):
    heard, half = demo.performance.grid, studio.listen(DEMO, tempo="half").grid
    assert np.isin(half.edges[:-1][half.positions == 0], heard.edges[:-1][heard.positions == 0]).all()


@pytest.mark.parametrize(("metre", "beats"), [("3/4", 3), ("2/4", 2), ("6/8", 2), ("12/8", 4)])
def test_metre_and_downbeat_reach_the_midi_file(studio, demo, metre, beats):
    third = demo.performance.grid.edges[2]
    cover = studio.cover(DEMO, expert="amt-apc", metre=metre, first_downbeat=third + 0.05, end=15)
    midi = pretty_midi.PrettyMIDI(io.BytesIO(cover.midi))
    last = midi.time_signature_changes[-1]
    assert f"{last.numerator}/{last.denominator}" == cover.metre == metre
    assert np.allclose(
        midi.get_downbeats()[midi.get_downbeats() > third - 0.1][:4], third + np.arange(4) * beats / 2, atol=0.04
    )
    assert np.allclose(sorted(note.start for note in midi.instruments[1].notes), cover.left_hand["onset"], atol=0.002)


def test_a_downbeat_between_the_heard_beats_moves_them(studio, demo):
    between = demo.performance.grid.edges[2:4].mean()
    grid = studio.listen(DEMO, first_downbeat=between, end=15).grid
    assert np.abs(grid.edges[:-1][grid.positions == 0] - between).min() < 0.03


@given(
    rngs, st.sampled_from([None, "half", "double", 31, 97, 300]), st.sampled_from([None, (3, 4), (6, 8)]), st.booleans()
)
def test_any_correction_gives_a_grid_over_the_song(rng, tempo, metre, has_downbeat):
    heard = random_grid(rng)
    pulse = Pulse(*rng.random((3, int(heard.edges[-1] * 25))))
    grid = corrected_grid(
        heard, pulse, Corrections(tempo, metre, rng.uniform(-3, heard.edges[-1]) if has_downbeat else None)
    )
    assert len(grid.edges) == grid.beat_count + 1 > 1
    assert (np.diff(grid.edges) > 0.05).all()
    assert 0 <= grid.edges[0] < 2 * np.diff(grid.edges).max()
    assert grid.edges[-1] > heard.edges[-1] - 0.1


def test_a_key_is_kept_as_spelt(studio):
    cover = studio.cover(DEMO, expert="amt-apc", key="f♯", end=5)
    assert cover.key == "F# major"
    assert b"<fifths>6</fifths>" in cover.as_file("musicxml")


def test_a_passage_starts_at_zero(studio, demo):
    cover = studio.cover(DEMO, start="0:08", end=20, expert="amt-apc")
    assert cover.duration_s == 12
    assert np.abs(cover.performance.grid.edges[2:-2, None] + 8 - demo.performance.grid.edges).min(1).max() < 0.04


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"start": 9, "end": 9.5}, pianofi.UsageError, "after start"),
        ({"start": "9:00"}, pianofi.AudioError, "before the passage"),
        ({"first_downbeat": 99}, pianofi.AudioError, "before the first downbeat"),
        ({"tempo": "fast"}, pianofi.UsageError, "'half' or 'double'"),
        ({"tempo": 900}, pianofi.UsageError, "300"),
        ({"metre": "5/4"}, pianofi.UsageError, "6/8"),
        ({"key": "H"}, pianofi.UsageError, "like Eb"),
        ({"transpose": 40}, pianofi.UsageError, "12"),
    ],
)
def test_a_wrong_correction_names_its_cause(studio, options, error, cause):
    with pytest.raises(error, match=cause):
        studio.cover(DEMO, **options)
