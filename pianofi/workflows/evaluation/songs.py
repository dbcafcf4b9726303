"""The songs of an evaluation, with whatever annotations they have."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pianofi.arrays import Array
from pianofi.audio.suffixes import recordings_in
from pianofi.errors import UsageError
from pianofi.genres import genres_in, named_genres
from pianofi.score import notes as nt
from pianofi.score.midi import read_notes
from pianofi.score.notes import Notes
from pianofi.tables import cells_of, read_table
from pianofi.workflows.outputs import Job

SIDECARS = {"reference": ".mid", "melody": ".notes", "beats": ".beats"}
COLUMNS = ("audio", "genre", *SIDECARS)


@dataclass(frozen=True)
class Annotated:
    name: str  # its path in the set, without the suffix
    audio: Path
    genres: list[str]
    reference: Notes | None  # a piano cover
    melody: Notes | None
    beats: Array | None  # rows of seconds and, if known, place in the bar from 1


def read_songs(path: Path) -> list[Annotated]:
    """From a folder, a CSV manifest or a JSON Lines manifest. Annotations are read now, so a bad one fails early."""
    root, rows = (path, _folder_rows(path)) if path.is_dir() else (path.parent, _manifest_rows(path))
    if not rows:
        raise UsageError(f"{path}: no songs")
    songs: dict[str, Annotated] = {}
    for row in rows:
        audio = root / row["audio"]
        files = {column: root / row[column] for column in SIDECARS if row.get(column)}
        files = {
            column: found for column, suffix in SIDECARS.items() if (found := audio.with_suffix(suffix)).exists()
        } | files
        if not row.get("reference") and Job(audio, audio.with_suffix("")).receipt():  # our own cover is no reference
            files.pop("reference", None)
        inside = audio.is_relative_to(root) and ".." not in audio.relative_to(root).parts
        name = (audio.relative_to(root) if inside else Path(audio.name)).with_suffix("").as_posix()
        if name in songs:
            raise UsageError(f"{path}: two songs are called {name!r}")
        songs[name] = Annotated(
            name,
            audio,
            named_genres([row["genre"]]) if row.get("genre") else [],
            read_notes(files["reference"]) if "reference" in files else None,
            _melody(files["melody"]) if "melody" in files else None,
            _table(files["beats"], 1) if "beats" in files else None,
        )
    return list(songs.values())


def _folder_rows(folder: Path) -> list[dict[str, str]]:
    """The genre is what the sub-folders name, or a name such as `blues.00002`. A title is never read as a genre."""
    rows = []
    for path in (recording.relative_to(folder) for recording in recordings_in(folder)):
        numbered = re.fullmatch(r"(\w+)\.\d+", path.stem)
        rows.append({"audio": str(path), "genre": ",".join(genres_in(numbered[1] if numbered else str(path.parent)))})
    return rows


def _manifest_rows(path: Path) -> list[dict[str, str]]:
    cleaned, rows = [], read_table(path)
    for number, row in enumerate(rows if isinstance(rows, list) else [rows], 1):
        cells = {name: str(value) for name, value in cells_of(row, f"{path}: row {number}").items()}
        if unknown := cells.keys() - set(COLUMNS):
            raise UsageError(f"{path}: row {number} has the unknown column {min(unknown)!r}; use {', '.join(COLUMNS)}")
        if cells and "audio" not in cells:
            raise UsageError(f"{path}: row {number} names no audio")
        cleaned += [cells] * bool(cells)
    return cleaned


def _melody(path: Path) -> Notes:
    onset, offset, pitch = _table(path, 3).T[:3]
    return nt.make_notes(onset, offset, np.rint(pitch))


def _table(path: Path, columns: int) -> Array:
    try:
        lines = [line for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
        table = np.loadtxt(lines, ndmin=2) if lines else np.empty((0, 0))
    except ValueError as error:
        raise UsageError(f"{path}: not rows of numbers with spaces between them ({error})") from error
    if table.shape[1] < columns or not np.isfinite(table).all():
        raise UsageError(f"{path}: needs rows of at least {columns} numbers")
    return np.asarray(table[table[:, 0].argsort(kind="stable")])
