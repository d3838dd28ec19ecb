"""Li, Chen and Lian's LR-CAE, and a blur in its place.

The paper's figure of the network is missing from its text, so depth and widths are ours.
"""

from abc import abstractmethod

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from defectlab.data.duplicates import Rows
from defectlab.data.images import windows
from defectlab.methods.layers import convolution, extended, planes
from defectlab.methods.reconstruction import filters
from defectlab.methods.reconstruction.settings import AutoEncoder, Blur, Reconstructing
from defectlab.training.loop import Learner

PATCHES_AT_ONCE = 32  # keeps memory flat on large images
GAIN = 16  # brings a patch's departures from its mean to a spread near 1


def faded(mosaic: Tensor, starts: Rows, patch: int, length: int) -> Tensor:
    """Patches that lie end to end along the last axis, blended into their places from `starts` on.

    It gathers, since an exported graph would need a step for each patch that it added up.
    """
    places = np.arange(length)
    # At most three overlap.
    numbers = np.searchsorted(starts + patch, places, "right") + np.arange(3)[:, None]
    known = numbers.clip(max=len(starts) - 1)
    within = places - starts[known]
    weights = np.minimum(within + 1, patch - within).clip(0) ** 2 * (numbers == known)
    shares = torch.from_numpy(weights / weights.sum(axis=0)).to(mosaic)
    picks = torch.from_numpy(known * patch + within.clip(0)).to(mosaic.device)
    covering: Tensor = mosaic.index_select(3, picks.flatten()).unflatten(3, picks.shape)
    return (covering * shares).sum(dim=3)


class Redrawing(Learner):
    """Takes 8-bit images with channels last, of any size."""

    def __init__(self, settings: Reconstructing) -> None:
        super().__init__()
        self.colour, self.window, self.patch = settings.colour, settings.window, settings.patch
        self.rim = settings.rim

    @abstractmethod
    def redraw(self, levels: Tensor) -> Tensor: ...

    def filtered(self, images: Tensor) -> Tensor:
        return filters.median(planes(images, self.colour))

    def stages(self, images: Tensor) -> tuple[Tensor, ...]:
        """The reconstruction, the residual and the anomaly map. All are 0 in the image's rim."""
        height, width = images.shape[1:3]
        rim = min(self.rim, height // 4, width // 4)
        levels = self.filtered(images[:, rim : height - rim, rim : width - rim])
        redrawn = self.redraw(levels)
        residuals = filters.residual(levels, redrawn)
        inner = redrawn, residuals, filters.against_surroundings(residuals, self.window)
        return tuple(functional.pad(one, [rim] * 4) for one in inner)

    def forward(self, images: Tensor) -> Tensor:
        return self.stages(images)[-1]


class Blurring(Redrawing):
    def __init__(self, settings: Blur) -> None:
        super().__init__(settings)
        self.sigma = settings.sigma

    def redraw(self, levels: Tensor) -> Tensor:
        return filters.blurred(levels, self.sigma)

    def loss(self, *batch: Tensor) -> Tensor:
        raise TypeError("a blur has nothing to learn")


class LrCae(Redrawing):
    def __init__(self, settings: AutoEncoder) -> None:
        super().__init__(settings)
        self.settings, self.goal = settings, settings.stop
        # A buffer, so that a resumed run goes on in the phase that it had reached.
        self.on_mse = nn.Buffer(torch.tensor(settings.switch == 0))
        colours = 3 if settings.colour else 1
        widths = [settings.width * 2**level for level in range(settings.depth)]

        def layer(inputs: int, outputs: int) -> nn.Sequential:
            return convolution(inputs, outputs).append(nn.Dropout(settings.dropout))

        self.encoder = nn.ModuleList(map(layer, [colours, *widths[:-1]], widths, strict=True))
        coarsest = (widths[-1], *[settings.patch >> settings.depth] * 2)
        self.code = nn.Sequential()
        if settings.code:
            size = coarsest[0] * coarsest[1] * coarsest[2]
            self.code = nn.Sequential(
                nn.Flatten(),
                nn.Linear(size, settings.code, bias=False),
                nn.BatchNorm1d(settings.code),
                nn.ReLU(),
                nn.Dropout(settings.dropout),
                nn.Linear(settings.code, size),
                nn.ReLU(),
                nn.Unflatten(1, coarsest),
            )
        inputs = [width * (1 + settings.skips) for width in widths]
        self.decoder = nn.ModuleList(map(layer, inputs, [widths[0], *widths[:-1]], strict=True))
        self.head = nn.Conv2d(widths[0], colours, 3, padding=1)
        for weights in self.head.parameters():
            nn.init.zeros_(weights)

    def redraw_patches(self, patches: Tensor) -> Tensor:
        # SSIM hardly minds brightness, so a net that had to learn it would stop with it wrong.
        sigma = self.settings.lighting
        brightness = filters.blurred(patches, sigma) if sigma else patches.mean((2, 3), True)
        features, skips = GAIN * (patches - brightness), []
        for layer in self.encoder:
            skips.append(layer(features))
            features = functional.max_pool2d(skips[-1], 2)
        features = self.code(features).contiguous(memory_format=torch.channels_last)
        for layer, skip in zip(reversed(self.decoder), reversed(skips), strict=True):
            features = functional.interpolate(features, scale_factor=2)
            features = layer(torch.cat([features, skip], 1) if self.settings.skips else features)
        redrawn: Tensor = self.head(features).float() / GAIN + brightness
        return redrawn

    def redraw(self, levels: Tensor) -> Tensor:
        """Patch by patch. They fade into each other, or their seams would be flagged."""
        height, width = levels.shape[2:]
        whole = extended(levels, self.patch - height, self.patch - width)
        starts = [
            np.array([window.start for window in windows(int(side), self.patch, self.patch // 4)])
            for side in whole.shape[2:]
        ]
        down, across = (
            torch.from_numpy(np.add.outer(own, np.arange(self.patch)).ravel()).to(levels.device)
            for own in starts
        )
        mosaic = whole.index_select(2, down).index_select(3, across)
        grid = mosaic.unflatten(3, (-1, self.patch)).unflatten(2, (-1, self.patch))
        patches = grid.permute(2, 4, 0, 1, 3, 5)
        some = patches.flatten(0, 2).split(PATCHES_AT_ONCE)
        patches = torch.cat([self.redraw_patches(own) for own in some]).reshape(patches.shape)
        mosaic = patches.permute(2, 3, 0, 4, 1, 5).reshape(mosaic.shape)
        lines = faded(mosaic, starts[1], self.patch, width)
        return faded(lines.transpose(2, 3), starts[0], self.patch, height).transpose(2, 3)

    def loss(self, *batch: Tensor) -> Tensor:
        shown, wanted = batch
        redrawn = self.redraw_patches(shown)
        if not self.on_mse:
            return 1 - filters.similarity(redrawn, wanted)
        weights = sum(own.square().sum() for own in self.parameters() if own.ndim > 1)
        return functional.mse_loss(redrawn, wanted) + self.settings.penalty * weights

    def checked(self, score: float) -> None:
        if score >= self.settings.switch:
            self.on_mse.fill_(True)
