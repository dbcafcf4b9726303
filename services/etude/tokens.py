"""Tiny-REMI: a bar is Bar_BOS, then each position with its notes (pitch, duration) from high to low, then Bar_EOS.

A word is a token with its side (X or Y) and the bar's attribute bins. On the Y side it also carries what X is
sounding at its position, which a decoder this small would otherwise spend most of its training learning to look up.
"""

from collections.abc import Iterable, Sequence

from pianofi.generation.bars import POSITIONS, Strikes, Tone
from pianofi.generation.vocabulary import IGNORED, Vocabulary, Word, padded
from pianofi.score.notes import KEYS, LOWEST_KEY
from pianofi.services.etude.attributes import Attributes, sounding
from pianofi.services.etude.extract import SourceBar

SLOTS = 22
DURATIONS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)  # steps
VELOCITY = 72  # tokens have none
MAX_CLASSES = 6

VOCABULARY = Vocabulary()
BAR_BOS, BAR_EOS = VOCABULARY.field(2)
POSITION = VOCABULARY.field(POSITIONS)
NOTE = VOCABULARY.field(KEYS)
DURATION = VOCABULARY.field(len(DURATIONS))
TOKENS = range(BAR_BOS, DURATION.stop)
SOURCE, TARGET, STRUCK_HERE = VOCABULARY.field(3)
BINS = [VOCABULARY.field(3) for _ in Attributes._fields]
AT, BAR_END, NEXT_TUNE, NEXT_SOURCE = (VOCABULARY.field(POSITIONS + 1) for _ in range(4))
SOUNDING = VOCABULARY.field(12)
LOWEST, TUNE, OF_NOTE = (VOCABULARY.field(KEYS) for _ in range(3))
for keys in (NOTE, LOWEST, TUNE, OF_NOTE):
    VOCABULARY.share_pitch_classes(keys)

_DURATION_IDS = [
    DURATION[min(range(10), key=lambda i: abs(DURATIONS[i] - steps))] for steps in range(DURATIONS[-1] + 1)
]


def duration_token(steps: int) -> int:
    return _DURATION_IDS[min(steps, DURATIONS[-1])]


def to_tokens(strikes: Strikes) -> list[int]:
    tokens = [BAR_BOS]
    for position, tones in strikes.items():
        tokens.append(POSITION[position])
        for tone in tones:
            tokens += [NOTE[tone.pitch - LOWEST_KEY], duration_token(tone.steps)]
    return [*tokens, BAR_EOS]


def tone_of(note: int, duration: int) -> Tone:
    return Tone(LOWEST_KEY + NOTE.index(note), DURATIONS[DURATION.index(duration)], VELOCITY)


class Speller:
    """Turns the tokens of one (X, Y) pair into words, in order."""

    def __init__(self, bar: SourceBar, bins: Sequence[int]) -> None:
        self.bar = bar
        stop = bar.brief.bar.positions.stop
        self._pair = [BAR_END[stop], *(field[value] for field, value in zip(BINS, bins, strict=True))]
        self._target = [self._context(position) for position in range(stop)]
        self._position, self._previous = bar.brief.bar.positions.start, BAR_BOS

    def source(self) -> list[Word]:
        """All of X."""
        return [self.word(token, SOURCE) for token in to_tokens(self.bar.strikes)]

    def word(self, token: int, side: int = TARGET) -> Word:
        if token in POSITION or token == BAR_BOS:
            self._position = POSITION.index(token) if token in POSITION else self.bar.brief.bar.positions.start
        ids = [token, side, AT[self._position], *self._pair]
        if token in DURATION:
            ids.append(OF_NOTE[NOTE.index(self._previous)])
        self._previous = token
        return padded(ids + self._target[self._position] if side == TARGET else ids, SLOTS)

    def _context(self, position: int) -> list[int]:
        brief, strikes = self.bar.brief, self.bar.strikes
        top = brief.top[position]
        pitches = sorted(pitch for pitch in sounding(strikes, position) if pitch != top)
        following = next((later for later in strikes if later > position), POSITIONS)
        ids = [NEXT_TUNE[brief.next_tune(position)], NEXT_SOURCE[following]]
        ids += list(dict.fromkeys(SOUNDING[pitch % 12] for pitch in pitches))[:MAX_CLASSES]
        ids += [LOWEST[pitch - LOWEST_KEY] for pitch in pitches[:1]]
        ids += [STRUCK_HERE] * (len(strikes.get(position, ())) > (position in brief.tune))
        return [*ids, TUNE[top - LOWEST_KEY]] if top else ids


def encode(
    sources: Iterable[SourceBar], music: Iterable[Strikes], bins: Iterable[Sequence[int]]
) -> tuple[list[Word], list[list[int]]]:
    """Eq. 3's mix X1 Y1 X2 Y2 ..., and the tokens to predict: those of Y, less the tune's, which are given."""
    words: list[Word] = []
    targets: list[int] = []
    for bar, strikes, levels in zip(sources, music, bins, strict=True):
        speller, tokens = Speller(bar, levels), to_tokens(strikes)
        words += [*speller.source(), *(speller.word(token) for token in tokens)]
        tokens[0] = IGNORED
        for position in bar.brief.tune:
            start = tokens.index(POSITION[position]) + 1
            tokens[start : start + 2] = IGNORED, IGNORED
        targets += [IGNORED] * (len(words) - len(targets) - len(tokens)) + tokens
    return words, [[target] for target in targets]
