"""Finding the recordings in a folder. A file that is named directly is judged by its content instead."""

from pathlib import Path

SUFFIXES = frozenset(
    {".aac", ".aif", ".aifc", ".aiff", ".caf", ".flac", ".m4a", ".m4b", ".m4v", ".mka", ".mkv", ".mov", ".mp2", ".mp3"}
    | {".mp4", ".oga", ".ogg", ".opus", ".wav", ".wave", ".weba", ".webm", ".wma", ".wv"}
)


def recordings_in(folder: Path) -> list[Path]:
    """Recordings at any depth, in order of name. Hidden files and folders, like macOS's `._` copies, are left out."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
