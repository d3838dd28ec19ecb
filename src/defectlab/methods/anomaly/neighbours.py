"""Distances to the nearest of many feature vectors."""

import torch
from torch import Tensor
from torch.nn import functional

REFERENCES_AT_ONCE = 1024
SIZE_STEP = 128


def nearest_squared(queries: Tensor, references: Tensor) -> Tensor:
    """For (query, channel) and (reference, channel), each query's least squared distance."""
    # |q − r|² = |q|² + (|r|² − 2 q·r). The bracket is a 1×1 convolution, for which PyTorch has
    # kernels up to twice as fast as its matrix product.
    image = (-2 * queries)[None, None].permute(0, 3, 1, 2)
    least = torch.full(queries.shape[:1], torch.inf, device=queries.device)
    for block in references.split(REFERENCES_AT_ONCE):
        # PyTorch keeps a kernel for each shape, which pins freed memory. Repeats keep shapes few.
        if spare := -len(block) % SIZE_STEP:
            block = torch.cat([block, block[:1].expand(spare, -1)])
        partial = functional.conv2d(image, block[:, :, None, None], block.square().sum(1))
        least = least.minimum(partial.permute(0, 2, 3, 1).amin(3).flatten())
    return (least + queries.square().sum(1)).clamp(min=0)
