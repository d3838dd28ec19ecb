"""What networks pretrained on ImageNet share: their input scale, and fetching their weights."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from defectlab.errors import MissingWeights

TIMM_NAMES = {
    "efficientnet_b4": "efficientnet_b4.ra2_in1k",
    "efficientnet_b0": "efficientnet_b0.ra_in1k",
    "resnet18": "resnet18.a1_in1k",
    "resnet50": "resnet50.a1_in1k",
    "wide_resnet50": "wide_resnet50_2.racm_in1k",
    "mobilenet_v3_small": "mobilenetv3_small_100.lamb_in1k",
    "mobilenet_v3_large": "mobilenetv3_large_100.ra_in1k",
    "xception": "xception41.tf_in1k",
    "densenet": "densenet121.ra_in1k",
}


@contextmanager
def downloading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError) as error:
        raise MissingWeights(f"the ImageNet weights of {name} could not be downloaded") from error


def from_timm(name: str, weights: bool, **options: Any) -> Any:
    import timm  # here, since runs on cached features would spend seconds on it for nothing

    with downloading(name):
        return timm.create_model(TIMM_NAMES[name], pretrained=weights, **options)


class Standardise(nn.Module):
    """From grey or RGB levels of 0 to 255, channels last, to what those networks were shown."""

    def __init__(self) -> None:
        super().__init__()
        self.mean = nn.Buffer(255 * torch.tensor((0.485, 0.456, 0.406)))
        self.spread = nn.Buffer(255 * torch.tensor((0.229, 0.224, 0.225)))

    def forward(self, images: Tensor) -> Tensor:
        return ((images - self.mean) / self.spread).permute(0, 3, 1, 2)
