"""Layers that more than one network uses."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class TimeConvolutions(nn.Module):
    """Residual convolutions dilated in time, over (batch, time, channels)."""

    def __init__(self, width: int, dilations: Sequence[int], dropout: float = 0.0) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in dilations)
        self.convolutions = nn.ModuleList(nn.Conv1d(width, width, 3, padding=d, dilation=d) for d in dilations)
        self.dropout = nn.Dropout1d(dropout)

    def forward(self, x: Tensor) -> Tensor:
        for norm, convolution in zip(self.norms, self.convolutions, strict=True):
            x = x + self.dropout(torch.relu(convolution(norm(x).mT))).mT
        return x
