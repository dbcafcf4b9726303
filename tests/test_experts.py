"""Each expert with its shipped weights."""

import itertools

import numpy as np
import pytest
import torch
from conftest import EXPERTS, note_f1

from pianofi.audio import SAMPLE_RATE
from pianofi.experts import expert_class, expert_names
from pianofi.generation.bars import to_strikes
from pianofi.options import Options
from pianofi.score import notes as nt
from pianofi.score.harmony import CHORD_TONES
from pianofi.services.amt_apc.recipe import masked_loss
from pianofi.services.amt_apc.style import preset, style_of_notes
from pianofi.services.etude.attributes import Attributes, measure
from pianofi.services.etude.extract import dense_notes, source_bars


def load(name):
    kind = expert_class(name)
    return kind(kind.shipped_weights, torch.device("cpu"))


def test_the_experts_are_registered_and_small():
    assert expert_names() == sorted(EXPERTS)
    assert sum(expert_class(name).shipped_weights.stat().st_size for name in EXPERTS) < 35e6


@pytest.mark.parametrize("name", EXPERTS)
def test_a_cover_has_the_tune_over_the_songs_chords_in_every_bar(studio, ode, name):
    piece, samples = ode
    cover = studio.cover(samples, sample_rate=SAMPLE_RATE, expert=name)
    top = nt.monophonic(cover.right_hand)
    tune = nt.retime(piece.melody, piece.grid.seconds)
    assert note_f1(top[np.abs(top["onset"][:, None] - tune["onset"]).min(1) < 0.07], tune) >= 0.9
    left = nt.excerpt(nt.retime(cover.left_hand, lambda time: piece.grid.steps(time + 0.05)), 0, piece.grid.step_count)
    beats = left["onset"].astype(int) // 4
    assert CHORD_TONES[piece.chords[beats], left["pitch"] % 12].mean() >= 0.8
    assert set(beats // 4) == set(range(16))


@pytest.mark.parametrize("name", EXPERTS)
def test_nothing_is_played_in_silence(studio, ode, name):
    part, gap = ode[1][: 8 * SAMPLE_RATE], np.zeros(7 * SAMPLE_RATE, np.float32)
    cover = studio.cover(np.concatenate([gap, part, gap, part]), sample_rate=SAMPLE_RATE, expert=name)
    onsets = nt.merge(cover.right_hand, cover.left_hand)["onset"]
    counts = np.histogram(onsets, [0, 7.1, 15.2, 22.1, 31])[0]
    assert counts[0] == counts[2] == 0
    assert min(counts[1], counts[3]) > 25


@pytest.mark.parametrize("name", EXPERTS)
def test_one_second_is_enough(studio, ode, name):
    assert len(studio.cover(ode[1][SAMPLE_RATE // 4 :][:SAMPLE_RATE], sample_rate=SAMPLE_RATE, expert=name).left_hand)


@pytest.mark.parametrize("name", ["picogen", "etude"])
def test_the_seed_decides_a_sample(song, name):
    expert = load(name)
    first, again, other = (expert.arrange(song, Options(seed=seed)) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("name", ["amt-apc", "picogen"])
def test_fuller_styles_play_more(song, name):
    expert = load(name)
    counts = [len(expert.arrange(song, Options(style=style))) for style in ("calm", "balanced", "full")]
    assert all(more > 1.08 * fewer for fewer, more in itertools.pairwise(counts))


def test_each_histogram_of_the_style_steers_its_own_quantity(song):
    expert = load("amt-apc")

    def played(part, histogram):
        style = preset("balanced")
        style[8 * part : 8 * part + 8] = histogram
        return expert.in_style(song, style)

    low, high = [0, 0.3, 0.5, 0.2, 0, 0, 0, 0], [0, 0, 0, 0, 0.2, 0.5, 0.3, 0]
    assert played(0, high)["velocity"].mean() > played(0, low)["velocity"].mean() + 15
    assert len(played(2, high)) > 1.5 * len(played(2, low))
    deep, close = [0.05, 0.25, 0.2, 0.1, 0.15, 0.2, 0.05, 0], [0, 0, 0.15, 0.3, 0.3, 0.2, 0.05, 0]
    assert played(1, deep)["pitch"].std() > played(1, close)["pitch"].std() + 1


def test_the_style_vector_of_known_notes():
    # Velocity z-scores are -2.66 and 0.62, pitch z-scores -0.08 and 1.52, and 8 notes a second is 0.15.
    notes = nt.make_notes(np.arange(200) / 8, np.arange(200) / 8 + 0.1, [60, 84] * 100, [40, 90, 90, 90] * 50)
    velocity, pitch, rate = style_of_notes(notes).reshape(3, 8).tolist()
    assert velocity == [0.25, 0, 0, 0, 0.75, 0, 0, 0]
    assert pitch == [0, 0, 0, 0.5, 0, 0, 0.5, 0]
    assert rate == [0, 0, 0, 0, 1, 0, 0, 0]


def test_the_masked_loss_counts_notes_and_their_neighbours_in_full():
    logits, target = torch.tensor([[[0.0, 2, 0, 1, 1]]]), torch.tensor([[[False, True, False, False, False]]])
    expected = (2 * np.log(2) + np.log1p(np.exp(-2)) + 0.1 * 2 * np.log1p(np.e)) / 3.2
    assert masked_loss(logits, target, 0.1).item() == pytest.approx(expected)


@pytest.mark.parametrize("attribute", Attributes._fields)
def test_each_of_etudes_attributes_moves_its_own_statistic(song, attribute):
    expert, heard = load("etude"), song.analysis
    sources = source_bars(dense_notes(heard), song.tune, heard.grid, heard.audible)

    def statistic(level):
        values = []
        for seed in range(3):
            notes = expert.arrange(song, Options(seed=seed, **{attribute: level}))
            music = to_strikes(notes, [source.brief.bar for source in sources])
            values += [getattr(measure(x.strikes, y), attribute) for x, y in zip(sources, music, strict=True) if y]
        return np.mean(values)

    assert statistic(2) > statistic(0) * (1.03 if attribute == "pitch_overlap" else 1.08)  # overlap ends at 1
