"""Qmax (Serra, Serra and Andrzejak, 2009): the longest passage over which two chromagrams match."""

from collections.abc import Sequence

import numpy as np
import torch

from pianofi.arrays import Array

STACK = 9  # frames compared at once
NEIGHBOURS = 0.095  # the share of frames that count as each frame's matches
GAP = 0.5  # the cost of a frame without a match
SAMPLE = 384  # frames from which a frame's threshold is estimated
BAND = 24  # frames by which a cover on the song's clock may stray from it
CHUNK = 256


def qmax(song: Array, covers: Sequence[Array], device: torch.device | None = None) -> list[float]:
    """For covers on the song's clock, as a share of the song's length. Linear in that length."""
    if len(song) < STACK + 2:
        return [0.0] * len(covers)
    ours = _stacked(song, device)
    bands = np.stack([_band_matches(_stacked(_transposed(cover, song), device), ours) for cover in covers], axis=1)
    lengths: list[float] = (longest_path(bands, sheared=True) / len(ours)).tolist()
    return lengths


def free_qmax(song: Array, cover: Array) -> float:
    """For a cover with a clock of its own. Quadratic in length."""
    if min(len(song), len(cover)) < STACK + 2:
        return 0.0
    rows, columns = _stacked(_transposed(cover, song)), _stacked(song)
    row_limit, column_limit = _thresholds(rows, columns), _thresholds(columns, rows)
    matches = [
        (_distances(part, columns) <= torch.minimum(limit[:, None], column_limit)).numpy()
        for part, limit in zip(rows.split(CHUNK), row_limit.split(CHUNK), strict=True)
    ]
    return float(longest_path(np.concatenate(matches)[:, None], sheared=False)[0] / len(columns))


def longest_path(matches: Array, sheared: bool) -> Array:
    """The greatest Q of each recurrence plot in (rows, plots, columns). It reads only earlier rows, a row at a time.

    In a sheared plot, each row is shifted so that the diagonal runs straight down.
    """
    width = matches.shape[2]
    one_back, two_back = np.zeros((2, matches.shape[1], width + 4), np.float32)
    best = np.zeros(matches.shape[1:], np.float32)
    a, b, c = (2, 3, 1) if sheared else (1, 1, 0)  # where (i-1, j-1), (i-2, j-1) and (i-1, j-2) lie
    for row in matches:
        before = np.maximum(
            np.maximum(one_back[:, a : a + width], two_back[:, b : b + width]), one_back[:, c : c + width]
        )
        one_back, two_back = two_back, one_back
        current = np.maximum(before + (row * np.float32(1 + GAP) - np.float32(GAP)), 0, out=one_back[:, 2:-2])
        np.maximum(best, current, out=best)
    return np.asarray(best.max(1))


def _transposed(cover: Array, song: Array) -> Array:
    """By the optimal transposition index. A cover that stresses the wrong notes is moved off its key, and loses."""
    wanted, played = song.sum(0), cover.sum(0)
    return np.roll(cover, int(np.argmax([wanted @ np.roll(played, shift) for shift in range(12)])), 1)


def _stacked(chroma: Array, device: torch.device | None = None) -> torch.Tensor:
    """Silence becomes NaN, which matches nothing."""
    stacked = torch.tensor(chroma, device=device).unfold(0, STACK, 1).flatten(1)
    return torch.where(stacked.any(1, keepdim=True), stacked, torch.nan)


def _distances(rows: torch.Tensor, columns: torch.Tensor) -> torch.Tensor:
    return torch.addmm(rows.square().sum(1, keepdim=True) + columns.square().sum(1), rows, columns.T, alpha=-2)


def _thresholds(rows: torch.Tensor, columns: torch.Tensor) -> torch.Tensor:
    """For each row, the distance within which its nearest columns lie."""
    sample = columns[np.linspace(0, len(columns) - 1, min(len(columns), SAMPLE)).astype(int)]
    rank = int(NEIGHBOURS * (len(sample) - 1))
    limits = [_ranked(_distances(part, sample), rank) for part in rows.split(4 * CHUNK)]
    return torch.cat(limits).nan_to_num(torch.inf) + 1e-4


def _ranked(rows: torch.Tensor, rank: int) -> torch.Tensor:
    """Each row's value of that rank from the least. On a CPU, numpy finds it several times faster."""
    return torch.from_numpy(np.partition(rows.numpy(), rank)[:, rank]) if rows.is_cpu else rows.kthvalue(rank + 1)[0]


def _band_matches(rows: torch.Tensor, columns: torch.Tensor) -> Array:
    row_limit = _thresholds(rows, columns)
    column_limit = torch.nn.functional.pad(_thresholds(columns, rows), (BAND, BAND), value=-1)
    padded = torch.nn.functional.pad(columns, (0, 0, BAND, BAND))
    parts = []
    for start in range(0, len(rows), CHUNK):
        own, near = slice(start, start + CHUNK), slice(start, start + CHUNK + 2 * BAND)
        close = _distances(rows[own], padded[near]) <= torch.minimum(row_limit[own, None], column_limit[near])
        parts.append(close.unfold(1, 2 * BAND + 1, 1).diagonal().T)
    return torch.cat(parts).cpu().numpy()
