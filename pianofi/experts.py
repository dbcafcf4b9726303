"""What an expert is. Experts register under the entry point `pianofi.experts`, so any package can add one."""

from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Protocol

import numpy as np

from pianofi.score import notes as nt
from pianofi.score.grid import STEPS_PER_BEAT
from pianofi.score.harmony import NO_CHORD
from pianofi.score.lead_sheet import LeadSheet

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
    chroma: "Array"  # (frames, 12) at pianofi.metrics.chroma.CHROMA_RATE
    earlier_bars: "Array"  # for each bar, the earlier one that it repeats, or itself

    @cached_property
    def lead_sheet(self) -> LeadSheet:
        """The tune and the chords, where the song plays."""
        heard = self.analysis
        chords = np.where(heard.audible.reshape(-1, STEPS_PER_BEAT).any(1), heard.chords, NO_CHORD)
        tune = nt.excerpt(self.tune, 0, heard.grid.step_count)
        if heard.dictated is None:
            tune = tune[heard.audible[tune["onset"].astype(int)]]
        return LeadSheet(heard.grid, heard.key, tune, chords, heard.basses)

    @property
    def new_bars(self) -> "Array":
        """Which bars repeat no other. Whatever an expert plays in the rest is replaced."""
        return np.asarray(self.earlier_bars == np.arange(len(self.earlier_bars)))


class Expert(Protocol):
    shipped_weights: ClassVar[Path]  # a file of the same name in the `weights` setting's folder replaces it

    @property
    def network(self) -> "torch.nn.Module":
        """What an adapter is added to."""

    def __init__(self, weights: Path, device: "torch.device") -> None: ...

    def arrange(self, song: Song, options: "Options") -> "Notes":
        """Piano notes in steps of the song's grid. The same song and options must give the same notes."""


def expert_names() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


@cache
def expert_class(name: str) -> type[Expert]:
    found: type[Expert] = entry_points(group=GROUP)[name].load()
    return found
