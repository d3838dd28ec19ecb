"""The Gaussians as one network, for images that were not at hand when they were fitted."""

from collections.abc import Callable
from math import prod
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from defectlab.data.duplicates import Rows
from defectlab.data.images import Size
from defectlab.methods.anomaly.features import extract
from defectlab.methods.anomaly.gaussians import Kept
from defectlab.methods.anomaly.held_out import held_out_distances
from defectlab.methods.anomaly.maps import enlarged, extremes, fused
from defectlab.methods.anomaly.settings import Gaussians
from defectlab.methods.backbones import Backbone, grid
from defectlab.methods.marked import Marked
from defectlab.methods.taps import TAPS


class GaussiansDetector(nn.Module):
    """Takes grey levels of 0 to 255 with channels last, of one size, and gives their maps."""

    kinds: ClassVar = {"gaussians": Gaussians}

    def __init__(self, settings: Gaussians, size: Size, weights: bool) -> None:
        super().__init__()
        self.settings, self.size = settings, size
        self.backbone = Backbone(settings.backbone, weights)
        channels = TAPS[settings.backbone]
        self.gaussians = nn.ModuleList(
            Kept(prod(grid(size, stride)), channels[stride]) for stride in settings.strides
        )
        self.ranges = nn.Buffer(torch.zeros(len(settings.strides), 2))

    def enlarged(self, layers: list[Tensor]) -> list[Tensor]:
        return [enlarged(layer, self.size, self.settings.smoothing) for layer in layers]

    def heat(self, layers: list[Tensor]) -> Tensor:
        heat: Tensor = fused(self.settings, self.enlarged(layers), self.ranges.to(layers[0]))
        return heat

    def forward(self, images: Tensor) -> Tensor:
        taps = self.backbone(images)
        pairs = zip(self.gaussians, self.settings.strides, strict=True)
        return self.heat([gaussians(taps[stride]) for gaussians, stride in pairs])

    def fit(
        self, marked: Marked, folds: list[Rows], seed: int, folder: Path
    ) -> Callable[[int], Tensor]:
        """The folds hold all its rows. Gives each row's map from fits without its fold."""
        images, layers = marked.images, []
        every = np.arange(images.shape[0])
        taps = extract(self.settings.backbone, images, every, folder)
        for gaussians, stride in zip(self.gaussians, self.settings.strides, strict=True):
            assert isinstance(gaussians, Kept)
            gaussians.fit(taps[stride], every, self.settings.epsilon)
            layers.append(held_out_distances(taps[stride], folds, self.settings.epsilon))

        def distances(row: int) -> list[Tensor]:
            return [torch.from_numpy(layer[row]) for layer in layers]

        if self.settings.scaling != "none":
            maps = (self.enlarged(distances(row)) for row in range(len(every)))
            self.ranges.copy_(torch.tensor(extremes([own.numpy() for own in one] for one in maps)))
        return lambda row: self.heat(distances(row))
