"""From beat and downbeat activations to the song's grid."""

from dataclasses import dataclass, replace

import numpy as np

from pianofi.arrays import Array, moving_average
from pianofi.listener.network import FRAME_RATE
from pianofi.score.grid import TRIPLET, Grid

RATE = 2 * FRAME_RATE  # frames per second at which beats are placed
PERIODS = np.arange(round(RATE * 60 / 215), round(RATE * 60 / 52) + 1)  # frames per beat
TEMPO_CHANGE_COST = 45.0  # per unit of log period, from one beat to the next
EVIDENCE = 1.6
BEAT_BIAS = 1.1  # added to a beat's log odds: the network hedges between a tempo and its double
BRISK_BPM, HASTE_COST = 150, 5.0  # per beat and unit of log tempo above it: a pianist would rather count half
DRIFT = 0.25  # octaves from the main tempo that cost nothing
STRAY_COST, LEVEL_COST = 2.5, 8.0  # per beat beyond that, and on top of it near half or double
GIVEN_TEMPO_COST = 200.0  # per beat and unit of log period away from a tempo that the user gave
SHUFFLE_BPM = 105  # a slower triplet feel is written in compound time
METRES = (3, 4)
TRIPLE_METRE_COST = 0.06  # per beat
ODD_BAR_COST, METRE_CHANGE_COST = 9.0, 16.0
DEFAULT_PERIOD = 0.5  # seconds, where no pulse can be found


@dataclass(frozen=True)
class Pulse:
    """What the grid is found from, per frame."""

    beat: Array  # probability
    downbeat: Array  # logit, given a beat
    onsets: Array  # the strength of note starts

    def downbeat_evidence(self, seconds: Array) -> Array:
        return np.asarray(_at(seconds, self.downbeat) * _at(seconds, self.beat).clip(max=0.3) / 0.3)

    def has_triplet_feel(self, grid: Grid) -> bool:
        """Whether notes start two thirds into the beat more than on the straight steps around it."""
        half, two_thirds, three_quarters = (
            _at(grid.edges[:-1] + share * np.diff(grid.edges), self.onsets).mean() for share in (0.5, TRIPLET, 0.77)
        )
        return bool(two_thirds > 1.15 * half and two_thirds > 0.9 * three_quarters)


def _at(seconds: Array, per_frame: Array) -> Array:
    return np.asarray(np.interp(seconds * FRAME_RATE, np.arange(len(per_frame)), per_frame))


def track_grid(pulse: Pulse, bpm: float | None = None) -> Grid:
    """The grid over the whole recording, at about `bpm` if that is given."""
    if bpm is None:
        frames = _on_one_level(pulse.beat)
    else:
        frames = _best_beats(pulse.beat, GIVEN_TEMPO_COST * (np.abs(np.log(PERIODS * bpm / 60 / RATE)) - 0.03).clip(0))
    edges = _spanning(_steadied(_refined(frames / RATE, pulse.beat)), len(pulse.beat) / FRAME_RATE)
    grid = Grid(edges, _bar_positions(pulse.downbeat_evidence(edges[:-1])))
    return replace(grid, swing=TRIPLET, compound=grid.tempo_bpm < SHUFFLE_BPM) if pulse.has_triplet_feel(grid) else grid


def _on_one_level(beat: Array) -> Array:
    """Frames of the beats. A first pass finds the main tempo, and a second keeps quiet or busy passages at it."""
    haste = HASTE_COST * np.log(RATE * 60 / PERIODS / BRISK_BPM).clip(0)
    beats = _best_beats(beat, haste)
    if len(periods := np.diff(beats)) < 4:
        return beats
    main = np.median(np.repeat(periods, periods))
    if 1.5 * main <= PERIODS[-1] and _repetition(beat, 1.5 * main) > _repetition(beat, main):
        main *= 1.5  # compound time, whose threes were counted in twos
    octaves = np.abs(np.log2(PERIODS / main))
    if octaves[periods - PERIODS[0]].max() < DRIFT:
        return beats
    return _best_beats(beat, STRAY_COST * (octaves > DRIFT) + LEVEL_COST * (np.abs(octaves - 1) < 0.2))


def _repetition(beat: Array, period: float) -> float:
    """How well the activation matches itself about a period later."""
    frames = np.arange(len(beat))
    lags = (period + np.arange(-1, 1.5, 0.5)) * FRAME_RATE / RATE
    return max(float(beat @ np.interp(frames + lag, frames, beat, right=0)) for lag in lags)


