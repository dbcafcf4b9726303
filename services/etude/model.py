"""The decoder."""

import torch
from torch import Tensor

from pianofi.generation.model import CausalModel, Size
from pianofi.services.etude.attributes import Attributes
from pianofi.services.etude.tokens import TOKENS, VOCABULARY

CONTEXT_BARS = 1  # k of Eq. 4: the (X, Y) pairs before the current one


class Decoder(CausalModel):
    attribute_edges: Tensor  # kept with the weights, since the bins mean nothing without them

    def __init__(self, size: Size = Size()) -> None:  # noqa: B008 (frozen)
        super().__init__(VOCABULARY, [TOKENS], size)
        self.register_buffer("attribute_edges", torch.zeros(len(Attributes._fields), 2))
