"""Lists of (song, cover) pairs: CSV, JSON, JSON Lines, or a folder."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from pianofi.audio.suffixes import SUFFIXES, recordings_in
from pianofi.errors import UsageError
from pianofi.genres import genres_in
from pianofi.score.midi import MIDI_SUFFIXES
from pianofi.tables import cells_of, read_table, to_csv

SONG_COLUMNS = ("song", "original", "audio", "pop_ids")
COVER_COLUMNS = ("cover", "covers", "piano", "pianos", "reference", "piano_ids")
VIDEO_ID = re.compile(r"[\w-]{11}", re.ASCII)


@dataclass(frozen=True)
class Pair:
    song: str  # an absolute path or a URL
    cover: str
    genres: tuple[str, ...] = ()
    split: str = ""  # "train" or "validation", if the user has chosen


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def merged(manifests: Iterable[Path]) -> list[Pair]:
    """Each pair once, in order. What any row says of a song holds for all of its pairs."""
    pairs = [pair for path in manifests for pair in _pairs_in(path)]
    genres: dict[str, tuple[str, ...]] = {}
    splits: dict[str, str] = {}
    for pair in pairs:
        genres[pair.song] = tuple(dict.fromkeys(genres.get(pair.song, ()) + pair.genres))
        if pair.split and splits.setdefault(pair.song, pair.split) != pair.split:
            raise UsageError(f"{pair.song} is in both splits")
    return list(
        dict.fromkeys(replace(pair, genres=genres[pair.song], split=splits.get(pair.song, "")) for pair in pairs)
    )


def manifest_csv(pairs: Iterable[Pair]) -> bytes:
    return to_csv(("song", "cover", "genre", "split"), ((p.song, p.cover, " ".join(p.genres), p.split) for p in pairs))


def _pairs_in(path: Path) -> list[Pair]:
    rows = list(_folder_rows(path)) if path.is_dir() else read_table(path)
    if isinstance(rows, dict):  # one row, a list under one name, or AMT-APC's rows by title
        lists = [value for value in rows.values() if isinstance(value, list)]
        rows = (
            [rows]
            if rows.keys() & set(SONG_COLUMNS) and not isinstance(next(iter(rows.values())), dict)
            else lists[0]
            if len(lists) == 1
            else list(rows.values())
        )
    if not isinstance(rows, list):
        raise UsageError(f"{path}: not a list of pairs")
    root, pairs = path if path.is_dir() else path.parent, []
    for number, row in enumerate(rows, 1):
        if not (cells := cells_of(row, place := f"{path}: row {number}")):
            continue
        song, covers = (
            next((cells[name] for name in names if name in cells), None) for names in (SONG_COLUMNS, COVER_COLUMNS)
        )
        if not isinstance(song, str) or not covers:
            raise UsageError(f"{place} needs one song and a cover, in columns of those names")
        if (split := str(cells.get("split", "")).lower()) not in ("", "train", "validation"):
            raise UsageError(f"{place}: a split is train or validation, not {split!r}")
        genres = tuple(genres_in(str(cells.get("genre") or cells.get("genres", ""))))
        for cover in covers if isinstance(covers, list) else [covers]:
            try:
                pairs.append(Pair(_source(song, root), _source(str(cover).strip(), root), genres, split))
            except (ValueError, OSError, RuntimeError) as error:
                raise UsageError(f"{place}: neither a path nor a URL ({error})") from error
    if not pairs:
        raise UsageError(f"{path}: no pairs")
    return pairs


def _folder_rows(folder: Path) -> Iterator[dict[str, Any]]:
    """`Song.mid` and `Song.piano.mp3` are covers of `Song.mp3`. Sub-folders may name the genre."""
    for song in recordings_in(folder):
        names = [
            f"{song.stem}{suffix}"
            for suffix in (*MIDI_SUFFIXES, *(f".piano{each}" for each in sorted({*SUFFIXES, *MIDI_SUFFIXES})))
        ]
        if covers := [str(song.with_name(name).absolute()) for name in names if song.with_name(name).exists()]:
            yield {"song": str(song.absolute()), "covers": covers, "genre": str(song.parent.relative_to(folder))}


def _source(text: str, root: Path) -> str:
    """One spelling for each file and each YouTube video. Paths are relative to the manifest."""
    if is_url(text):
        url = urlsplit(text)
        host = (url.hostname or "").removeprefix("www.").removeprefix("m.").removeprefix("music.")
        video = {"youtu.be": url.path[1:], "youtube.com": parse_qs(url.query).get("v", [""])[0]}.get(host, "")
        return _watch(video) if VIDEO_ID.fullmatch(video) else text
    path = root / Path(text.replace("\\", "/")).expanduser()
    return _watch(text) if VIDEO_ID.fullmatch(text) and not path.exists() else os.path.realpath(path)


def _watch(video: str) -> str:
    return f"https://www.youtube.com/watch?v={video}"
