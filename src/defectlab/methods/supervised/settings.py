"""The settings of each network that learns from masks. docs/parameters.md explains them."""

from typing import Annotated, Literal, Self

from pydantic import Field

from defectlab.methods import settings
from defectlab.training.settings import Augmentation

BRANCHES = (1, 2, 4, 8, 16)  # the strides of PGA-Net's
VGG_BASELINES = ("fcn", "segnet", "pspnet", "deeplab", "refinenet")
CLASSIFIERS = ("alexnet", "densenet")
WHILE_TRAINING = {"output": "fused", "threshold": 0.5}


class Budget(settings.Budget):
    crop: Annotated[list[Annotated[int, Field(ge=64)]], Field(min_length=2, max_length=2)]
    focus: float = Field(ge=0, le=1)


class Supervised(Budget, settings.Learned):
    pretrained: bool
    augmentation: Augmentation
    threshold: Literal["validation"] | Annotated[float, Field(gt=0, lt=1)]

    def as_trained(self) -> Self:
        known = type(self).model_fields
        return self.model_copy(update={k: v for k, v in WHILE_TRAINING.items() if k in known})


class OnVgg(Supervised):
    encoder: Literal["vgg16", "vgg16_bn"]


class PgaNet(OnVgg):
    fusion: Literal["pyramid", "unet", "dla", "dss"]
    shrink: Literal["conv", "max-pool"]
    attention: bool
    refinement: bool
    deep_supervision: bool
    combine: Literal["conv", "mean"]
    output: Literal["fused", 1, 2, 4, 8, 16]


class UShaped(Supervised):
    loss: Literal["bce", "bd"]
    defect_weight: float = Field(ge=1)
    dice_share: float = Field(ge=0, le=1)
    decoder_norm: bool


class UNet(UShaped):
    pretrained: Literal[False]


class ResUNet(UShaped):
    encoder: Literal["resnet18", "resnet50"]
    links: Literal["none", "add", "concatenate"]


class MaskRcnn(Supervised):
    encoder: Literal["resnet18", "resnet50"]


SETTINGS: dict[str, type[Supervised]] = {
    "pga-net": PgaNet,
    **dict.fromkeys(VGG_BASELINES, OnVgg),
    "res-unet": ResUNet,
    "unet": UNet,
    "xception": UShaped,
    "mask-rcnn": MaskRcnn,
    **dict.fromkeys(CLASSIFIERS, Supervised),
}
