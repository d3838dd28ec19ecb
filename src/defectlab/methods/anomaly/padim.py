"""Defard et al., PaDiM: one Gaussian a position over a random choice of all layers' channels."""

import numpy as np
import torch
from torch import Tensor

from defectlab.data.duplicates import Rows
from defectlab.methods.anomaly.distances import Distances
from defectlab.methods.anomaly.features import Tap
from defectlab.methods.anomaly.gaussians import mahalanobis
from defectlab.methods.anomaly.settings import Padim


class Embedding:
    """The taps stacked on the finest one's grid, each coarse position repeated."""

    def __init__(self, taps: list[Tap], channels: int, seed: int) -> None:
        self.height, self.width, self.channels = taps[0].height, taps[0].width, channels
        starts = np.cumsum([0, *(tap.channels for tap in taps)])
        chosen = np.random.default_rng(seed).permutation(starts[-1]) < channels
        lines, columns = np.divmod(np.arange(self.height * self.width), self.width)
        self.parts = [
            (
                tap,
                lines * tap.height // self.height * tap.width + columns * tap.width // self.width,
                np.flatnonzero(chosen[start : start + tap.channels]),
            )
            for tap, start in zip(taps, starts, strict=False)
        ]

    def read(self, rows: Rows, first: int, stop: int) -> Tensor:
        pieces = []
        for tap, positions, channels in self.parts:
            wanted = positions[first:stop]
            span = tap.read(rows, wanted.min(), wanted.max() + 1)
            pieces.append(span[:, :, channels][:, wanted - wanted.min()])
        return torch.cat(pieces, dim=2)


def measure(settings: Padim, taps: list[Tap], fit: Rows, query: Rows, seed: int) -> Distances:
    embedding = Embedding(taps, settings.channels, seed)
    return Distances([mahalanobis(embedding, fit, query, settings.epsilon)])
