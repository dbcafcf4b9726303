"""`pianofi data`: from the corpora's folders to a cache of clips. A rerun adds only what is missing."""

import itertools
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np

from pianofi.audio.suffixes import recordings_in
from pianofi.errors import UsageError
from pianofi.files import sha256_of, write_atomically
from pianofi.listener.listener import Listener
from pianofi.training import listened, recorded, rendered
from pianofi.training.augment import OFFLINE, offline_variant
from pianofi.training.band.parts import Band
from pianofi.training.band.render import Renderer
from pianofi.training.clips import Clip, clip_path, clip_paths, load_clip, piece_arrays, piece_of
from pianofi.training.corpora.grooves import Groove
from pianofi.training.corpora.singing import Singing, mir1k_group
from pianofi.training.piece import Piece
from pianofi.training.split import TRAINING_SPLITS

Task: TypeAlias = tuple[Path, Callable[[], Clip]]  # where a clip belongs, and how to make it

SOLO_PIANO_SHARE = 0.14
MIN_ARRANGED_NOTES = 30


def rendering_tasks(
    cache: Path, sources: Sequence[Sequence[Piece | Band]], grooves: list[Groove], renderer: Renderer, count: int
) -> Iterator[Task]:
    """`count` excerpts, taken from each source in turn. An excerpt's name seeds everything about it."""
    if not sources:
        raise UsageError("no pieces were found in the given folders")
    orders = [np.random.default_rng(0).permutation(len(source)) for source in sources]
    for index, (source, order) in zip(range(count), itertools.cycle(zip(sources, orders, strict=True))):
        lap, place = divmod(index // len(sources), len(source))
        music = source[order[place]]
        rng = np.random.default_rng([zlib.crc32(music.name.encode()), lap])
        if isinstance(music, Band):
            kind, make = "band", partial(rendered.multitrack_clip, music, renderer, rng)
        elif len(music.accompaniment) and rng.random() < SOLO_PIANO_SHARE:
            kind, make = "piano", partial(rendered.piano_clip, music, renderer, rng)
        else:
            kind, make = "band", partial(rendered.band_clip, music, grooves, renderer, rng)
        yield clip_path(cache, kind, music.name, str(lap)), make


def score_tasks(cache: Path, pieces: Iterable[Piece]) -> Iterator[Task]:
    """Whole piano arrangements, for models that learn from notes alone."""
    for piece in pieces:
        yield clip_path(cache, "score", piece.name, "0"), partial(piece_arrays, piece)


def variant_tasks(cache: Path, count: int) -> Iterator[Task]:
    """`count` of the offline strategies for each training score. Validation songs get none."""
    for path in clip_paths(cache, "train", "score"):
        seed = zlib.crc32(path.name.encode())
        for strategy in np.random.default_rng(seed).permutation(list(OFFLINE))[:count]:
            yield cache / "train" / "variant" / f"{path.stem}-{strategy}.npz", partial(_variant, path, strategy, seed)


def _variant(path: Path, strategy: str, seed: int) -> Clip:
    rng = np.random.default_rng([seed, list(OFFLINE).index(strategy)])
    return piece_arrays(offline_variant(piece_of(load_clip(path)), strategy, rng))


def voice_tasks(cache: Path, singers: Iterable[Singing]) -> Iterator[Task]:
    for singing in singers:
        if len(singing.notes):
            yield clip_path(cache, "voice", singing.group, singing.audio.stem), partial(recorded.voice_clip, singing)


def recording_tasks(cache: Path, folder: Path, kind: str) -> Iterator[Task]:
    for path in recordings_in(folder):
        group = f"{folder.resolve().name}/{path.relative_to(folder).with_suffix('').as_posix()}"
        yield clip_path(cache, kind, group, "0"), partial(recorded.recording_clip, path)


def karaoke_tasks(cache: Path, mir1k: Path) -> Iterator[Task]:
    """MIR-1K's backings, which are split with their singers."""
    for path in recordings_in(mir1k / "backing"):
        yield clip_path(cache, "backing", mir1k_group(path), path.stem), partial(recorded.recording_clip, path)


def drop_stale(cache: Path, kind: str, weights: Sequence[Path]) -> None:
    """Delete the clips of a kind that other listener weights made, since they no longer say what it hears."""
    stamp, digests = cache / f"{kind}.sha256", stamp_of(weights)
    if not stamp.exists() or stamp.read_text() != digests:
        for split in TRAINING_SPLITS:
            for path in clip_paths(cache, split, kind):
                path.unlink()
        write_atomically(stamp, digests.encode())


def stamp_of(weights: Sequence[Path]) -> str:
    return "\n".join(sha256_of(path) for path in weights)


def summary_tasks(cache: Path, listener: Listener) -> Iterator[Task]:
    for split, kind in itertools.product(TRAINING_SPLITS, ("band", "piano", "recording")):
        for path in clip_paths(cache, split, kind):
            yield cache / split / "summary" / path.name, partial(listened.summary_clip, path, listener)


def pair_tasks(cache: Path, listener: Listener) -> Iterator[Task]:
    """For every rendered clip that has a piano arrangement."""
    for split, kind in itertools.product(TRAINING_SPLITS, ("band", "piano")):
        for path in clip_paths(cache, split, kind):
            with np.load(path) as arrays:
                arranged = len(arrays.get("accompaniment", ())) >= MIN_ARRANGED_NOTES
            if arranged:
                yield cache / split / "pair" / path.name, partial(listened.pair_clip, path, listener)


def tune_tasks(cache: Path, listener: Listener) -> Iterator[Task]:
    """For training recordings only, so that validation never depends on a teacher."""
    for path in clip_paths(cache, "train", "recording"):
        yield cache / "train" / "tune" / path.name, partial(listened.tune_clip, path, listener)
