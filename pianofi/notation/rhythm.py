"""Bars, and how a span of steps in one is written so that the beats stay visible."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

from pianofi.score.grid import STEPS_PER_BEAT, STRAIGHT, Grid

BEAT = 12  # MusicXML divisions
# By length in demisemiquavers, the note value and whether it is dotted.
VALUES = {
    length + dots * length // 2: (name, bool(dots))
    for name, length in (("16th", 2), ("eighth", 4), ("quarter", 8), ("half", 16), ("whole", 32))
    for dots in (0, 1)
}
FLAGS = {"eighth": 1, "16th": 2}


class Value(NamedTuple):
    """One written note or rest."""

    start: int  # steps of the grid
    end: int
    divisions: int
    name: str
    dotted: bool
    triplet: bool


@dataclass(frozen=True)
class Bar:
    grid: Grid
    origin: int  # the step of its first beat, which a pickup bar lacks
    start: int
    end: int

    @property
    def beats(self) -> int:
        return (self.end - self.origin) // STEPS_PER_BEAT

    def divisions(self, start: int, end: int) -> int:
        within = (0, 3, 6, 9) if self.grid.swing == STRAIGHT else (0, 4, 8, 10)
        first, last = (step // STEPS_PER_BEAT * BEAT + within[step % STEPS_PER_BEAT] for step in (start, end))
        return last - first

    def values(self, start: int, end: int, is_rest: bool = False) -> list[Value]:
        """The fewest values, from the left, that fill the span."""
        values = []
        while start < end:
            values.append(next(filter(None, (self._value(start, stop, is_rest) for stop in range(end, start, -1)))))
            start = values[-1].end
        return values

    def _value(self, start: int, end: int, is_rest: bool) -> Value | None:
        at, until, divisions = start - self.origin, end - self.origin, self.divisions(start, end)
        whole_beats = at % STEPS_PER_BEAT == until % STEPS_PER_BEAT == 0
        triplet = self.grid.swing != STRAIGHT and not self.grid.compound and not whole_beats
        length, remainder = divmod(divisions * (12 if self.grid.compound or triplet else 8), BEAT)
        if remainder or length not in VALUES:
            return None
        if at // STEPS_PER_BEAT == (until - 1) // STEPS_PER_BEAT:
            is_clear = not is_rest or (at % 2 == 0 or until - at == 1 or until % STEPS_PER_BEAT == 0)
        elif is_rest:
            is_clear = whole_beats and self.beats == 4 and until - at == 8 and at % 8 == 0
        elif self.beats == 4 and 0 < at < 8 < until:
            is_clear = whole_beats and at == 4
        else:
            is_clear = whole_beats or (self.grid.swing == STRAIGHT and at % 2 == until % 2 == 0 and until - at <= 6)
        return Value(start, end, divisions, *VALUES[length], triplet) if is_clear else None


def bars_between(grid: Grid, first_step: int, last_step: int) -> list[Bar]:
    """The bars that hold these steps. A first one that is at least half empty is a pickup, and the last is whole."""
    bars = []
    for first, last in itertools.pairwise(grid.bar_edges.tolist()):
        origin = first - int(grid.positions[first])
        last = max(last, origin + grid.metre) if last == grid.beat_count else last
        if last * STEPS_PER_BEAT > first_step and first * STEPS_PER_BEAT <= last_step:
            entry = first_step // STEPS_PER_BEAT
            first = entry if entry >= first and (first > origin or 2 * (entry - origin) >= last - origin) else first
            bars.append(Bar(grid, origin * STEPS_PER_BEAT, first * STEPS_PER_BEAT, last * STEPS_PER_BEAT))
    return bars


def beams(bar: Bar, values: list[Value | None]) -> list[list[str]]:
    """For each value of a voice, where None is a rest, what its first and second beams do."""
    flags = [FLAGS.get(value.name, 0) if value else 0 for value in values]

    def group(value: Value) -> int:
        beat = (value.start - bar.origin) // STEPS_PER_BEAT
        half = [
            each.name for each in values if each and (each.start - bar.origin) // 8 == beat // 2 and not each.dotted
        ]
        return beat // 2 * 2 if bar.beats == 4 and bar.grid.swing == STRAIGHT and half == ["eighth"] * 4 else beat

    groups = [
        None,
        *(group(value) if value and count else None for value, count in zip(values, flags, strict=True)),
        None,
    ]
    result = []
    for index, count in enumerate(flags):
        before, own, after = groups[index : index + 3]
        left = flags[index - 1] if own is not None and before == own else 0
        right = flags[index + 1] if own is not None and after == own else 0
        states = {(True, True): "continue", (False, True): "begin", (True, False): "end"}
        hook = "backward hook" if left else "forward hook"
        result.append(
            [states.get((left > level, right > level), hook) for level in range(count if left or right else 0)]
        )
    return result
