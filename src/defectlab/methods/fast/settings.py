"""The settings of our own methods. docs/own-parts.md explains them."""

from typing import Literal

from pydantic import Field

from defectlab.training.settings import Schedule


class FastDetecting(Schedule):
    """The schedule is that of each head. Its `batch` counts areas of 256×256 pixels."""

    method: Literal["fast-detector"]
    backbone: Literal["efficientnet_b0", "efficientnet_b4"]
    width: int = Field(ge=4, le=256)
    epsilon: float = Field(ge=1e-6)
    megapixels: float = Field(gt=0, le=1000)  # of images with forged defects
