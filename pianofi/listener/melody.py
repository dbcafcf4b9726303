"""From melody activations to notes on the grid."""

import itertools
from typing import Any

import numpy as np

from pianofi.arrays import Array, best_path, moving_average, runs, span_means
from pianofi.listener.activations import NoteActivations
from pianofi.listener.consensus import with_repeats
from pianofi.listener.network import FRAME_RATE, REST
from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT, Grid
from pianofi.score.harmony import Key
from pianofi.score.notes import KEYS, LOWEST_KEY, Notes

SUNG_SECONDS = 5  # around a frame, in which singing makes it part of a sung passage
REST_WEIGHT = 0.3  # a missed note loses the tune, where a held one only fills a breath
OUT_OF_KEY_COST = 0.55  # per frame
CHANGE_COST = 3.2
ONSET_RELIEF = 1.2  # how far a heard onset lowers the cost of a change
REPEAT_THRESHOLDS = (0.4, 0.18)  # played, and sung: a syllable starts less clearly than a struck note
STEP_COSTS = (0.0, 0.8, 0.15, 0.8)  # for a note that starts on each step of the beat
TIMING_SPREAD = 0.055  # seconds by which a singer misses the grid
SPOKEN_SECONDS, LONE_SECONDS = 8, 1.5
FAINT, OFF_SCALE_WEIGHT = 0.13, 1.0  # a line must be heard as notes this well, and better the more it strays
SCALES = np.array([Key(tonic, False).scale for tonic in range(12)])
DROP_COST = 9.0  # per second of a note that gets no step of its own


def decode_melody(heard: NoteActivations, grid: Grid, key: Key) -> Notes:
    """The tune in grid steps: the voice in sung passages, and the leading instrument between them."""
    notes = free_notes(heard, key, grid)
    return _on_grid(notes[_is_tuneful(notes, heard)], grid)


def _is_tuneful(notes: Notes, heard: NoteActivations) -> Array:
    """False for rap, shouts and drums, which are faint as notes and keep to no scale, and for lone notes."""
    frames = np.arange(len(heard.frame))
    line = np.maximum(heard.voice, heard.melody).argmax(1)
    is_on = line != REST
    strength = heard.frame[frames, line.clip(max=KEYS - 1)] * is_on
    in_scale = SCALES[:, (LOWEST_KEY + line) % 12].T & is_on[:, None]
    means = moving_average(np.column_stack([is_on, strength, in_scale]), SPOKEN_SECONDS * FRAME_RATE)
    shares = means[:, 1:] / (means[:, :1] + 1e-6)
    is_spoken = (means[:, 0] > 0.1) & (
        shares[:, 0] < FAINT + OFF_SCALE_WEIGHT * (1 - shares[:, 1:].max(1)).clip(max=0.25)
    )
    gaps = np.concatenate([[np.inf], notes["onset"][1:] - notes["offset"][:-1], [np.inf]])[: len(notes) + 1]
    is_lone = (np.minimum(gaps[:-1], gaps[1:]) > LONE_SECONDS) & (notes["offset"] - notes["onset"] < LONE_SECONDS / 3)
    return np.asarray(~is_spoken[(notes["onset"] * FRAME_RATE).astype(int).clip(max=len(frames) - 1)] & ~is_lone)


def free_notes(heard: NoteActivations, key: Key, grid: Grid | None = None) -> Notes:
    """The tune in seconds. With a grid, its repeats are heard together."""
    singing = moving_average(1 - heard.voice[:, REST], SUNG_SECONDS * FRAME_RATE)
    voice_share = (singing / 0.3).clip(0, 0.7).astype(np.float32)[:, None]
    probability = voice_share * heard.voice + (1 - voice_share) * heard.melody
    probability, struck = (
        with_repeats(probability, heard.melody_onset, grid) if grid else (probability, heard.melody_onset)
    )
    probability[:, REST] *= REST_WEIGHT
    scores = np.log(probability / probability.sum(1, keepdims=True) + 2e-3)
    scores[:, :KEYS] -= OUT_OF_KEY_COST * ~key.scale[(LOWEST_KEY + np.arange(KEYS)) % 12]
    onset = (probability[:, :KEYS] * struck).sum(1) / (probability[:, :KEYS].sum(1) + 0.05)
    path = best_path(scores, CHANGE_COST - ONSET_RELIEF * (onset / 0.4).clip(max=1))
    thresholds, rows = np.interp(voice_share[:, 0], (0, 0.7), REPEAT_THRESHOLDS), []
    for start, end in zip(*runs(path), strict=True):
        if path[start] != REST:
            strength = struck[start:end, path[start]]
            peaks = (
                (strength[1:-1] > strength[:-2])
                & (strength[1:-1] >= strength[2:])
                & (strength[1:-1] > thresholds[start])
            )
            edges = [start, *(start + i for i in np.flatnonzero(peaks) + 1 if 3 <= i < end - start - 2), end]
            for first, last in itertools.pairwise(edges):
                time = _onset_time(struck[:, path[start]], first)
                rows.append((time, (last - 0.5) / FRAME_RATE, LOWEST_KEY + path[start], 80))
    return nt.from_rows(rows)


def _onset_time(strength: Array, frame: int) -> float:
    """Seconds at the centre of the onset activation around the frame where a note was found to start."""
    frames = np.arange(max(frame - 1, 0), min(frame + 2, len(strength)))
    weights = strength[frames] ** 2 + 1e-4
    return float(weights @ frames / weights.sum() / FRAME_RATE)


def _on_grid(notes: Notes, grid: Grid) -> Notes:
    """Give each note a step of its own, near its onset and preferably a strong one; drop slides that find none."""
    below = np.floor(grid.steps(notes["onset"])).astype(int)
    steps = (below[:, None] + np.arange(-1, 3)).clip(0, grid.step_count - 1)
    costs = 0.5 * ((grid.step_edges[steps] - notes["onset"][:, None]) / TIMING_SPREAD) ** 2
    costs += np.take(STEP_COSTS, steps % STEPS_PER_BEAT)
    dropping = DROP_COST * (notes["offset"] - notes["onset"]) + costs.min(1)
    # The best choice so far for each last step taken, as (cost, linked list of (note, step)).
    best: dict[int, tuple[float, tuple[Any, ...]]] = {-1: (0.0, ())}
    for index, (options, prices) in enumerate(zip(steps.tolist(), costs.tolist(), strict=True)):
        following = {last: (cost + dropping[index], chain) for last, (cost, chain) in best.items()}
        for step, price in zip(options, prices, strict=True):
            earlier = [choice for last, choice in best.items() if last < step]
            if earlier:
                cost, chain = min(earlier, key=lambda choice: choice[0])
                if step not in following or cost + price < following[step][0]:
                    following[step] = (cost + price, (chain, index, step))
        best = dict(sorted(following.items(), key=lambda item: item[1][0])[:6])
    chain = next(iter(best.values()))[1]
    rows: list[Any] = []
    while chain:
        chain, index, step = chain
        rows.append((step, max(np.ceil(grid.steps(notes["offset"][index]) - 0.3), step + 1), notes["pitch"][index], 80))
    return nt.monophonic(nt.from_rows(rows))


def decode_bass(heard: NoteActivations, grid: Grid) -> Notes:
    """The bass line in grid steps."""
    probability = span_means(heard.bass, grid.step_edges * FRAME_RATE)
    path = best_path(np.log(probability + 5e-3), 2.0)
    starts, ends = runs(path)
    line = nt.make_notes(starts, ends, LOWEST_KEY + path[starts])
    return np.asarray(line[line["pitch"] != LOWEST_KEY + REST])
