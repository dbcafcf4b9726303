"""A small genre classifier on the listener's summary of a song."""

import torch
from torch import Tensor, nn

from pianofi.listener.network import FRAME_RATE
from pianofi.listener.structure_network import BANDS, TONAL_VIEWS, Summary

CLASSES = ("blues", "classical", "country", "disco", "electronic", "hiphop", "jazz", "metal", "pop", "reggae", "rock")
EXCERPT = 10 * FRAME_RATE  # frames that are classified at once
CONFIDENT = 0.75  # mean probability over a song's excerpts
WIDTH = 48
STATISTICS = 4 * BANDS + 5 * TONAL_VIEWS


class GenreNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.BatchNorm1d(STATISTICS),
            nn.Dropout(0.3),
            nn.Linear(STATISTICS, WIDTH),
            nn.ReLU(),
            nn.Dropout(0.4),
            nn.Linear(WIDTH, len(CLASSES)),
        )

    def forward(self, excerpts: Summary) -> Tensor:
        """Logits from the colour, attack and movement of the sound and of the notes."""
        bands, tonal = excerpts.bands - excerpts.bands.mean((1, 2), keepdim=True), excerpts.tonal
        rise, total = bands.diff(dim=1).relu(), tonal.sum(-1)
        statistics = [bands.mean(1), bands.std(1), rise.mean(1), rise.std(1), total.mean(1), total.std(1)]
        statistics += [tonal.amax(-1).mean(1), tonal.diff(dim=1).abs().sum(-1).mean(1), tonal.mean(1).std(-1)]
        logits: Tensor = self.layers(torch.cat(statistics, 1))
        return logits


@torch.inference_mode()
def confident_genre(network: GenreNetwork, summary: Summary) -> str | None:
    count = summary.tonal.shape[1] // EXCERPT
    if not count:
        return None
    device = next(network.parameters()).device
    bands = summary.bands[0, : 2 * count * EXCERPT].unflatten(0, (count, -1)).to(device)
    tonal = summary.tonal[0, : count * EXCERPT].unflatten(0, (count, -1)).to(device)
    weight = tonal[:, :, 0].sum((1, 2)).clamp(max=EXCERPT)  # silent excerpts get no vote
    probability = weight @ network(Summary(bands, tonal)).softmax(-1) / (weight.sum() + 1e-6)
    return CLASSES[int(probability.argmax())] if probability.max() >= CONFIDENT else None
