"""Files here or in an object store: their digests, and writing them so that nobody ever meets half of one."""

import hashlib
import io
import shutil
import uuid
from pathlib import Path
from typing import IO, cast

from pianofi.errors import UsageError


def located(uri: str) -> Path:
    """A path, or anything that fsspec can reach, such as `s3://bucket/key`, behind the same interface."""
    if "://" not in uri:
        return Path(uri)
    from upath import UPath

    try:
        path = UPath(uri)
        return Path(path.path) if path.protocol == "file" else cast(Path, path.fs and path)
    except (ImportError, ValueError) as error:
        raise UsageError(f"{uri}: {error}") from error


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_atomically(path: Path, content: bytes | IO[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with temporary.open("wb") as file:
            shutil.copyfileobj(io.BytesIO(content) if isinstance(content, bytes) else content, file)
        (temporary.replace if isinstance(temporary, Path) else temporary.rename)(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def check_free(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise UsageError(f"{path} exists; pass --overwrite to replace it")
