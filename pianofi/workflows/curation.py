"""`pianofi data curate`. Each pair's outcome is kept in CACHE/curation, so a rerun does only what is left."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from pianofi.config import Config
from pianofi.errors import AudioError
from pianofi.files import sha256_of, write_atomically
from pianofi.genres import genres_in
from pianofi.shelf import Shelf
from pianofi.tables import to_csv
from pianofi.training.clips import PIECE_ARRAYS, save_clip
from pianofi.training.curation.download import Deferred, Downloader
from pianofi.training.curation.manifests import Pair, is_url
from pianofi.training.curation.pairs import Curator
from pianofi.training.prepare import drop_stale
from pianofi.training.split import TRAINING_SPLITS, held_out
from pianofi.workflows.pool import SONGS_PER_JOB, job_count, with_worker, worker_pool

FORMAT_VERSION = 1
COLUMNS = ("song", "cover", "status", "reason", "split", "genres", "semitones", "offset_s", "match", "seconds")
Record = dict[str, Any]


def curate(cache: Path, pairs: Sequence[Pair], config: Config, pause: float) -> Iterator[Record]:
    """A record for each pair, whose status is kept, rejected, duplicate or deferred. Then the cache's tables."""
    transcriber = sha256_of(config.amt_checkpoint) if config.amt_checkpoint else ""
    curator = Curator(config)  # before any download, so that a wrong checkpoint fails once
    drop_stale(cache, "pair", Shelf(config).listener().weights[:2])
    downloader, records = Downloader(cache / "downloads", pause), []
    waiting: list[tuple[Record, Future[Record] | None]] = []
    firsts: dict[str, str] = {}  # by song, the split of its first pair; by pair, its first cover

    def finished(all_of_them: bool) -> Iterator[Record]:
        while waiting and (all_of_them or waiting[0][1] is None or waiting[0][1].done()):
            record, future = waiting.pop(0)
            found = future.result() if future else {}
            records.append(record | found | {"genres": record["genres"] or found.get("genres", [])})
            yield records[-1]

    with worker_pool(curator, config, job_count(config, len(pairs) // SONGS_PER_JOB + 1)) as pool:
        for pair in pairs:
            record: Record = {"song": pair.song, "cover": pair.cover, "genres": list(pair.genres)}
            future = None
            try:
                (song, song_id, tags), (cover, cover_id, _) = (
                    _file(source, role, downloader) for source, role in ((pair.song, "song"), (pair.cover, "cover"))
                )
                split = firsts.setdefault(song_id, pair.split or held_out(song_id))
                name = f"{song_id}-{cover_id}"
                record |= {"song_id": song_id, "split": split, "genres": record["genres"] or genres_in("; ".join(tags))}
                if name in firsts:
                    record |= {"status": "duplicate", "reason": f"the same recordings as the pair with {firsts[name]}"}
                else:
                    firsts[name], record["clip"] = pair.cover, name
                    future = pool.submit(with_worker, _prepare, cache, name, split, song, cover, transcriber)
            except (AudioError, Deferred) as error:
                record |= {"status": "deferred" if isinstance(error, Deferred) else "rejected", "reason": str(error)}
            waiting.append((record, future))
            yield from finished(all_of_them=False)
        yield from finished(all_of_them=True)
    _write_tables(cache, records)


def _file(source: str, role: str, downloader: Downloader) -> tuple[Path, str, list[str]]:
    """The file, an id by its content, and its site's tags."""
    try:
        path, facts = downloader.fetch(source) if is_url(source) else (Path(source), {})
        if not path.is_file():
            raise AudioError("no such file")
        digest = hashlib.sha256(source.encode()).hexdigest() if is_url(source) else sha256_of(path)
        return path, digest[:16], facts.get("tags", [])
    except (AudioError, Deferred) as error:
        raise type(error)(f"{role}: {error}") from error
    except PermissionError as error:
        raise AudioError(f"{role}: cannot be read ({error.strerror})") from error


def _prepare(curator: Curator, cache: Path, name: str, split: str, song: Path, cover: Path, transcriber: str) -> Record:
    path = cache / "curation" / f"{name}.json"
    clips = {
        (each, kind): cache / each / kind / f"{name}.npz" for each in TRAINING_SPLITS for kind in ("pair", "score")
    }
    found = json.loads(path.read_bytes()) if path.exists() else {}
    is_whole = found.get("status") == "rejected" or all(
        clip.exists() == (each == split) for (each, _), clip in clips.items()
    )
    if found.get("transcriber") == transcriber and found["format_version"] == FORMAT_VERSION and is_whole:
        return found
    for clip in clips.values():
        clip.unlink(missing_ok=True)
    try:
        arrays, found = curator.prepare(song, cover)
        for (each, kind), clip in clips.items():
            if each == split:
                save_clip(clip, arrays if kind == "pair" else {key: arrays[key] for key in PIECE_ARRAYS})
        found["status"] = "kept"
    except AudioError as error:
        found = {"status": "rejected", "reason": error.args[0]}
    found |= {"format_version": FORMAT_VERSION, "transcriber": transcriber}
    write_atomically(path, json.dumps(found).encode())
    return found


def _write_tables(cache: Path, records: list[Record]) -> None:
    """Of this run's pairs and those of earlier runs."""
    path = cache / "curation" / "pairs.json"
    earlier = json.loads(path.read_bytes())["pairs"] if path.exists() else []
    records = list({(record["song"], record["cover"]): record for record in earlier + records}.values())
    write_atomically(path, json.dumps({"format_version": FORMAT_VERSION, "pairs": records}).encode())
    rows = (
        [" ".join(record[name]) if name == "genres" else record.get(name, "") for name in COLUMNS] for record in records
    )
    write_atomically(cache / "pairs.csv", to_csv(COLUMNS, rows))
    songs = {record["song_id"]: record["genres"] for record in records if record["status"] == "kept"}
    genres = {genre: [song for song in songs if genre in songs[song]] for genre in sorted(set().union(*songs.values()))}
    write_atomically(
        cache / "genres.json",
        json.dumps({"format_version": FORMAT_VERSION, "songs": songs, "genres": genres}, indent=1).encode(),
    )
