"""One song and one cover to their clips."""

from pathlib import Path
from typing import Any

import numpy as np

from pianofi.arrays import Array
from pianofi.audio import SAMPLE_RATE
from pianofi.audio.decode import decode, tags_of
from pianofi.config import Config
from pianofi.errors import AudioError, UsageError
from pianofi.genres import genres_in
from pianofi.hft.inference import notes_of
from pianofi.hft.network import load_checkpoint
from pianofi.listener.network import FRAME_RATE
from pianofi.listener.transcription import timed_notes
from pianofi.nn.device import one_thread
from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT
from pianofi.score.midi import MIDI_SUFFIXES, read_midi
from pianofi.score.notes import Notes
from pianofi.score.performance import sustained
from pianofi.shelf import Shelf
from pianofi.training.clips import Clip
from pianofi.training.corpora.pianos import top_voice
from pianofi.training.curation.sync import synchronise
from pianofi.training.listened import passage_clip

LONGEST_SECONDS = 20 * 60  # warping takes memory in the square of the length
PIANO_ONSET = 0.7  # the listener's probability for a struck key in solo piano
LEAST_NOTES = 30


class Curator:
    def __init__(self, config: Config) -> None:
        shelf = Shelf(config)
        self._listener = shelf.listener()
        self._transcriber = config.amt_checkpoint and load_checkpoint(config.amt_checkpoint).to(shelf.device)

    def transcribe(self, samples: Array) -> Notes:
        """Solo piano as notes in seconds."""
        if self._transcriber:
            return notes_of(self._transcriber, samples)
        heard, _ = self._listener.activations(samples)
        return timed_notes(heard.onset, heard.frame, (127 * heard.velocity).clip(1), FRAME_RATE, PIANO_ONSET)

    def prepare(self, song: Path, cover: Path) -> tuple[Clip, dict[str, Any]]:
        """The pair's clip, and what was found on the way. Raises AudioError with the reason for a rejection."""
        with one_thread():
            notes, pedal = self._cover(cover)
            samples = _decoded(song, "song")
            activations, tuning = self._listener.activations(samples)
            sync = synchronise(sustained(notes, pedal), activations)
            heard = self._listener.interpret(activations, tuning)
        steps = nt.retime(sync.notes, heard.grid.steps)
        first, last = np.rint(heard.grid.steps(np.array([sync.start, sync.end])) / STEPS_PER_BEAT).astype(int)
        on_top = top_voice(steps)
        facts = {"semitones": sync.semitones, "offset_s": round(sync.offset, 2), "match": round(sync.match, 2)}
        facts |= {"seconds": round(sync.end - sync.start, 1)}
        genres = genres_in(tags_of(song).get("genre", ""))
        return passage_clip(heard, steps[on_top], steps[~on_top], first, last), facts | {"genres": genres}

    def _cover(self, path: Path) -> tuple[Notes, Array]:
        if path.suffix.lower() in MIDI_SUFFIXES:
            try:
                midi = read_midi(path.read_bytes())
            except UsageError as error:
                raise AudioError(f"cover: {str(error).partition(': ')[2]}") from error
            notes, pedal = nt.on_keyboard(nt.merge(*midi.tracks)), midi.pedal
        else:
            notes, pedal = self.transcribe(_decoded(path, "cover")), np.empty((0, 2))
        if len(notes) < LEAST_NOTES or notes["offset"].max() > LONGEST_SECONDS:
            raise AudioError(f"cover: fewer than {LEAST_NOTES} notes, or longer than {LONGEST_SECONDS // 60} minutes")
        return notes, pedal


def _decoded(path: Path, role: str) -> Array:
    try:
        samples = decode(path, end=LONGEST_SECONDS + 1)
    except AudioError as error:
        raise AudioError(f"{role}: {error.args[0]}") from error
    if len(samples) > LONGEST_SECONDS * SAMPLE_RATE:
        raise AudioError(f"{role}: longer than {LONGEST_SECONDS // 60} minutes")
    return samples
