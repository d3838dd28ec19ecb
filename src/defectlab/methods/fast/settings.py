"""The settings of our own methods. docs/parameters.md explains them."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from defectlab.methods import settings
from defectlab.methods.supervised.settings import Supervised
from defectlab.training.settings import Augmentation


def rising(strides: list[int]) -> list[int]:
    if not strides or strides != sorted(set(strides)):
        raise ValueError("strides must rise, and hold at least one")
    return strides


BackboneName = Literal["mobilenet_v3_large", "efficientnet_b0", "resnet18"]
Strides = Annotated[list[Literal[8, 16, 32]], AfterValidator(rising)]


class DetectorBudget(settings.Budget):
    megapixels: float = Field(ge=0, le=1000)  # of images with forged defects


class FastDetecting(DetectorBudget, settings.Learned):
    """The schedule is that of each head. Its `batch` counts areas of 256×256 pixels."""

    backbone: BackboneName
    strides: Strides  # of the Gaussians
    pooling: bool
    epsilon: float = Field(ge=1e-6)
    marked: int = Field(ge=0, le=1000)  # the most defective images to learn from


class FastSegmenting(Supervised):
    backbone: BackboneName
    deepest: Literal[16, 32]
    dice_share: float = Field(ge=0, lt=1)
    marked: int | None = Field(None, ge=1)  # the most defective images to learn from


class FastClassifying(settings.Learned):
    backbone: BackboneName
    frozen: Literal[0, 8, 16, 32]  # up to this stride
    sharpness: float = Field(ge=0, le=100)
    augmentation: Augmentation


DETECTOR = {"fast-detector": FastDetecting}
SEGMENTER = {"fast-segmenter": FastSegmenting}
CLASSIFIER = {"fast-classifier": FastClassifying}
