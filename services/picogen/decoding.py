"""Constrained decoding of one piano bar."""

from collections.abc import Sequence

from pianofi.generation.grammar import BarGrammar
from pianofi.generation.sampler import BarWriter
from pianofi.score.notes import LOWEST_KEY
from pianofi.services.picogen.lead_sheet import SheetBar
from pianofi.services.picogen.words import BAR, DURATION, METRIC, NOTE, PITCH, POSITION, VELOCITY, Speller, tone_of


def write_bar(bar: SheetBar) -> BarWriter:
    speller, grammar = Speller(bar), BarGrammar(bar.brief)
    words = speller.lead_sheet()
    while True:
        allowed = [BAR] * grammar.may_end
        if positions := grammar.positions:
            allowed += [METRIC, *(POSITION[position] for position in positions)]
        pitches: Sequence[int] = grammar.pitches
        if bar.palette and not grammar.forced:
            heard = [pitch for pitch in pitches if bar.palette[grammar.position][pitch % 12]]
            pitches = heard if heard or allowed else pitches
        if pitches:
            allowed += [NOTE, *(PITCH[pitch - LOWEST_KEY] for pitch in pitches), *DURATION, *VELOCITY]
        family, position, *note = yield words, allowed
        if family == BAR:
            return grammar.strikes, []
        if family == METRIC:
            grammar.move_to(POSITION.index(position))
            words = [speller.metric(grammar.position)]
        else:
            tone, forced = tone_of(*note), grammar.forced
            grammar.add(tone := tone._replace(steps=forced.steps) if forced else tone)
            words = [speller.note(grammar.position, tone)]
