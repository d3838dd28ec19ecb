"""ImageNet networks, cut into the stages between their taps.

The paper taps "modules 4, 5 and 7" of EfficientNet-b4. Counting the stem as module 1, these are
timm's blocks 2, 3 and 5, at strides 8, 16 and 32. The other networks are tapped at equal strides.
"""

from collections.abc import Sequence
from itertools import chain, pairwise
from math import ceil
from typing import Any, Self

from torch import Tensor, nn

from defectlab.data.images import Size
from defectlab.methods.imagenet import Standardise, downloading, from_timm
from defectlab.methods.taps import TAPS

# How many blocks lie before each tap. MobileNet's last two cost a fifth of its time, and are left
# out: they made the detector no better.
BLOCKS = {
    "efficientnet_b4": (10, 16, 30),
    "efficientnet_b0": (5, 8, 15),
    "mobilenet_v3_large": (3, 6, 12, 13),
}


def network(name: str, weights: bool) -> Any:
    if name != "squeezenet":
        return from_timm(name, weights)
    import torchvision  # as late as timm, and for the same reason

    with downloading(name):
        return torchvision.models.squeezenet1_1(weights="IMAGENET1K_V1" if weights else None)


def stages(name: str, net: Any) -> list[list[nn.Module]]:
    if name in BLOCKS:
        blocks = [*chain(*net.blocks)]
        start, *rest = (blocks[a:b] for a, b in pairwise((0, *BLOCKS[name])))
        return [[net.conv_stem, net.bn1, *start], *rest]
    if name == "squeezenet":  # it ends at stride 16, so its last map is pooled once more
        layers = list(net.features)
        return [layers[:8], layers[8:11], [*layers[11:], nn.MaxPool2d(2, ceil_mode=True)]]
    stem = [net.conv1, net.bn1, net.act1, net.maxpool, net.layer1]
    first = [stem, [net.layer2]] if 4 in TAPS[name] else [[*stem, net.layer2]]
    return [*first, [net.layer3], [net.layer4]]


def grid(size: Size, stride: int) -> Size:
    """The size of a tap. SqueezeNet's can be one less."""
    return ceil(size[0] / stride), ceil(size[1] / stride)


class Backbone(nn.Module):
    """It starts frozen, and ends at the last of `strides`. By default it gives all its taps."""

    def __init__(self, name: str, weights: bool = True, strides: Sequence[int] = ()) -> None:
        super().__init__()
        self.channels = {stride: TAPS[name][stride] for stride in strides or TAPS[name]}
        self.strides = [stride for stride in TAPS[name] if stride <= max(self.channels)]
        parts = stages(name, network(name, weights))[: len(self.strides)]
        self.stages = nn.ModuleList(nn.Sequential(*part) for part in parts)
        self.standardise = Standardise()
        self.eval().requires_grad_(False)

    def folded(self) -> Self:
        """With each batch norm inside the convolution before it: faster, and frozen for good."""
        for block in list(self.modules()):
            for (name, layer), (after, norm) in pairwise(list(block.named_children())):
                if isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                    setattr(block, name, nn.utils.fuse_conv_bn_eval(layer, norm))
                    setattr(block, after, getattr(norm, "act", nn.Identity()))  # timm's hold one
        return self

    def forward(self, images: Tensor) -> dict[int, Tensor]:
        """From 8-bit grey or RGB images to features by stride, both with channels last."""
        features = self.standardise(images)
        taps = {}
        for stride, stage in zip(self.strides, self.stages, strict=True):
            features = stage(features)
            taps[stride] = features.permute(0, 2, 3, 1)
        return {stride: taps[stride] for stride in self.channels}
