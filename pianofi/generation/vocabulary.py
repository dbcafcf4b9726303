"""A closed vocabulary: one table of ids, divided into named fields."""

from typing import TypeAlias

from pianofi.score.notes import KEYS, LOWEST_KEY

Word: TypeAlias = list[int]  # ids whose embeddings are summed; 0 is an unused slot

IGNORED = -100  # the target of a slot that is not predicted


class Vocabulary:
    def __init__(self) -> None:
        self.size = 1
        self.shared: dict[int, int] = {}  # ids that add another id's embedding to their own

    def field(self, count: int) -> range:
        self.size += count
        return range(self.size - count, self.size)

    def share_pitch_classes(self, keys: range) -> None:
        """Let a field of the 88 keys learn what holds for a pitch class once, for all octaves."""
        classes = self.field(12)
        self.shared |= {keys[key]: classes[(LOWEST_KEY + key) % 12] for key in range(KEYS)}


def padded(ids: list[int], slots: int) -> Word:
    return ids + [0] * (slots - len(ids))
