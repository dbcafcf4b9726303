"""Tokens, grammar, cache and sampler. Their guarantees must hold for any weights, so these are random."""

import numpy as np
import torch
from hypothesis import given, settings
from strategies import random_grid, random_notes, random_tune, rngs

from pianofi.generation.bars import Tone, bars_of, from_strikes, to_strikes
from pianofi.generation.cache import Cache
from pianofi.generation.grammar import MAX_STRIKE, accompanied
from pianofi.generation.model import Size
from pianofi.generation.sampler import Sampler, draw
from pianofi.score import notes as nt
from pianofi.score.harmony import NO_CHORD
from pianofi.services.etude import decoding as etude_decoding
from pianofi.services.etude import tokens
from pianofi.services.etude.attributes import measure
from pianofi.services.etude.extract import source_bars
from pianofi.services.etude.model import Decoder
from pianofi.services.picogen import decoding as picogen_decoding
from pianofi.services.picogen import words
from pianofi.services.picogen.lead_sheet import sheet_and_performance
from pianofi.services.picogen.model import Performer
from pianofi.training.piece import Piece

TINY = Size(layers=2, width=16, heads=2, hidden=16)


def scrambled(model):
    torch.manual_seed(0)
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    return model.eval()


def random_piece(rng):
    """With velocities and lengths that both vocabularies hold exactly, and accompaniment on each bar's first step."""
    grid = random_grid(rng)
    starts = grid.bar_edges[:-1] * 4
    rest = nt.unique(nt.merge(nt.make_notes(starts, starts + 1, 21), random_notes(rng, grid, 1, 22, 90)))
    parts = [random_tune(rng, grid), rest]
    for notes in parts:
        notes["velocity"] = notes["velocity"] // 4 * 4 + 2
        notes["offset"] -= np.isin(notes["offset"] - notes["onset"], (5, 7))
    return Piece(
        "", grid, *parts, rng.integers(NO_CHORD + 1, size=grid.beat_count), rng.integers(12, size=grid.beat_count)
    )


def replay(writer, choices):
    """Drive a bar's writer with given ids, checking that its grammar allows each. Returns the bar and its words."""
    fed, allowed = next(writer)
    for ids, checked in choices:
        assert set(checked) <= set(allowed)
        try:
            more, allowed = writer.send(ids)
            fed += more
        except StopIteration as done:
            return done.value[0], fed + done.value[1]
    raise AssertionError("the bar did not end")


@given(rngs)
def test_notes_round_trip_through_bars(rng):
    grid = random_grid(rng)
    notes, bars = random_notes(rng, grid, 2), bars_of(grid)
    assert np.array_equal(from_strikes(to_strikes(notes, bars), bars), notes)


@given(rngs)
def test_compound_words_round_trip_and_decoding_spells_them_as_training_does(rng):
    for bar, strikes in zip(*sheet_and_performance(random_piece(rng)), strict=True):
        choices = []
        for position, tones in strikes.items():
            choices.append(
                ([words.METRIC, words.POSITION[position], 0, 0, 0], [words.METRIC, words.POSITION[position]])
            )
            choices += [([words.NOTE, 0, *words.note_ids(tone)], [words.NOTE, *words.note_ids(tone)]) for tone in tones]
        choices.append(([words.BAR, 0, 0, 0, 0], [words.BAR]))
        assert replay(picogen_decoding.write_bar(bar), choices) == (strikes, words.encode([bar], [strikes])[0])


@given(rngs)
def test_tiny_remi_round_trips_and_decoding_spells_it_as_training_does(rng):
    piece, bins = random_piece(rng), rng.integers(3, size=4).tolist()
    sources = source_bars(random_notes(rng, piece.grid, 2), piece.melody, piece.grid)
    for bar, strikes in zip(sources, accompanied(piece.melody, piece.accompaniment, bars_of(piece.grid)), strict=True):
        choices = [([token], [token]) for token in tokens.to_tokens(strikes)[1:]]
        level = {at: [tone._replace(velocity=tokens.VELOCITY) for tone in tones] for at, tones in strikes.items()}
        assert replay(etude_decoding.write_bar(bar, bins), choices) == (
            level,
            tokens.encode([bar], [strikes], [bins])[0],
        )