def _best_beats(beat: Array, costs: Array) -> Array:
    """Viterbi over (frame of a beat, period that led to it). Blocks shorter than any period are solved at once."""
    probability = np.interp(np.arange(2 * len(beat)) / 2, np.arange(len(beat)), beat).clip(0.01, 0.95)
    gain = EVIDENCE * (np.log(probability / (1 - probability)) + BEAT_BIAS)
    gain = np.maximum(gain, gain * 0.5)  # a rest on a beat is no reason to change the tempo
    change = TEMPO_CHANGE_COST * np.abs(np.log(PERIODS[:, None] / PERIODS))
    change *= np.where(np.abs(PERIODS[:, None] - PERIODS) == 1, 0.4, 1)  # a steady tempo lies between two periods
    longest, columns = PERIODS[-1], np.arange(len(PERIODS))
    onward = np.full((longest + len(gain), len(PERIODS)), -np.inf)  # best score on leaving a beat with each period
    onward[:longest] = 0
    previous = np.zeros((len(gain), len(PERIODS)), np.uint8)
    for start in range(0, len(gain), PERIODS[0]):
        frames = np.arange(start, min(start + PERIODS[0], len(gain)))
        arriving = onward[longest + frames[:, None] - PERIODS, columns] + gain[frames, None] - costs
        previous[frames] = best = (arriving[:, None, :] - change).argmax(2)
        onward[longest + frames] = np.take_along_axis(arriving, best, 1) - change[columns, best]
    tail = np.where(np.arange(longest, 0, -1)[:, None] <= PERIODS, onward[-longest:], -np.inf)
    row, period = divmod(int(tail.argmax()), len(PERIODS))
    frame, beats = len(gain) - longest + row, []
    while frame >= 0:
        beats.append(frame)
        period = int(previous[frame, period])
        frame -= PERIODS[period]
    return np.array(beats[::-1])


def _refined(beats: Array, beat: Array) -> Array:
    """Each beat moved to the centre of the activation around it."""
    offsets = np.linspace(-0.05, 0.05, 11)
    weights = _at(beats[:, None] + offsets, beat) ** 3 + 1e-3
    return np.asarray(beats + weights @ offsets / weights.sum(1))


def _steadied(beats: Array) -> Array:
    """Jitter of up to 25 ms taken out, by drawing each beat to the mean of it and its six neighbours."""
    if len(beats) < 8:
        return beats
    mirrored = np.pad(beats, 3, mode="reflect", reflect_type="odd")
    return np.asarray(beats + (moving_average(mirrored, 7)[3:-3] - beats).clip(-0.025, 0.025))


def _spanning(beats: Array, duration: float) -> Array:
    """Beats continued at their outer tempos, from the first that is not before 0 to past the end."""
    if len(beats) < 2:
        return np.arange(0, duration + DEFAULT_PERIOD, DEFAULT_PERIOD)
    first, last = beats[1] - beats[0], beats[-1] - beats[-2]
    before = beats[0] - first * np.arange(int((beats[0] + 0.04) / first), 0, -1)
    after = beats[-1] + last * np.arange(1, max(int((duration - beats[-1]) / last), 0) + 2)
    return np.concatenate([before, beats, after]).clip(0)


def _bar_positions(evidence: Array) -> Array:
    """Viterbi over (metre, place in the bar), given each beat's log odds of being a downbeat."""
    metres, places = np.array([(metre, place) for metre in METRES for place in range(metre)]).T
    ends, same = (places == metres - 1)[:, None], metres[:, None] == metres
    cost = np.full((len(places), len(places)), np.inf)
    cost[same & (places == 0) & (places[:, None] >= 1)] = ODD_BAR_COST
    cost[~same & ends & (places == 0)] = METRE_CHANGE_COST
    cost[same & (places == (places[:, None] + 1) % metres[:, None])] = 0
    # Against the prior odds of one beat in four, so that a beat with no evidence favours neither metre.
    scores = np.where(evidence == 0, 0, evidence + np.log(3))[:, None] * (places == 0) - TRIPLE_METRE_COST * (
        metres == 3
    )
    total, previous = scores[0], np.zeros(scores.shape, int)
    for beat in range(1, len(scores)):
        options = total[:, None] - cost
        previous[beat], total = options.argmax(0), options.max(0) + scores[beat]
    path = [int(total.argmax())]
    for choices in previous[:0:-1]:
        path.append(choices[path[-1]])
    return np.asarray(places[path[::-1]])
