"""Liu, Wang and Guo's classifier: parallel modules, each followed by squeeze and excitation.

The paper gives no widths, and describes its modules only by citing earlier work.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torchvision.ops import SqueezeExcitation

from defectlab.methods.classification.settings import MODULES, ParallelSe
from defectlab.methods.layers import convolution, planes


def separable(inputs: int, outputs: int, side: int, asymmetric: bool) -> nn.Sequential:
    # A CPU trains a stack of 3×3 kernels several times faster than one of the same reach.
    kernels = [(1, side), (side, 1)] if asymmetric and side > 1 else [(3, 3)] * (side // 2)
    depthwise = (
        nn.Conv2d(inputs, inputs, k, 1, "same", groups=inputs, bias=False) for k in kernels
    )
    return nn.Sequential(*depthwise, nn.Conv2d(inputs, outputs, 1, bias=False))


class Parallel(nn.Module):
    """Depthwise separable convolutions of several sizes, side by side."""

    def __init__(self, inputs: int, outputs: int, sides: Sequence[int], asymmetric: bool) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            separable(inputs, len(share), side, asymmetric)
            for side, share in zip(
                sides, torch.arange(outputs).tensor_split(len(sides)), strict=True
            )
        )
        self.finish = nn.Sequential(nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))

    def forward(self, features: Tensor) -> Tensor:
        joined: Tensor = self.finish(torch.cat([one(features) for one in self.branches], dim=1))
        return joined


def gate(channels: int, ratio: int) -> nn.Module:
    # On random numbers of its own, so all other weights start as they do without it.
    with torch.random.fork_rng(devices=[]):
        block: nn.Module = SqueezeExcitation(channels, max(1, channels // ratio))
    # Its inputs are positive and much alike, so half its few hidden units would start dead.
    nn.init.ones_(block.get_parameter("fc1.bias"))
    return block


class ParallelSeEncoder(nn.Sequential):
    def __init__(self, settings: ParallelSe) -> None:
        super().__init__(convolution(1, settings.width, stride=settings.stem_stride))
        self.num_features = settings.width
        for units, asymmetric, pooled in MODULES:
            inputs, channels = self.num_features, units * settings.width
            self.num_features = channels
            self.append(
                Parallel(inputs, channels, settings.kernels, asymmetric and settings.asymmetric)
            )
            if settings.se:
                self.append(gate(channels, settings.ratio))
            if pooled:
                self.append(nn.MaxPool2d(2, ceil_mode=True))

    def forward(self, images: Tensor) -> Tensor:
        features = 4 * planes(images, colour=False) - 2
        for layer in self:
            features = layer(features)
        return features
