"""The one split of songs and singers that every model and every variant of a song shares."""

import zlib
from typing import Literal, TypeAlias

Split: TypeAlias = Literal["train", "validation", "adapter"]
TRAINING_SPLITS: tuple[Split, ...] = ("train", "validation")

# MIR-1K has too few singers for a hash to divide fairly.
_SINGERS: dict[str, Split] = {"mir-1k/annar": "validation", "mir-1k/bug": "validation", "mir-1k/tammy": "adapter"}


def held_out(song: str) -> Split:
    """The part for one of the user's own songs, of which none is set aside."""
    return "train" if split_of(song) == "train" else "validation"


def split_of(group: str) -> Split:
    """The part that a song or singer belongs to, from its name alone (`corpus/name`), so new data moves nothing.

    The adapter part is seen by no base model.
    """
    if group.startswith("mir-1k/"):
        return _SINGERS.get(group, "train")
    draw = zlib.crc32(group.encode()) % 100
    return "validation" if draw < 7 else "adapter" if draw < 12 else "train"
