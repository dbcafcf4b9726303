"""What may come next in a bar of piano music, whatever tokens spell it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pianofi.arrays import Array
from pianofi.generation.bars import POSITIONS, Bar, Strikes, Tone, to_strikes
from pianofi.score import notes as nt
from pianofi.score.notes import HIGHEST_KEY, LOWEST_KEY, Notes

MAX_STRIKE = 6


@dataclass(frozen=True)
class Brief:
    """What a bar must respect."""

    bar: Bar
    tune: Strikes  # one tone each
    top: list[int]  # by position, the tune's sounding pitch or 0
    audible: list[int]  # the positions at which the song plays

    def next_tune(self, position: int) -> int:
        """Where the tune's next note starts, or POSITIONS."""
        return next((later for later in self.tune if later > position), POSITIONS)


def briefs_of(tune: Notes, bars: Sequence[Bar], audible: Array | None = None) -> list[Brief]:
    """`audible` says for each step whether the song plays; by default it always does."""
    length = bars[-1].steps.stop
    heard = np.ones(length, bool) if audible is None else audible
    top = nt.contour(tune, length).tolist()
    briefs = []
    for bar, strikes in zip(bars, to_strikes(tune, bars), strict=True):
        playing = [position for position in bar.positions if heard[bar.origin + position]]
        kept = {position: tones for position, tones in strikes.items() if position in playing}
        briefs.append(Brief(bar, kept, [0] * bar.positions.start + top[bar.steps], playing))
    return briefs


def accompanied(tune: Notes, accompaniment: Notes, bars: Sequence[Bar]) -> list[Strikes]:
    """A training target in the grammar's order: the tune, and whatever fits under it."""
    length = bars[-1].steps.stop
    rest = nt.excerpt(accompaniment, 0, length)
    top = nt.contour(tune, length)[rest["onset"].astype(int)]
    music = to_strikes(nt.merge(tune, rest[(top == 0) | (rest["pitch"] < top)]), bars)
    return [{at: tones[:1] + tones[1:][1 - MAX_STRIKE :] for at, tones in strikes.items()} for strikes in music]


class BarGrammar:
    """Positions only rise and pitches only fall, so every bar ends.

    No note of the tune can be skipped or covered, nothing is struck in silence, and a bar in which the song plays
    opens with accompaniment.
    """

    def __init__(self, brief: Brief) -> None:
        self.brief = brief
        self.strikes: Strikes = {}
        self.position = -1

    @property
    def forced(self) -> Tone | None:
        """The note of the tune, if that must come next."""
        waiting = self.position in self.brief.tune and not self.strikes[self.position]
        return self.brief.tune[self.position][0] if waiting else None

    @property
    def pitches(self) -> range:
        """The pitches that may be added to the current strike."""
        if self.position < 0 or len(tones := self.strikes[self.position]) >= MAX_STRIKE:
            return range(0)
        if forced := self.forced:
            return range(forced.pitch, forced.pitch + 1)
        return range(LOWEST_KEY, tones[-1].pitch if tones else self.brief.top[self.position] or HIGHEST_KEY + 1)

    @property
    def positions(self) -> list[int]:
        """The positions at which the next strike may be."""
        if self.position < 0:
            return self.brief.audible[:1]
        latest = self.brief.next_tune(self.position) if self._strike_is_whole else -1
        return [position for position in self.brief.audible if self.position < position <= latest]

    @property
    def may_end(self) -> bool:
        if self.position < 0:
            return not self.brief.audible
        return self._strike_is_whole and self.brief.next_tune(self.position) == POSITIONS

    def move_to(self, position: int) -> None:
        self.position, self.strikes[position] = position, []

    def add(self, tone: Tone) -> None:
        self.strikes[self.position].append(tone)

    @property
    def _strike_is_whole(self) -> bool:
        opening_under_tune = len(self.strikes) == 1 and self.position in self.brief.tune
        return len(self.strikes[self.position]) > opening_under_tune or not self.pitches
