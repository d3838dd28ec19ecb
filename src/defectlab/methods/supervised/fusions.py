"""Ways to mix five maps of equal width, finest first, into five others."""

import torch
from torch import Tensor, nn

from defectlab.methods.layers import convolution
from defectlab.methods.supervised.network import resized

LEVELS = 5


def rescaler(width: int, octaves: int, pool: bool) -> nn.Module:
    """Shrinks by 2 ** octaves, or enlarges if that is negative. Kernels equal their strides."""
    factor = 2 ** abs(octaves)
    if octaves == 0:
        return nn.Identity()
    if octaves > 0 and pool:
        return nn.MaxPool2d(factor)
    layer = (nn.Conv2d if octaves > 0 else nn.ConvTranspose2d)(width, width, factor, factor)
    # Alike over the kernel at first, as random kernels would print a grid on every map.
    mixing = nn.init.kaiming_normal_(torch.empty(width, width, 1, 1))
    with torch.no_grad():
        layer.weight.copy_(mixing / factor**2 if octaves > 0 else mixing)
    return nn.Sequential(layer, nn.ReLU(inplace=True))


class Pyramid(nn.Module):
    """Every map is brought to every resolution."""

    def __init__(self, width: int, pool: bool) -> None:
        super().__init__()
        self.mixers = nn.ModuleList(convolution(LEVELS * width, width, 1) for _ in range(LEVELS))
        self.rescalers = nn.ModuleList(
            rescaler(width, target - source, pool)
            for target in range(LEVELS)
            for source in range(LEVELS)
        )

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        rescalers = iter(self.rescalers)
        return [mix(torch.cat([next(rescalers)(one) for one in maps], 1)) for mix in self.mixers]


def joined(fine: Tensor, *coarser: Tensor) -> Tensor:
    return torch.cat([fine, *(resized(one, fine) for one in coarser)], dim=1)


class UNetFusion(nn.Module):
    """Ronneberger and others: one path from coarse to fine."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.nodes = nn.ModuleList(
            nn.Sequential(convolution(2 * width, width), convolution(width, width))
            for _ in range(LEVELS - 1)
        )

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        fused = maps[-1:]
        for node, fine in zip(self.nodes, maps[-2::-1], strict=True):
            fused.insert(0, node(joined(fine, fused[0])))
        return fused


class DlaFusion(nn.Module):
    """Yu and others' deep layer aggregation: neighbours merge in rounds until one is left."""

    def __init__(self, width: int) -> None:
        super().__init__()
        count = LEVELS * (LEVELS - 1) // 2
        self.nodes = nn.ModuleList(convolution(2 * width, width) for _ in range(count))

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        nodes, maps = iter(self.nodes), list(maps)
        for merges in range(LEVELS - 1, 0, -1):
            maps[:merges] = [next(nodes)(joined(*maps[n : n + 2])) for n in range(merges)]
        return maps


class DssFusion(nn.Module):
    """Hou and others' short connections: each map sees all coarser ones directly."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.sides = nn.ModuleList(convolution(width, width) for _ in range(LEVELS))
        self.mixers = nn.ModuleList(
            convolution((LEVELS - level) * width, width, 1) for level in range(LEVELS)
        )

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        sides = [side(one) for side, one in zip(self.sides, maps, strict=True)]
        return [mix(joined(*sides[level:])) for level, mix in enumerate(self.mixers)]
