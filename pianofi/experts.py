"""What an expert is. Experts register under the entry point `pianofi.experts`, so any package can add one."""

from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Protocol

from pianofi.errors import UsageError

if TYPE_CHECKING:
    import torch

    from pianofi.arrays import Array
    from pianofi.config import Options
    from pianofi.listener.analysis import Analysis
    from pianofi.score.notes import Notes

ENSEMBLE = "ensemble"
GROUP = "pianofi.experts"


@dataclass(frozen=True)
class Song:
    """A recording, decoded once and heard once."""

    samples: "Array"  # mono, at pianofi.audio.spectrum.SAMPLE_RATE
    analysis: "Analysis"
    tune: "Notes"  # the melody in grid steps, in the register where the right hand will play it


class Expert(Protocol):
    shipped_weights: ClassVar[Path]  # a file of the same name in the `weights` setting's folder replaces it

    def __init__(self, weights: Path, device: "torch.device") -> None: ...

    def arrange(self, song: Song, options: "Options") -> "Notes":
        """Piano notes in steps of the song's grid. The same song and options must give the same notes."""


def expert_names() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


def enabled_experts(options: "Options") -> list[str]:
    return list(dict.fromkeys(options.experts or expert_names())) if options.expert == ENSEMBLE else [options.expert]


def expert_class(name: str) -> type[Expert]:
    if name not in expert_names():
        raise UsageError(f"unknown expert {name!r}; choose from {ENSEMBLE}, {', '.join(expert_names())}")
    found: type[Expert] = entry_points(group=GROUP)[name].load()
    return found
