"""The detector's first witness: how unusual each place is, by the commutator paper's Gaussians."""

from collections.abc import Callable
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from defectlab.data.duplicates import Rows
from defectlab.data.images import Size
from defectlab.methods.anomaly.features import Tap
from defectlab.methods.anomaly.gaussians import Kept
from defectlab.methods.anomaly.held_out import held_out_distances
from defectlab.methods.anomaly.maps import interpolation
from defectlab.methods.backbones import grid
from defectlab.methods.fast.settings import FastDetecting
from defectlab.methods.taps import TAPS
from defectlab.storage import RowFile

FINE, COARSEST = 8, 32  # strides: of the answer, and of the last features


def smoothed(planes: Tensor, step: int = 1) -> Tensor:
    return functional.avg_pool2d(planes, 3, step, 1, count_include_pad=False)


class Layer(Kept):
    """The Gaussians of one feature map."""

    def __init__(self, settings: FastDetecting, size: Size, stride: int) -> None:
        # Pooled neighbours are so alike that every second one is enough.
        self.step = 2 if settings.pooling and stride < COARSEST else 1
        self.cells = grid(size, stride * self.step)
        super().__init__(prod(self.cells), TAPS[settings.backbone][stride])
        self.stride, self.pooling = stride, settings.pooling
        # A feature is centred on its cell's first pixel. Plain upsampling would shift each defect.
        down, across = (
            interpolation((FINE * np.arange(fine) + (FINE - 1) / 2) / (stride * self.step), cells)
            for fine, cells in zip(grid(size, FINE), self.cells, strict=True)
        )
        self.down = nn.Buffer(torch.tensor(down).float())
        self.across = nn.Buffer(torch.tensor(across.T).float())

    def pooled(self, tap: Tensor) -> Tensor:
        if not self.pooling:
            return tap
        return smoothed(tap.permute(0, 3, 1, 2), self.step).permute(0, 2, 3, 1)

    def enlarged(self, distances: Tensor) -> Tensor:
        return self.down @ (distances + 1e-9).log() @ self.across

    def cross_fit(self, tap: Tap, folds: list[Rows], epsilon: float, path: Path) -> Tensor:
        """Gives each row's distances from a fit without its fold."""
        good = np.concatenate(folds)
        pooled = RowFile.create(path, (tap.file.shape[0], *self.cells, tap.channels), np.float16)
        for row in good:
            pooled[row] = self.pooled(tap.image(row).permute(0, 2, 3, 1)).half().cpu().numpy()
        self.fit(Tap(path), good, epsilon)
        return torch.from_numpy(held_out_distances(Tap(path), folds, epsilon)).to(self.down)


class Unusual(nn.Module):
    """Gives the logarithm of the layers' distances, above what is usual at each place."""

    def __init__(self, settings: FastDetecting, size: Size) -> None:
        super().__init__()
        self.epsilon = settings.epsilon
        self.layers: Any = nn.ModuleList(Layer(settings, size, own) for own in settings.strides)
        self.usual = nn.Buffer(torch.zeros(grid(size, FINE)))

    def joined(self, distances: list[Tensor]) -> Tensor:
        first, *rest = (own.enlarged(d) for own, d in zip(self.layers, distances, strict=True))
        mean: Tensor = sum(rest, first) / len(distances)
        return (mean - self.usual)[:, None]

    def forward(self, taps: dict[int, Tensor]) -> Tensor:
        return self.joined([layer(layer.pooled(taps[layer.stride])) for layer in self.layers])

    def fit(self, taps: dict[int, Tap], folds: list[Rows], folder: Path) -> Callable[[int], Tensor]:
        """Gives each row's answer from fits without it."""
        good = np.concatenate(folds)
        held_out = [
            own.cross_fit(taps[own.stride], folds, self.epsilon, folder / f"pooled{own.stride}.npy")
            for own in self.layers
        ]

        def answer(row: int) -> Tensor:
            return self.joined([distances[[row]] for distances in held_out])

        self.usual.add_(sum(answer(row)[0, 0] for row in good) / len(good))
        # The factor takes an image's own share out of what is usual.
        return lambda row: answer(row) * (len(good) / (len(good) - 1))
