"""Random changes to a training crop. `full` is the Res-UNet paper's list, at our strengths."""

import numpy as np
import torch
from torch import Tensor
from torchvision.transforms.v2 import functional

from defectlab.training.settings import Augmentation


def relight(image: Tensor, rng: np.random.Generator) -> Tensor:
    if rng.random() < 0.5:
        image = functional.adjust_brightness(image, rng.uniform(0.8, 1.2))
    if rng.random() < 0.5:
        image = functional.adjust_contrast(image, rng.uniform(0.8, 1.2))
    if rng.random() < 0.05:
        image = functional.equalize(image)
    if rng.random() < 0.1:
        image = functional.gaussian_blur(image, [5, 5], [rng.uniform(0.3, 1.2)] * 2)
    if rng.random() < 0.1:
        noise = torch.from_numpy(rng.normal(0, rng.uniform(1, 6), image.shape[1:]))
        image = (image + noise).round().clamp(0, 255).to(torch.uint8)
    return image


def augment(
    kind: Augmentation, rng: np.random.Generator, image: Tensor, *masks: Tensor
) -> tuple[Tensor, ...]:
    """The image is 8-bit, with channels last. Masks move with it."""
    if kind == "none":
        return image, *masks
    flips = [axis for axis in (0, 1) if rng.random() < 0.5]
    image = image.flip(flips)
    if kind == "full":
        image = relight(image.permute(2, 0, 1), rng).permute(1, 2, 0)
    return image, *(mask.flip(flips) for mask in masks)
