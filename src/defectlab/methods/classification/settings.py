"""The settings of the image classifiers. docs/parameters.md explains them."""

from typing import Literal

from pydantic import Field

from defectlab.methods import settings
from defectlab.training.settings import Augmentation

# Each module's channels over `width`, whether it is the asymmetric one, and whether a pool follows.
MODULES = (
    (1, False, False),
    (2, False, True),
    (4, False, True),
    (6, False, True),
    (8, True, True),
    (8, False, False),
)


class Budget(settings.Budget):
    optimizer: Literal["sgd", "adam"]
    stem_stride: Literal[1, 2]


class Classifying(settings.Learned):
    optimizer: Literal["sgd", "adam"]
    momentum: float = Field(ge=0, lt=1)
    weight_decay: float = Field(ge=0)
    augmentation: Augmentation


class ParallelSe(Classifying, Budget):
    kernels: list[Literal[1, 3, 5, 7]] = Field(min_length=1, max_length=4)
    se: bool
    ratio: int = Field(ge=1)
    asymmetric: bool


class Pretrained(Classifying):
    backbone: Literal["mobilenet_v3_small", "efficientnet_b0", "resnet18"]


SETTINGS: dict[str, type[Classifying]] = {"parallel-se": ParallelSe, "pretrained": Pretrained}
