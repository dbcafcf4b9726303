"""Catalogues: JSON Lines manifests of any length, their shards, and the ledger of what became of each row."""

import codecs
import json
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from pydantic import ValidationError

from pianofi.errors import UsageError
from pianofi.files import located, write_atomically
from pianofi.options import FILE_OPTIONS, Strict
from pianofi.workflows.batch import Outcome
from pianofi.workflows.outputs import Job


class Row(Strict):
    """A ledger's rows are a manifest's with a status, so that a ledger can be given back to retry its failures."""

    id: str | int
    uri: str
    options: dict[str, Any] | None = None
    format_version: Literal[1] = 1
    status: Literal["covered", "skipped", "failed"] | None = None
    detail: str = ""


@dataclass(frozen=True)
class Shard:
    index: int = 0
    count: int = 1

    @classmethod
    def parse(cls, text: str) -> "Shard":
        index, _, count = text.partition("/")
        if not (index.isdecimal() and count.isdecimal() and int(index) < int(count)):
            raise UsageError(f"--shard takes I/N, where I counts from 0 and is below N, not {text!r}")
        return cls(int(index), int(count))

    def holds(self, job: Job, folder: Path) -> bool:
        """By the output's name alone, so that shards agree however the catalogue is ordered or extended."""
        name = str(job.base).removeprefix(str(folder)).lstrip("/")
        return zlib.crc32(name.encode(errors="replace")) % self.count == self.index


def read_manifest(manifest: Path, folder: Path) -> Iterator[Job]:
    """A job for each row that is not done. A bad row is a job that fails, so that it stops nothing."""
    try:
        file = manifest.open("rb")
    except OSError as error:
        raise UsageError(f"{manifest}: cannot be read ({error.strerror or 'not found'})") from error
    empty = True
    with file:
        for number, line in enumerate(file, 1):
            if line.removeprefix(codecs.BOM_UTF8).strip():
                empty = False
                try:
                    row = Row.model_validate_json(line.decode("utf-8-sig"))
                    if row.status == "failed" and row.id == "":  # its line in the manifest was unusable
                        yield Job(manifest, folder / f"line {number}", problem=row.detail)
                    elif row.status in (None, "failed"):
                        yield _job(row, manifest.parent, folder)
                except ValueError as error:
                    yield Job(manifest, folder / f"line {number}", problem=f"line {number}: {_cause(error)}")
    if empty:
        raise UsageError(f"{manifest}: no songs")


def _job(row: Row, root: Path, folder: Path) -> Job:
    """Relative paths are relative to the manifest."""

    def resolved(uri: str) -> Path:
        return located(uri) if "://" in uri or Path(uri).is_absolute() else (root / uri).absolute()

    name = PurePosixPath(str(row.id))
    if (
        not name.parts
        or name.is_absolute()
        or any(part.startswith(".") or {"\\", ":", "\0"} & set(part) for part in name.parts)
    ):
        raise UsageError(f"the id {row.id!r} is not a plain name under the output folder")
    options = {
        key: str(resolved(value)) if key in FILE_OPTIONS and isinstance(value, str) else value
        for key, value in (row.options or {}).items()
    }
    return Job(resolved(row.uri), folder.joinpath(*name.parts), options, str(name))


def _cause(error: ValueError) -> str:
    if isinstance(error, ValidationError):
        problem = error.errors()[0]
        return " ".join([*map(str, problem["loc"][:1]), problem["msg"].lower()])
    return str(error)


def with_ledger(outcomes: Iterable[Outcome], path: Path) -> Iterator[Outcome]:
    """Pass outcomes on, and write the ledger once all have come. Until then the last one stays, and can be read."""
    with tempfile.TemporaryFile() as ledger:
        for outcome in outcomes:
            job = outcome.job
            source = {"id": job.id or "", "uri": str(job.song), "options": job.options}
            row = {"format_version": 1} | source | {"status": outcome.status, "detail": outcome.detail}
            ledger.write(json.dumps(row).encode() + b"\n")
            yield outcome
        ledger.seek(0)
        write_atomically(path, ledger)
