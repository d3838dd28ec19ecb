"""Liu, Wang and Guo's classifier: parallel modules, each followed by squeeze and excitation.

The paper gives no widths, and describes its modules only by citing earlier work.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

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


class Gate(nn.Module):
    """Squeeze and excitation, and the pooling that follows it."""

    def __init__(self, channels: int, ratio: int, pooling: nn.Module) -> None:
        super().__init__()
        hidden, self.pooling = max(1, channels // ratio), pooling
        # On random numbers of its own, so all other weights start as they do without it.
        with torch.random.fork_rng(devices=[]):
            self.fc1, self.fc2 = nn.Conv2d(channels, hidden, 1), nn.Conv2d(hidden, channels, 1)
        # Its inputs are positive and much alike, so half its few hidden units would start dead.
        nn.init.ones_(self.fc1.get_parameter("bias"))

    def forward(self, features: Tensor) -> Tensor:
        # Unlike a mean's, the gradient of a sum is not written out for every pixel.
        means = features.sum((2, 3), keepdim=True) / (features.shape[2] * features.shape[3])
        # A positive weight does not move a maximum, so it can wait for the smaller map.
        weighed: Tensor = self.pooling(features) * self.fc2(self.fc1(means).relu()).sigmoid()
        return weighed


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
            pooling = nn.MaxPool2d(2, ceil_mode=True) if pooled else nn.Identity()
            self.append(Gate(channels, settings.ratio, pooling) if settings.se else pooling)

    def forward(self, images: Tensor) -> Tensor:
        features = 4 * planes(images, colour=False) - 2
        for layer in self:
            features = layer(features)
        return features
