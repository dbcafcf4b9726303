"""Where each song's files go, and the receipts that tell our files from the user's.

A receipt lies at FOLDER/.pianofi/NAME.json. It records the song, what its cover was made with, and the digest of
every file written for it.
"""

import hashlib
import itertools
import os
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from pianofi.audio.suffixes import SUFFIXES as AUDIO_SUFFIXES
from pianofi.audio.suffixes import recordings_in
from pianofi.errors import AudioError, OutputError, UsageError
from pianofi.files import sha256_of, write_atomically
from pianofi.options import SUFFIXES, Format

ASIDE = "piano"
MAX_REMOTE_BYTES = 2 << 30


class Receipt(BaseModel):
    format_version: Literal[1] = 1
    place: str  # a digest of the song's path, which a shared folder should not give away
    name: str  # a digest of its file name
    provenance: dict[str, Any]
    complete: bool  # false if a server lost an expert, so that a rerun tries again
    files: dict[str, str]  # digests by suffix, made with this provenance
    earlier: dict[str, str]  # digests of our files from other runs that may still be there


@dataclass(frozen=True)
class Job:
    song: Path
    base: Path  # the outputs' path without their suffixes
    options: dict[str, Any] = field(default_factory=dict)  # beside the run's
    id: str | None = None  # in its manifest
    problem: str | None = None  # why its row cannot be used

    def source(self) -> Path | bytes:
        """The song's path, or its content if it lies in an object store."""
        if isinstance(self.song, Path):
            return self.song
        try:
            if self.song.stat().st_size > MAX_REMOTE_BYTES:
                raise AudioError(f"larger than the limit of {MAX_REMOTE_BYTES >> 30} GiB")
            return self.song.read_bytes()
        except OSError as error:
            raise AudioError(f"cannot be read ({type(error).__name__})") from error

    @property
    def _place(self) -> str:
        return _digest(os.path.realpath(self.song) if isinstance(self.song, Path) else str(self.song))

    def path(self, suffix: str) -> Path:
        return self.base.with_name(f"{self.base.name}.{suffix}")

    def suffix(self, name: Format) -> str:
        """Audio steps aside for a recording that is not ours, even with `--overwrite`: it may be the song itself."""
        is_taken = f".{name}" in AUDIO_SUFFIXES and self.path(name).exists() and name not in self.our_files()
        return f"{ASIDE}.{name}" if is_taken else SUFFIXES[name]

    @property
    def _receipt_path(self) -> Path:
        return self.base.parent / ".pianofi" / f"{self.base.name}.json"

    def receipt(self) -> Receipt | None:
        try:
            return Receipt.model_validate_json(self._receipt_path.read_bytes())
        except (OSError, ValidationError):
            return None

    def belongs_to_another_song(self) -> bool:
        """The same song is the one at the same path, or one of the same name and content that was moved."""
        receipt = self.receipt()
        if receipt is None or receipt.place == self._place:
            return False
        try:
            same_name = receipt.name == _digest(self.song.name) and self.song.is_file()
            return not (same_name and receipt.provenance["input_sha256"] == sha256_of(self.song))
        except OSError:
            return True

    def is_finished(self, provenance: dict[str, Any], suffixes: Sequence[str]) -> bool:
        """Whether every file has been made with this provenance. The user may have edited it since."""
        receipt = self.receipt()
        if receipt is None or receipt.provenance != provenance or not receipt.complete:
            return False
        return all(
            name in receipt.files and self.path(name).is_file() and not self._is_outdated(name, receipt)
            for name in suffixes
        )

    def _is_outdated(self, suffix: str, receipt: Receipt) -> bool:
        return receipt.files[suffix] != sha256_of(self.path(suffix)) == receipt.earlier.get(suffix)

    def check_replaceable(self, suffixes: Sequence[str]) -> None:
        ours = self.our_files()
        for name in suffixes:
            if (self.path(name).exists() or self.path(name).is_symlink()) and name not in ours:
                raise OutputError(f"{self.path(name)} is not as Pianofi wrote it; pass --overwrite to replace it")

    def write(self, contents: dict[str, bytes], provenance: dict[str, Any], complete: bool) -> None:
        """The receipt goes first and knows old and new files alike, so a kill at any point leaves only ours."""
        old = self.receipt()
        kept = old.files if old and old.provenance == provenance else {}
        receipt = Receipt(
            place=self._place,
            name=_digest(self.song.name),
            provenance=provenance,
            complete=complete,
            files=kept | {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()},
            earlier={name: sha256_of(self.path(name)) for name in contents if self.path(name).is_file()}
            | self.our_files(),
        )
        write_atomically(self._receipt_path, receipt.model_dump_json().encode())
        for name, content in contents.items():
            write_atomically(self.path(name), content)
        receipt.earlier = {name: digest for name, digest in receipt.earlier.items() if name not in contents}
        write_atomically(self._receipt_path, receipt.model_dump_json().encode())

    def our_files(self) -> dict[str, str]:
        """Digests of the files that are there and are as we wrote them."""
        receipt = self.receipt()
        written = [*receipt.files.items(), *receipt.earlier.items()] if receipt else []
        return {
            name: digest
            for name, digest in written
            if self.path(name).is_file() and sha256_of(self.path(name)) == digest
        }


def plan(inputs: Sequence[Path], folder: Path) -> list[Job]:
    """A job for every file and for every recording in a folder, whose sub-folders are mirrored.

    `Song.mp3` is written as `Song`; if another song has that name, as `Song.mp3`, and then as `Song.mp3 (2)`.
    """
    songs: dict[tuple[Path, Path], Path] = {}
    for path in inputs:
        if not path.is_dir():
            songs.setdefault((path.absolute(), folder), path)
        elif found := [song for song in recordings_in(path) if not _is_our_audio(song)]:
            songs |= {(song.absolute(), folder.joinpath(*song.relative_to(path).parts[:-1])): song for song in found}
        else:
            raise UsageError(f"{path}: no recordings in this folder")
    jobs, taken = [], set()
    for (_, target), song in songs.items():
        for name in _names(song):
            job = Job(song, target / name)
            # Some file systems tell neither case nor composed and decomposed letters apart.
            spelling = unicodedata.normalize("NFC", str(job.base)).casefold()
            if spelling not in taken and not job.belongs_to_another_song():
                taken.add(spelling)
                jobs.append(job)
                break
    return jobs


def _is_our_audio(path: Path) -> bool:
    """So that covers which lie among the songs are not covered in turn."""
    stems = {path.stem, path.stem.removesuffix(f".{ASIDE}")}
    return any(path.name[len(stem) + 1 :] in Job(path, path.with_name(stem)).our_files() for stem in stems if stem)


def _names(song: Path) -> Iterator[str]:
    yield from (song.stem, song.name)
    yield from (f"{song.name} ({number})" for number in itertools.count(2))


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()
