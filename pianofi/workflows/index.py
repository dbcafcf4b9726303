"""The index page of a folder of covers."""

import hashlib
from pathlib import Path

from pianofi.errors import OutputError
from pianofi.files import sha256_of, write_atomically
from pianofi.publishing.page import index_page
from pianofi.workflows.outputs import Job

NAMES = ("index.html", "pianofi-index.html")


def write_index(folder: Path) -> Path:
    """List every cover's page, from this run or another. A file that is not our own index is left alone."""
    pages = sorted(
        "/".join(page.parts[len(folder.parts) :])
        for page in folder.rglob("*.html")
        if (receipt := Job(page, page.with_suffix("")).receipt()) and "html" in receipt.files | receipt.earlier
    )
    content, record = "".join(index_page(pages)).encode(), folder / ".pianofi" / "index.sha256"
    ours = record.read_text().split() if record.exists() else []
    for path in (folder / name for name in NAMES):
        if not path.is_symlink() and (not path.exists() or sha256_of(path) in ours):
            write_atomically(record, " ".join([*ours[-8:], hashlib.sha256(content).hexdigest()]).encode())
            write_atomically(path, content)
            return path
    raise OutputError(f"no index was written, since {' and '.join(NAMES)} in {folder} are somebody else's")
