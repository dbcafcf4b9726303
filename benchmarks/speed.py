"""Pianofi's speed against its peers, in one run: python benchmarks/speed.py SONG...

Figures are CPU seconds per second of audio, warm, on one thread. Both peers have random weights, which cost the same
as trained ones. Needs the `train` extra, which brings transformers.
"""

import json
import sys
import time
from collections import Counter

import torch
from transformers import Pop2PianoConfig, Pop2PianoForConditionalGeneration

import pianofi
from pianofi.hft.inference import FRAME_RATE
from pianofi.hft.network import BANDS, MARGIN, WINDOW, Hft

SEGMENTS, SEGMENT_SECONDS, SEGMENT_FRAMES, TOKENS = 45, 2, 44, 56


def cpu_seconds(work, repeats=1):
    """The least of several runs."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


@torch.inference_mode()
def pop2piano():
    """Its network alone, on one batch of two-second segments."""
    model = Pop2PianoForConditionalGeneration(Pop2PianoConfig(decoder_start_token_id=0)).eval()
    features = torch.randn(SEGMENTS, SEGMENT_FRAMES, model.config.d_model)
    model.generation_config.composer_to_feature_token = {f"composer{n + 1}": 2052 + n for n in range(21)}
    seconds = cpu_seconds(lambda: model.generate(features, min_new_tokens=TOKENS, max_new_tokens=TOKENS), 2)
    return seconds / (SEGMENTS * SEGMENT_SECONDS)


@torch.inference_mode()
def amt_apc():
    network, window = Hft(styled=True).eval(), torch.randn(WINDOW + 2 * MARGIN, BANDS)
    return cpu_seconds(lambda: network(window, torch.rand(24))) / (WINDOW / FRAME_RATE)


def ours(expert, stages):
    """From the file to the MIDI file's bytes."""
    seconds = []

    def work():
        for song in songs:
            cover = studio.cover(song, expert=expert)
            assert cover.midi
            stages.update(cover.timings)
            seconds.append(cover.duration_s)

    spent = cpu_seconds(work) / sum(seconds)
    for stage in stages:
        stages[stage] = round(stages[stage] / sum(seconds), 4)
    return spent


torch.set_num_threads(1)
studio, songs, stages = pianofi.Pianofi(device="cpu"), sys.argv[1:], Counter()
studio.cover(songs[0], end=10)
peers = {"pop2piano": pop2piano(), "amt-apc": amt_apc()}
ensemble, single = ours("ensemble", stages), ours("amt-apc", Counter())
ratios = {
    "ensemble_of_pop2piano": ensemble / peers["pop2piano"],
    "ensemble_of_amt_apc": ensemble / peers["amt-apc"],
    "one_expert_of_pop2piano": single / peers["pop2piano"],
}
figures = peers | {"ensemble": ensemble, "one_expert": single} | ratios
print(json.dumps({name: round(value, 4) for name, value in figures.items()} | {"stages": stages}, indent=1))
