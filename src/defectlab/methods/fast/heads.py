"""A small pyramid decoder that finds each kind of forged defect in a frozen network's features."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from defectlab.methods.layers import convolution
from defectlab.training.loop import Learner
from defectlab.training.losses import bce

RARE = -3.0  # the logit that a head starts at
WEIGHT_DECAY = 0.05


class Head(Learner):
    """Takes feature maps from fine to coarse with channels last, and scores the finest grid."""

    def __init__(self, channels: Sequence[int], width: int, kinds: int) -> None:
        super().__init__()
        self.narrowing = nn.ModuleList(convolution(own, width, 1)[:2] for own in channels)
        self.mixing = nn.ModuleList(convolution(width, width) for _ in channels)
        self.scoring = nn.Conv2d(width, kinds, 1)
        nn.init.constant_(self.get_parameter("scoring.bias"), RARE)

    def forward(self, taps: Sequence[Tensor]) -> Tensor:
        above = None
        for level in reversed(range(len(taps))):
            features = self.narrowing[level](taps[level].permute(0, 3, 1, 2))
            if above is not None:
                features = features + functional.interpolate(above, features.shape[2:])
            above = self.mixing[level](features.relu())
        logits: Tensor = self.scoring(above)
        return logits.float()

    def loss(self, *batch: Tensor) -> Tensor:
        *taps, targets = batch
        return bce(self(taps), targets)

    def optimizer(self, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
        return torch.optim.AdamW(groups, weight_decay=WEIGHT_DECAY, fused=True)
