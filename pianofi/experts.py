"""What an expert is. Experts register under the entry point `pianofi.experts`, so any package can add one."""

from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Protocol

from pianofi.files import sha256_of
from pianofi.nn.weights import weights_file

if TYPE_CHECKING:
    import torch

    from pianofi.arrays import Array
    from pianofi.listener.analysis import Analysis
    from pianofi.options import Options
    from pianofi.score.notes import Notes

GROUP = "pianofi.experts"


@dataclass(frozen=True)
class Song:
    """A recording, decoded once and heard once."""

    samples: "Array"  # mono, at pianofi.audio.SAMPLE_RATE
    analysis: "Analysis"
    tune: "Notes"  # the melody in grid steps, in the register where the right hand will play it


class Expert(Protocol):
    shipped_weights: ClassVar[Path]  # a file of the same name in the `weights` setting's folder replaces it

    def __init__(self, weights: Path, device: "torch.device") -> None: ...

    def arrange(self, song: Song, options: "Options") -> "Notes":
        """Piano notes in steps of the song's grid. The same song and options must give the same notes."""


def expert_names() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


def load_expert(name: str, weights: Path | None, device: "torch.device") -> tuple[Expert, str]:
    """The expert, with its weights from the folder if they are there, and their digest."""
    kind = expert_class(name)
    path = weights_file(kind.shipped_weights, weights)
    return kind(path, device), sha256_of(path) if path.is_file() else ""


def expert_class(name: str) -> type[Expert]:
    found: type[Expert] = entry_points(group=GROUP)[name].load()
    return found
