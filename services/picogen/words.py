"""Compound words: a lead-sheet bar, then the piano bar that is played from it.

A word is a bar line, a position in the bar, or a note. Beside its own slots, each carries the chord and the tune at
its position, which a performer this small would otherwise spend most of its training learning to look up.
"""

import math
from collections.abc import Iterable

import numpy as np

from pianofi.generation.bars import POSITIONS, Strikes, Tone
from pianofi.generation.vocabulary import IGNORED, Vocabulary, Word, padded
from pianofi.score.grid import STEPS_PER_BEAT
from pianofi.score.harmony import CHORD_TONES, NO_CHORD, QUALITIES
from pianofi.score.notes import KEYS, LOWEST_KEY
from pianofi.services.picogen.lead_sheet import SheetBar

SLOTS = 22
VOCABULARY = Vocabulary()
BAR, METRIC, NOTE = FAMILY = VOCABULARY.field(3)
POSITION = VOCABULARY.field(POSITIONS)
PITCH = VOCABULARY.field(KEYS)
DURATION = VOCABULARY.field(32)  # steps, from 1
VELOCITY = VOCABULARY.field(32)  # in fours
PREDICTED = (FAMILY, POSITION, PITCH, DURATION, VELOCITY)
SOURCE, TARGET = VOCABULARY.field(2)
TEMPO = VOCABULARY.field(17)  # 32 to 224 in twelves
BAR_END = VOCABULARY.field(POSITIONS + 1)
QUALITY, ROOT, BASS, CHORD_TONE = (VOCABULARY.field(count) for count in (len(QUALITIES) + 1, 12, 12, 12))
TUNE, NEXT_TUNE, NEXT_CHORD = (VOCABULARY.field(count) for count in (KEYS, POSITIONS + 1, POSITIONS + 1))
DENSITY, TOUCH, REGISTER = (VOCABULARY.field(count) for count in (14, 16, 8))
VOCABULARY.share_pitch_classes(PITCH)
VOCABULARY.share_pitch_classes(TUNE)
THICKNESS, LENGTH = VOCABULARY.field(8), VOCABULARY.field(8)

_CHORD_IDS = [
    [QUALITY[chord // 12], *([ROOT[chord % 12]] * (chord != NO_CHORD)), *(CHORD_TONE[t] for t in np.flatnonzero(tones))]
    for chord, tones in enumerate(CHORD_TONES)
]
UNPREDICTED = [IGNORED] * len(PREDICTED)


def _nearest(field: range, value: float) -> int:
    return field[min(max(round(value), 0), len(field) - 1)]


class Speller:
    """Spells the words of one bar."""

    def __init__(self, bar: SheetBar) -> None:
        self.bar = bar
        harmony, positions, direction = bar.harmony, bar.brief.bar.positions, bar.direction
        self._changes = [beat * STEPS_PER_BEAT for beat in range(1, len(harmony)) if harmony[beat] != harmony[beat - 1]]
        self._opening = [_nearest(TEMPO, (bar.tempo_bpm - 32) / 12), BAR_END[positions.stop]]
        self._direction = [
            TARGET,
            _nearest(DENSITY, 4 * math.sqrt(direction.density)),
            _nearest(THICKNESS, 4 * math.log2(direction.thickness)),
            _nearest(LENGTH, 2 * math.log2(direction.length)),
            _nearest(TOUCH, direction.touch / 8),
            _nearest(REGISTER, (direction.bass_register - 29) / 3),
        ]
        self._at = [self._context(position) for position in range(positions.stop)]

    def lead_sheet(self) -> list[Word]:
        """The source bar, and the bar line that opens the piano's."""
        brief = self.bar.brief
        words = [[BAR, SOURCE, *self._opening]]
        for position in sorted({brief.bar.positions.start, *self._changes, *brief.tune}):
            words.append([METRIC, SOURCE, *self._at[position]])
            words += [[NOTE, SOURCE, POSITION[position], *note_ids(tone)[:2]] for tone in brief.tune.get(position, ())]
        words.append([BAR, *self._direction, *self._opening])
        return [padded(word, SLOTS) for word in words]

    def metric(self, position: int) -> Word:
        return padded([METRIC, *self._at[position], *self._direction], SLOTS)

    def note(self, position: int, tone: Tone) -> Word:
        return padded([NOTE, *self._at[position], *self._direction, *note_ids(tone)], SLOTS)

    def _context(self, position: int) -> list[int]:
        brief = self.bar.brief
        chord, bass = self.bar.harmony[position // STEPS_PER_BEAT]
        change = next((later for later in self._changes if later > position), brief.bar.positions.stop)
        ids = [POSITION[position], *_CHORD_IDS[chord], NEXT_CHORD[change], NEXT_TUNE[brief.next_tune(position)]]
        ids += [BASS[bass]] * (chord != NO_CHORD)
        return [*ids, TUNE[brief.top[position] - LOWEST_KEY]] if brief.top[position] else ids


def note_ids(tone: Tone) -> list[int]:
    return [PITCH[tone.pitch - LOWEST_KEY], _nearest(DURATION, tone.steps - 1), _nearest(VELOCITY, tone.velocity // 4)]


def tone_of(pitch: int, duration: int, velocity: int) -> Tone:
    return Tone(LOWEST_KEY + PITCH.index(pitch), DURATION.index(duration) + 1, 4 * VELOCITY.index(velocity) + 2)


def encode(sheet: Iterable[SheetBar], music: Iterable[Strikes]) -> tuple[list[Word], list[list[int]]]:
    """Interleaved bars, and what to predict of each word. The tune's pitches and lengths are given, not predicted."""
    words: list[Word] = []
    targets: list[list[int]] = []
    for bar, strikes in zip(sheet, music, strict=True):
        speller = Speller(bar)
        source = speller.lead_sheet()
        targets += [[BAR, *UNPREDICTED[1:]] if words else UNPREDICTED, *[UNPREDICTED] * (len(source) - 1)]
        words += source
        for position, tones in strikes.items():
            words.append(speller.metric(position))
            targets.append([METRIC, POSITION[position], *UNPREDICTED[2:]])
            for index, tone in enumerate(tones):
                ids = note_ids(tone)
                words.append(speller.note(position, tone))
                given = index == 0 and position in bar.brief.tune
                targets.append([*UNPREDICTED[1:], ids[2]] if given else [NOTE, IGNORED, *ids])
    return words, targets
