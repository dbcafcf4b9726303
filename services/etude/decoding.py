"""Constrained decoding of one bar Y."""

from collections.abc import Sequence

from pianofi.generation.grammar import BarGrammar
from pianofi.generation.sampler import BarWriter
from pianofi.score.notes import LOWEST_KEY
from pianofi.services.etude.extract import SourceBar
from pianofi.services.etude.tokens import BAR_BOS, BAR_EOS, DURATION, NOTE, POSITION, Speller, duration_token, tone_of


def write_bar(bar: SourceBar, bins: Sequence[int]) -> BarWriter:
    speller, grammar = Speller(bar, bins), BarGrammar(bar.brief)
    words = [*speller.source(), speller.word(BAR_BOS)]
    while True:
        allowed = [BAR_EOS] * grammar.may_end + [POSITION[position] for position in grammar.positions]
        if pitches := grammar.pitches:
            allowed += NOTE[pitches.start - LOWEST_KEY : pitches.stop - LOWEST_KEY]
        (token,) = yield words, allowed
        words = [speller.word(token)]
        if token == BAR_EOS:
            return grammar.strikes, words
        if token in POSITION:
            grammar.move_to(POSITION.index(token))
        else:
            forced = grammar.forced
            (duration,) = yield words, [duration_token(forced.steps)] if forced else list(DURATION)
            grammar.add(tone_of(token, duration))
            words = [speller.word(duration)]
