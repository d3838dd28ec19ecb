"""Losses for one sigmoid a defect class. Logits and targets are (image, class, height, width)."""

import torch
from torch import Tensor
from torch.nn import functional


def one_hot(masks: Tensor, classes: int) -> Tensor:
    """A plane for each defect class; the background has none."""
    values = torch.arange(1, classes + 1, device=masks.device, dtype=masks.dtype)
    return (masks[:, None] == values[:, None, None]).float()


def bce(logits: Tensor, targets: Tensor, defect_weight: float = 1) -> Tensor:
    weight = logits.new_tensor(defect_weight)
    return functional.binary_cross_entropy_with_logits(logits, targets, pos_weight=weight)


def dice_loss(logits: Tensor, targets: Tensor, defect_weight: float = 1) -> Tensor:
    """Pooled over the batch for each class. The added pixel makes a clean batch teach, too."""
    predicted, pooled = logits.sigmoid(), (0, 2, 3)
    hits, truth = (predicted * targets).sum(pooled), targets.sum(pooled)
    total = predicted.sum(pooled) - hits + defect_weight * (hits + truth)
    return 1 - ((2 * defect_weight * hits + 1) / (total + 1)).mean()


def bd_loss(logits: Tensor, targets: Tensor, defect_weight: float, dice_share: float) -> Tensor:
    """Li and others' BDloss. In both terms a defect pixel counts `defect_weight` times."""
    return torch.lerp(
        bce(logits, targets, defect_weight), dice_loss(logits, targets, defect_weight), dice_share
    )
