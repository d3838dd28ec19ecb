"""The settings of each network that learns from masks. docs/parameters.md explains them."""

from typing import Annotated, Any, Literal

from pydantic import Field

from defectlab.schema import one_of
from defectlab.training.settings import Augmentation, Schedule

BRANCHES = (1, 2, 4, 8, 16)  # the strides of PGA-Net's
VGG_BASELINES = ("fcn", "segnet", "pspnet", "deeplab", "refinenet")
CLASSIFIERS = ("alexnet", "densenet")


class Budget(Schedule):
    """What a profile sets for all rows of a paper."""

    crop: Annotated[list[Annotated[int, Field(ge=64)]], Field(min_length=2, max_length=2)]
    focus: float = Field(ge=0, le=1)
    width: int = Field(ge=2, le=256)
    seeds: int = Field(ge=1)


class Supervised(Budget):
    method: str
    pretrained: bool
    augmentation: Augmentation
    threshold: Literal["validation"] | Annotated[float, Field(gt=0, lt=1)]
    data: str
    split: Literal["clean", "released"] = "clean"
    optional: bool = False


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


def resolve(inherited: dict[str, Any], changes: dict[str, Any]) -> Supervised:
    """The inherited settings that the method knows, with the changes on top."""
    kind = SETTINGS[one_of(SETTINGS, "method")((inherited | changes).get("method"))]
    known = {key: value for key, value in inherited.items() if key in kind.model_fields}
    return kind.model_validate(known | changes)
