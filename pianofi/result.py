"""A cover, and the report that goes with it."""

import json
from dataclasses import dataclass
from typing import Any

from pianofi.config import Format
from pianofi.score import notes as nt
from pianofi.score.midi import to_midi
from pianofi.score.notes import Notes
from pianofi.score.performance import Performance

REPORT_VERSION = 1


@dataclass(frozen=True)
class Cover:
    performance: Performance
    expert: str
    duration_s: float
    tuning_cents: float
    candidates: dict[str, dict[str, Any]]
    timings: dict[str, float]  # seconds by stage
    provenance: dict[str, Any]

    @property
    def right_hand(self) -> Notes:
        """Timed in seconds of the recording."""
        return nt.retime(self.performance.right, self.performance.grid.seconds)

    @property
    def left_hand(self) -> Notes:
        """Timed in seconds of the recording."""
        return nt.retime(self.performance.left, self.performance.grid.seconds)

    @property
    def key(self) -> str:
        return str(self.performance.key)

    @property
    def tempo_bpm(self) -> float:
        return self.performance.grid.tempo_bpm

    @property
    def beats_per_bar(self) -> int:
        return self.performance.grid.metre

    @property
    def midi(self) -> bytes:
        return to_midi(self.performance)

    @property
    def report(self) -> dict[str, Any]:
        return {
            "format_version": REPORT_VERSION,
            "expert": self.expert,
            "genres": [],
            "key": self.key,
            "tempo_bpm": round(self.tempo_bpm, 2),
            "beats_per_bar": self.beats_per_bar,
            "tuning_cents": round(self.tuning_cents, 1),
            "duration_s": round(self.duration_s, 3),
            "seed": self.provenance["options"]["seed"],
            "timings": {stage: round(seconds, 3) for stage, seconds in self.timings.items()},
            "provenance": self.provenance,
            "candidates": self.candidates,
        }

    def as_file(self, file_format: Format) -> bytes:
        """The content of the file that `pianofi cover` writes in a format."""
        return {"mid": lambda: self.midi, "json": lambda: (json.dumps(self.report, indent=2) + "\n").encode()}[file_format]()
