"""Dong and others, PGA-Net: pyramid feature fusion and global context attention.

Each tap is first narrowed to `width` channels: a 16×16 deconvolution of all 512 would alone hold
more weights than the encoder.
"""

import torch
from torch import Tensor, nn

from defectlab.methods.layers import convolution
from defectlab.methods.supervised import fusions
from defectlab.methods.supervised.encoders import VGG_CHANNELS, vgg16
from defectlab.methods.supervised.fusions import LEVELS
from defectlab.methods.supervised.network import Residual, Softmax, resized
from defectlab.methods.supervised.settings import BRANCHES, PgaNet

RIVAL_FUSIONS = {"unet": fusions.UNetFusion, "dla": fusions.DlaFusion, "dss": fusions.DssFusion}


class GlobalContext(nn.Module):
    def __init__(self, width: int, attention: bool) -> None:
        super().__init__()
        self.attention = attention
        self.fine, self.coarse = convolution(width, width), convolution(width, width)

    def forward(self, fine: Tensor, coarse: Tensor) -> Tensor:
        fine, coarse = self.fine(fine), self.coarse(coarse)
        if self.attention:
            fine = fine * coarse.mean((2, 3), keepdim=True)
        return torch.add(fine, resized(coarse, fine))


def refinement(planes: int, width: int) -> Residual:
    return Residual(
        nn.Conv2d(planes, width, 3, padding=1),
        nn.ReLU(inplace=True),
        nn.Conv2d(width, planes, 3, padding=1),
    )


class PgaNetwork(Softmax):
    stride = 16

    def __init__(self, settings: PgaNet, classes: int, weights: bool) -> None:
        super().__init__(settings, classes)
        self.settings, width, planes = settings, settings.width, classes + 1
        # Parts that all rows have come first, so that a seed gives them the same start.
        self.encoder = vgg16(settings.encoder, weights)
        self.narrowing = nn.ModuleList(convolution(own, width, 1) for own in VGG_CHANNELS)
        self.contexts = nn.ModuleList(
            GlobalContext(width, settings.attention) for _ in range(LEVELS - 1)
        )
        self.heads = nn.ModuleList(nn.Conv2d(width, planes, 1) for _ in range(LEVELS))
        refinements = [refinement(planes, width) for _ in range(LEVELS)]
        self.refinements = nn.ModuleList(
            block if settings.refinement else nn.Identity() for block in refinements
        )
        if settings.fusion == "pyramid":
            self.fusion: nn.Module = fusions.Pyramid(width, pool=settings.shrink == "max-pool")
        else:
            self.fusion = RIVAL_FUSIONS[settings.fusion](width)
        mean = torch.eye(planes).repeat(1, LEVELS) / LEVELS  # a 1×1 convolution's weights
        self.combining = nn.Parameter(mean) if settings.combine == "conv" else nn.Buffer(mean)

    def branches(self, features: Tensor) -> list[Tensor]:
        taps = zip(self.narrowing, self.encoder(features), strict=True)
        maps = self.fusion([narrow(tap) for narrow, tap in taps])
        for level in reversed(range(LEVELS - 1)):
            maps[level] = self.contexts[level](maps[level], maps[level + 1])
        parts = zip(self.heads, self.refinements, maps, strict=True)
        return [refine(head(one)) for head, refine, one in parts]

    def scores(self, features: Tensor) -> list[Tensor]:
        branches = [resized(one.float().contiguous(), features) for one in self.branches(features)]
        if self.settings.output != "fused":
            return [branches[BRANCHES.index(self.settings.output)]]
        planes = torch.cat(branches, dim=1)
        with torch.autocast(features.device.type, enabled=False):
            # OpenVINO cannot convert an einsum inside this block.
            fused = (self.combining @ planes.flatten(2)).unflatten(2, planes.shape[2:])
        return [fused, *branches] if self.settings.deep_supervision else [fused]
