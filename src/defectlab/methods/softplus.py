"""A softplus that every runtime computes alike."""

import torch
from torch import Tensor
from torch.nn import functional

TAIL = -4  # below it, 1 / (exp(-x) + 1/2) is within 0.003% of the softplus


def softplus(logits: Tensor) -> Tensor:
    """OpenVINO's own is off by up to 2e-6, which blurs the small values and makes some negative."""
    return torch.where(logits < TAIL, 1 / ((-logits).exp() + 0.5), functional.softplus(logits))
