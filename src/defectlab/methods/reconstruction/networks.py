"""Li, Chen and Lian's LR-CAE, and a blur in its place.

The paper's figure of the network is missing from its text, so depth and widths are ours.
"""

from abc import abstractmethod
from itertools import product

import torch
from kornia.filters import gaussian_blur2d
from torch import Tensor, nn
from torch.nn import functional

from defectlab.methods.layers import convolution, extended, planes, windows
from defectlab.methods.reconstruction import filters
from defectlab.methods.reconstruction.settings import AutoEncoder, Blur, Reconstructing
from defectlab.training.loop import Learner

PATCHES_AT_ONCE = 32  # keeps memory flat on large images
GAIN = 16  # brings a patch's departures from its mean to a spread near 1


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
        side = 2 * round(4 * self.sigma) + 1
        with torch.autocast(levels.device.type, enabled=False):
            return gaussian_blur2d(levels, side, (self.sigma, self.sigma), "replicate")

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

        self.encoder = nn.ModuleList(map(layer, [colours, *widths], widths))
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
        self.decoder = nn.ModuleList(map(layer, inputs, [widths[0], *widths]))
        self.head = nn.Conv2d(widths[0], colours, 3, padding=1)
        for weights in self.head.parameters():
            nn.init.zeros_(weights)

    def redraw_patches(self, patches: Tensor) -> Tensor:
        # SSIM hardly minds brightness, so a net that had to learn it would stop with it wrong.
        brightness = patches.mean((2, 3), keepdim=True)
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
        places = list(product(*(windows(n, self.patch, self.patch // 4) for n in whole.shape[2:])))
        ramp = torch.arange(1.0, self.patch + 1, device=levels.device)
        tent = torch.minimum(ramp, ramp.flip(0))
        fade = (tent[:, None] * tent) ** 2
        total, weight = torch.zeros_like(whole), torch.zeros_like(whole[0, 0])
        for start in range(0, len(places), PATCHES_AT_ONCE):
            some = places[start : start + PATCHES_AT_ONCE]
            patches = torch.cat([whole[..., rows, columns] for rows, columns in some])
            for (rows, columns), patch in zip(
                some, self.redraw_patches(patches).split(len(levels)), strict=True
            ):
                total[..., rows, columns] += fade * patch
                weight[rows, columns] += fade
        return (total / weight)[..., :height, :width]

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
