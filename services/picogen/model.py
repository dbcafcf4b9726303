"""The performer."""

from pianofi.generation.model import CausalModel, Size
from pianofi.services.picogen.words import PREDICTED, VOCABULARY

CONTEXT_BARS = 2  # pairs of bars before the current one


class Performer(CausalModel):
    def __init__(self, size: Size = Size()) -> None:  # noqa: B008 (frozen)
        super().__init__(VOCABULARY, PREDICTED, size)
