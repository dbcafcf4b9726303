"""A cover, and the report that goes with it."""

from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from pianofi.options import Format, Options
from pianofi.score import notes as nt
from pianofi.score.lead_sheet import LeadSheet
from pianofi.score.midi import to_midi
from pianofi.score.notes import Notes
from pianofi.score.performance import Performance

if TYPE_CHECKING:
    from pianofi.audio.decode import Source

REPORT_VERSION = 1


@dataclass(frozen=True)
class Recording:
    """The little that the router needs to know of a song."""

    sha256: str
    duration_s: float
    tuning_cents: float
    tagged_genres: list[str]
    heard_genres: list[str]
    title: str
    artist: str
    lead_sheet: LeadSheet
    sheet_semitones: int = 0  # by which the user's lead sheet is written above the recording


@dataclass(frozen=True)
class Origin:
    """The call that made a cover."""

    source: "Source"
    sample_rate: int | None
    options: Options


@dataclass(frozen=True)
class Candidate:
    """One expert's cover and how it fared. One that failed or was set aside has no score."""

    performance: Performance | None = None
    failure: str | None = None
    lost: bool = False  # a server's expert died or hung, so another try may give a cover
    set_aside: str | None = None
    signals: dict[str, float] = field(default_factory=dict)
    normalised: dict[str, float] = field(default_factory=dict)
    rerank: float | None = None
    prior: float | None = None
    score: float | None = None

    @property
    def report(self) -> dict[str, Any]:
        values = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "performance"}
        return {name: value for name, value in values.items() if value is not False and value not in (None, {})}


@dataclass(frozen=True)
class Cover:
    expert: str  # the winner
    candidates: dict[str, Candidate]
    genres: list[str]
    genre_source: str | None  # "caller", "tags" or "listener"
    duration_s: float
    tuning_cents: float
    timings: dict[str, float]  # seconds by stage
    provenance: dict[str, Any]
    lead_sheet: LeadSheet
    title: str = ""  # from the options or the tags
    artist: str = ""
    transposed: int = 0  # semitones above the recording
    warnings: list[str] = field(default_factory=list)  # what a server had to retry
    files: dict[Format, bytes] = field(default_factory=dict, repr=False)  # made with it, as `formats` asked
    origin: Origin | None = field(default=None, repr=False)

    @property
    def performance(self) -> Performance:
        performance = self.candidates[self.expert].performance
        assert performance is not None
        return performance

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
    def metre(self) -> str:
        return "/".join(map(str, self.performance.grid.signature()))

    @property
    def midi(self) -> bytes:
        return to_midi(self.performance, self.title)

    @property
    def verdict(self) -> str:
        """Who won and why, in a line."""
        if len(self.candidates) == 1:
            return f"by {self.expert}"
        ranked = sorted(self.candidates.items(), key=lambda item: (item[0] != self.expert, -(item[1].score or 0)))
        standings = [
            f"{expert} {each.score:.2f} (Qmax {each.signals['qmax']:.2f})"
            if each.score is not None
            else f"{expert} {'failed' if each.failure else 'set aside'} ({each.failure or each.set_aside})"
            for expert, each in ranked
        ]
        return f"won by {standings[0]} over {', '.join(standings[1:])}"

    @property
    def report(self) -> dict[str, Any]:
        return {
            "format_version": REPORT_VERSION,
            "expert": self.expert,
            "genres": self.genres,
            "genre_source": self.genre_source,
            "title": self.title,
            "artist": self.artist,
            "difficulty": self.provenance["options"]["difficulty"],
            "key": self.key,
            "transposed": self.transposed,
            "metre": self.metre,
            "tempo_bpm": round(self.tempo_bpm, 2),
            "beats_per_bar": self.beats_per_bar,
            "tuning_cents": round(self.tuning_cents, 1),
            "duration_s": round(self.duration_s, 3),
            "seed": self.provenance["options"]["seed"],
            "warnings": self.warnings,
            "timings": {stage: round(seconds, 3) for stage, seconds in self.timings.items()},
            "provenance": self.provenance,
            "reference": "midi" if self.provenance["options"]["reference"] else "listener",
            "candidates": {expert: candidate.report for expert, candidate in self.candidates.items()},
        }

    def as_file(self, file_format: Format) -> bytes:
        """The content of the file that `pianofi cover` writes in a format."""
        from pianofi.publishing.edition import Edition

        assert self.origin
        return self.files.get(file_format) or Edition(self, self.origin).file(file_format)
