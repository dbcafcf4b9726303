"""Options and covers as the messages of protos/pianofi/v1, in both directions."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pianofi.options import SERVER_OPTIONS, Options
from pianofi.result import Candidate, Cover, Origin
from pianofi.score import notes as nt
from pianofi.score.grid import Grid
from pianofi.score.harmony import Key
from pianofi.score.lead_sheet import LeadSheet
from pianofi.score.midi import to_midi
from pianofi.score.notes import Notes
from pianofi.score.performance import Performance
from pianofi.v1 import pianofi_pb2 as pb

MAX_MESSAGE_BYTES = 8 << 20
CHUNK_BYTES = 1 << 20


def options_message(options: Options) -> pb.Options:
    fields = options.model_dump(include=set(Options.model_fields) - {"priors", *SERVER_OPTIONS})
    if priors := options.priors:
        fields["priors"] = pb.Priors(
            base=pb.ExpertWeights(weights=priors.base),
            genres={genre: pb.ExpertWeights(weights=weights) for genre, weights in priors.genres.items()},
            unknown=None if priors.unknown is None else pb.ExpertWeights(weights=priors.unknown),
        )
    fields |= {name: value.read_bytes() for name, value in fields.items() if isinstance(value, Path)}
    fields |= {name: str(fields[name]) for name in ("tempo", "transpose") if fields[name] is not None}
    return pb.Options(**fields)


def given_options(message: pb.Options) -> dict[str, Any]:
    """The fields that are set, as keywords for `Config.options`."""
    given = {field.name: value for field, value in message.ListFields()}
    given |= {name: tuple(given[name]) for name in ("experts", "genres", "formats") if name in given}
    if "signal_weights" in given:
        given["signal_weights"] = dict(message.signal_weights)
    if priors := given.get("priors"):
        given["priors"] = {
            "base": dict(priors.base.weights),
            "genres": {genre: dict(each.weights) for genre, each in priors.genres.items()},
            "unknown": dict(priors.unknown.weights) if priors.HasField("unknown") else None,
        }
    return given


def candidate_message(expert: str, candidate: Candidate, with_notes: bool = True, title: str = "") -> pb.Candidate:
    message = pb.Candidate(expert=expert, **candidate.report)
    if with_notes and (performance := candidate.performance):
        grid, message.midi = performance.grid, to_midi(performance, title)
        message.performance.CopyFrom(
            pb.Performance(
                right_hand=_note_messages(performance.right, grid),
                left_hand=_note_messages(performance.left, grid),
                pedal_steps=performance.pedal.ravel().tolist(),
                beats_s=grid.edges.tolist(),
                beat_positions=grid.positions.tolist(),
                swing=grid.swing,
                tonic=performance.key.tonic,
                minor=performance.key.minor,
                compound=grid.compound,
                chosen_sharps=performance.key.spelt,
            )
        )
    return message


def cover_message(cover: Cover) -> pb.CoverResponse:
    candidates = {
        expert: candidate_message(expert, candidate, title=cover.title)
        for expert, candidate in cover.candidates.items()
    }
    sheet = cover.lead_sheet
    return pb.CoverResponse(
        expert=cover.expert,
        midi=candidates[cover.expert].midi,
        candidates=candidates.values(),
        report_json=json.dumps(cover.report),
        genres=cover.genres,
        genre_source=cover.genre_source,
        duration_s=cover.duration_s,
        tuning_cents=cover.tuning_cents,
        degraded=any(candidate.failure for candidate in cover.candidates.values()),
        warnings=cover.warnings,
        lead_sheet=pb.LeadSheet(
            tune=_note_messages(sheet.tune, sheet.grid), chords=sheet.chords.tolist(), basses=sheet.basses.tolist()
        ),
    )


def cover_events(cover: Cover) -> Iterator[pb.CoverEvent]:
    """Its files in parts, and then the cover."""
    for name, content in cover.files.items():
        for start in range(0, len(content), CHUNK_BYTES):
            yield pb.CoverEvent(file=pb.FilePart(format=name, chunk=content[start : start + CHUNK_BYTES]))
    yield pb.CoverEvent(cover=cover_message(cover))


def cover_of(events: Sequence[pb.CoverEvent], origin: Origin) -> Cover:
    message, parts = events[-1].cover, [event.file for event in events if event.HasField("file")]
    report = json.loads(message.report_json)
    performances = {
        each.expert: _performance(each.performance) for each in message.candidates if each.HasField("performance")
    }
    played, sheet = performances[message.expert], message.lead_sheet
    return Cover(
        expert=message.expert,
        candidates={name: Candidate(performances.get(name), **scores) for name, scores in report["candidates"].items()},
        genres=list(message.genres),
        genre_source=message.genre_source or None,
        duration_s=message.duration_s,
        tuning_cents=message.tuning_cents,
        timings=report["timings"],
        provenance=report["provenance"],
        lead_sheet=LeadSheet(
            played.grid, played.key, _notes(sheet.tune), np.array(sheet.chords), np.array(sheet.basses)
        ),
        title=report["title"],
        artist=report["artist"],
        transposed=report["transposed"],
        warnings=list(message.warnings),
        files={
            name: b"".join(part.chunk for part in parts if part.format == name) for name in origin.options.published
        },
        origin=origin,
    )


def _note_messages(notes: Notes, grid: Grid) -> list[pb.Note]:
    seconds = zip(grid.seconds(notes["onset"]).tolist(), grid.seconds(notes["offset"]).tolist(), strict=True)
    return [
        pb.Note(
            pitch=pitch, velocity=velocity, onset_s=start, offset_s=end, onset_step=int(onset), offset_step=int(offset)
        )
        for (onset, offset, pitch, velocity), (start, end) in zip(notes.tolist(), seconds, strict=True)
    ]


def _notes(messages: Iterable[pb.Note]) -> Notes:
    return nt.from_rows([(note.onset_step, note.offset_step, note.pitch, note.velocity) for note in messages])


def _performance(message: pb.Performance) -> Performance:
    grid = Grid(np.array(message.beats_s), np.array(message.beat_positions), message.swing, message.compound)
    key = Key(message.tonic, message.minor, message.chosen_sharps if message.HasField("chosen_sharps") else None)
    pedal = np.array(message.pedal_steps).reshape(-1, 2)
    return Performance(_notes(message.right_hand), _notes(message.left_hand), pedal, grid, key)
