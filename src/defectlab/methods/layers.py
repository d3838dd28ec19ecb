"""Small pieces that networks of several papers use."""

from torch import Tensor, nn
from torch.nn import functional

from defectlab.data.images import LUMA


def convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def planes(images: Tensor, colour: bool) -> Tensor:
    """From 8-bit grey or RGB with channels last, to one or three planes of 0 to 1."""
    levels = images / 255
    if colour:
        levels = levels.expand(-1, -1, -1, 3)
    elif images.shape[-1] == 3:
        levels = (levels * levels.new_tensor(LUMA)).sum(dim=-1, keepdim=True)
    return levels.permute(0, 3, 1, 2)


def extended(features: Tensor, below: int, right: int) -> Tensor:
    """With the last line and column repeated."""
    if max(below, right) <= 0:
        return features
    return functional.pad(features, (0, max(right, 0), 0, max(below, 0)), mode="replicate")
