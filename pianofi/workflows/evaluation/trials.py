"""Every expert's candidate for a song, cached so that sweeps and later runs make nothing again."""

import hashlib
import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pianofi.api import Pianofi
from pianofi.arrays import Array
from pianofi.audio.decode import digest_of
from pianofi.files import write_atomically
from pianofi.listener.transcription import transcription
from pianofi.options import SELECTION_OPTIONS
from pianofi.result import Candidate
from pianofi.score import notes as nt
from pianofi.score.midi import to_midi
from pianofi.score.notes import Notes
from pianofi.workflows.evaluation.songs import Annotated

FORMAT_VERSION = 1  # part of every entry's name, so other formats are made again instead of read


@dataclass(frozen=True)
class Trial:
    song: Annotated
    genres: list[str]  # the set's, else the tags' or the listener's
    seconds: float
    chroma: Array
    transcription: Notes
    candidates: dict[str, Candidate]  # measured without the reference, as a user's would be, but not yet scored
    midi: dict[str, bytes]


def trial_of(song: Annotated, pianofi: Pianofi, cache: Path, **changes: Any) -> Trial:
    options = pianofi.config.options(formats="mid", **changes).model_copy(update={"genres": (), "reference": None})
    recipe = pianofi.recipe(options)
    recipe["options"] = {name: value for name, value in recipe["options"].items() if name not in SELECTION_OPTIONS}
    key = hashlib.sha256(json.dumps([FORMAT_VERSION, digest_of(song.audio), recipe]).encode()).hexdigest()
    if not (path := cache / f"{key[:32]}.npz").exists():
        cover, heard = pianofi.cover_with_song(song.audio, None, options)
        facts = {"genres": cover.genres, "seconds": cover.duration_s, "candidates": cover.report["candidates"]}
        midi = {expert: to_midi(each.performance) for expert, each in cover.candidates.items() if each.performance}
        np.savez_compressed(
            buffer := io.BytesIO(),
            allow_pickle=False,
            facts=json.dumps(facts),
            chroma=heard.chroma,
            transcription=nt.retime(transcription(heard.analysis), heard.analysis.grid.seconds),
            **{f"{expert}.mid": np.frombuffer(content, np.uint8) for expert, content in midi.items()},
        )
        write_atomically(path, buffer.getvalue())
    with np.load(path) as stored:
        facts = json.loads(stored["facts"].item())
        candidates = {
            expert: Candidate(
                failure=each.get("failure"), set_aside=each.get("set_aside"), signals=each.get("signals", {})
            )
            for expert, each in facts["candidates"].items()
        }
        midi = {name.removesuffix(".mid"): stored[name].tobytes() for name in stored if name.endswith(".mid")}
        genres = song.genres or facts["genres"]
        return Trial(song, genres, facts["seconds"], stored["chroma"], stored["transcription"], candidates, midi)
