"""What our networks share: PGA-Net's idea of fusing all levels, in a few narrow layers."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from defectlab.methods.layers import convolution

WEIGHT_DECAY = 0.05


def adamw(groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
    return torch.optim.AdamW(groups, weight_decay=WEIGHT_DECAY, fused=True)


class Pyramid(nn.Module):
    """Takes feature maps from fine to coarse with channels last, and scores the finest grid."""

    def __init__(self, channels: Iterable[int], width: int, planes: int) -> None:
        super().__init__()
        self.narrowing = nn.ModuleList(convolution(own, width, 1)[:2] for own in channels)
        self.mixing = nn.ModuleList(convolution(width, width) for _ in self.narrowing)
        self.scoring = nn.Conv2d(width, planes, 1)

    def forward(self, taps: Sequence[Tensor]) -> Tensor:
        above = None
        for level in reversed(range(len(taps))):
            features = self.narrowing[level](taps[level].permute(0, 3, 1, 2))
            if above is not None:
                doubled = functional.interpolate(above, scale_factor=2.0)
                features = features + doubled[..., : features.shape[2], : features.shape[3]]
            above = self.mixing[level](features.relu())
        logits: Tensor = self.scoring(above)
        return logits.float()