@settings(max_examples=12)
@given(rngs)
def test_random_weights_still_write_whole_valid_bars_around_the_tune(rng):
    piece = random_piece(rng)
    sheet, _ = sheet_and_performance(piece)
    sources = source_bars(piece.accompaniment, piece.melody, piece.grid)
    for model, writer in [
        (Performer(TINY), lambda index: picogen_decoding.write_bar(sheet[index])),
        (Decoder(TINY), lambda index: etude_decoding.write_bar(sources[index], [1, 1, 1, 1])),
    ]:
        music = Sampler(scrambled(model), 2, 1.0)(writer, np.ones(len(sheet), bool), 0)
        for bar, strikes in zip(sheet, music, strict=True):
            assert set(bar.brief.tune) <= set(strikes) <= set(bar.brief.bar.positions)
            assert sum(map(len, strikes.values())) > len(bar.brief.tune)
            for position, tones in strikes.items():
                pitches = [tone.pitch for tone in tones]
                assert 0 < len(pitches) <= MAX_STRIKE
                assert pitches == sorted(set(pitches), reverse=True)
                if top := bar.brief.top[position]:
                    assert pitches[0] == top if position in bar.brief.tune else pitches[0] < top


def test_draws_follow_the_odds_within_the_nucleus_and_never_leave_it():
    scores = np.log(np.tile(np.float32([0.04, 0.5, 1e-30, 0.15, 0.28, 0.03]), (9300, 1)))
    counts = np.bincount(draw(scores, np.linspace(0, np.nextafter(1, 0), 9300)), minlength=6)
    assert np.allclose(counts, [0, 5000, 0, 1500, 2800, 0], atol=1) and not counts[[0, 2, 5]].any()


@torch.inference_mode()
def test_the_cache_gives_a_full_passes_logits_for_ragged_rows():
    rng, model = np.random.default_rng(0), scrambled(Decoder(TINY))
    cache, rows = Cache(model, 3, context_bars=9), [[], [], []]
    for _ in range(5):
        for counts in ([70, 3, 5], [1, 0, 1], [0, 1, 0]):
            fed = [rng.integers(tokens.VOCABULARY.size, size=(count, 4)).tolist() for count in counts]
            active = [(row, more) for row, more in zip(rows, fed, strict=True) if more]
            for (row, more), logits in zip(active, cache.feed(fed), strict=True):
                row += more
                assert torch.allclose(logits, model(torch.tensor([row]))[0, -1], atol=1e-4)
        cache.next_bar()


@torch.inference_mode()
def test_bars_outside_the_context_window_are_forgotten():
    model = scrambled(Decoder(Size(layers=1, width=16, heads=2, hidden=16)))
    cache = Cache(model, 3, context_bars=1)
    for bar in ([[[5]], [[9]], [[5]]], [[[6]], [[6]], [[9]]]):
        cache.feed(bar)
        cache.next_bar()
    same, other_before_the_window, other_inside_it = cache.feed([[[7]]] * 3)
    assert torch.allclose(same, other_before_the_window, atol=1e-5)
    assert not torch.allclose(same, other_inside_it, atol=1e-3)


def test_attributes_of_a_bar_worked_out_by_hand():
    source = {0: [Tone(64, 8, 0), Tone(60, 8, 0)], 8: [Tone(67, 8, 0), Tone(62, 8, 0)]}
    target = {0: [Tone(48, 4, 0)], 4: [Tone(52, 4, 0)], 8: [Tone(55, 2, 0), Tone(48, 2, 0)]}
    assert measure(source, target) == ((4 / 3) / 2, 3 / 2, 3 / 8, (1 + 1 + 0.5) / 3)
    assert measure({}, target) == (1, 1, 1, 0)
