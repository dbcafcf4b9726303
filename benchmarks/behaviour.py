"""What the controls do, how sections join, and how the fast chroma ranks covers.

python benchmarks/behaviour.py controls|seams FOLDER
python benchmarks/behaviour.py chroma FOLDER SOUNDFONT
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import soxr
from scipy.stats import spearmanr

import pianofi
from pianofi.audio import SAMPLE_RATE
from pianofi.audio.suffixes import recordings_in
from pianofi.audio.synth import Synth
from pianofi.finishing import finish
from pianofi.generation.bars import to_strikes
from pianofi.generation.sampler import SECTION_BARS
from pianofi.metrics.chroma import audio_chroma, piano_chroma
from pianofi.metrics.pianism import texture
from pianofi.metrics.qmax import qmax
from pianofi.options import Options
from pianofi.score import notes as nt
from pianofi.services.etude.attributes import Attributes, measure
from pianofi.services.etude.extract import dense_notes, source_bars
from pianofi.services.reranker.retrieval import bar_features

studio = pianofi.Pianofi(device="cpu")
experts = {name: studio.shelf.expert(name) for name in ("amt-apc", "picogen", "etude")}


def played(name, song, **options):
    return finish(experts[name].arrange(song, wanted := Options(**options)), song, wanted)


def controls(songs):
    for name in ("amt-apc", "picogen"):
        for style in ("calm", "balanced", "full"):
            covers = [nt.retime(played(name, song, style=style).notes, song.analysis.grid.seconds) for song in songs]
            rate = np.mean([texture(notes)["notes_per_s"] for notes in covers])
            print(f"{name} {style}: {rate:.1f} notes/s, velocity {np.concatenate(covers)['velocity'].mean():.0f}")
    for attribute in Attributes._fields:
        means = [np.mean([statistic(song, attribute, level) for song in songs]) for level in range(3)]
        print(f"etude {attribute} at 0, 1, 2:", np.round(means, 2))


def statistic(song, attribute, level):
    sources = source_bars(dense_notes(song.analysis), song.tune, song.analysis.grid, song.analysis.audible)
    music = to_strikes(experts["etude"].arrange(song, Options(**{attribute: level})), [x.brief.bar for x in sources])
    return np.mean([getattr(measure(x.strikes, y), attribute) for x, y in zip(sources, music, strict=True) if y])


def seams(songs):
    """How much the left hand's pattern changes from bar to bar. AMT-APC has no seams there, and is the control."""
    songs = [replace(song, earlier_bars=np.arange(len(song.earlier_bars))) for song in songs]  # no bar is a copy
    for name in experts:
        at_seams, elsewhere = [], []
        for song in songs:
            grid = song.analysis.grid
            starts = grid.bar_edges[:-1] * 4  # a mark in every bar, so that empty ones keep their place
            bars = bar_features(nt.merge(played(name, song).left, nt.make_notes(starts, starts + 1, 96)), grid)
            change = 1 - (bars[1:] * bars[:-1]).sum(1)
            is_seam = np.arange(1, len(bars)) % SECTION_BARS == 0
            at_seams += list(change[is_seam])
            elsewhere += list(change[~is_seam])
        print(f"{name}: {np.mean(at_seams):.3f} over {len(at_seams)} seams, {np.mean(elsewhere):.3f} elsewhere")


def chroma(songs):
    synth, scores = Synth([Path(sys.argv[3])], 2 * SAMPLE_RATE, reverb=True), []
    for song in songs:
        wanted = song.chroma
        for notes in (played(name, song).sounding() for name in experts):
            rendered = soxr.resample(synth.play(notes, 2 * len(song.samples)), synth.rate, SAMPLE_RATE)
            scores.append(qmax(wanted, [piano_chroma(notes, len(wanted)), audio_chroma(rendered)]))
    same = np.ptp(np.reshape(scores, (len(songs), -1, 2)).argmax(1), axis=1) == 0
    print(
        f"rank correlation {spearmanr(scores).statistic:.3f} over {len(scores)} covers; same winner {same.mean():.0%}"
    )


{"controls": controls, "seams": seams, "chroma": chroma}[sys.argv[1]](
    [*map(studio.song, recordings_in(Path(sys.argv[2])))]
)
