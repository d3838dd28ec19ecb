"""The settings of each detector. docs/parameters.md explains them."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from defectlab.methods.taps import TAPS
from defectlab.schema import Schema, one_of


class Detector(Schema):
    method: str
    backbone: Annotated[str, AfterValidator(one_of(TAPS, "backbone"))]
    strides: list[int] = Field(min_length=1)
    fraction: float = Field(gt=0, le=1)
    fusion: Literal["product", "sum"]
    scaling: Literal["train", "image", "test", "none"]
    smoothing: float = Field(ge=0, le=64)
    optional: bool = False

    @model_validator(mode="after")
    def strides_are_tapped(self) -> Self:
        allowed = list(TAPS[self.backbone])
        if self.strides != [stride for stride in allowed if stride in self.strides]:
            raise ValueError(f"strides of {self.backbone} must be a rising choice from {allowed}")
        return self


class Gaussians(Detector):
    method: Literal["gaussians"]
    epsilon: float = Field(ge=1e-6)
    shared: bool


class Padim(Detector):
    epsilon: float = Field(ge=1e-6)
    channels: int = Field(ge=1)

    @model_validator(mode="after")
    def channels_exist(self) -> Self:
        most = sum(TAPS[self.backbone][stride] for stride in self.strides)
        if self.channels > most:
            raise ValueError(f"channels must be 1 to {most} for this backbone and these strides")
        return self


class Spade(Detector):
    neighbours: int = Field(ge=1)
    gallery: int = Field(ge=1)


class PatchCore(Detector):
    bank: int = Field(ge=1)


SETTINGS: dict[str, type[Detector]] = {
    "gaussians": Gaussians,
    "padim": Padim,
    "spade": Spade,
    "patchcore": PatchCore,
}


def resolve(defaults: Gaussians, changes: dict[str, Any]) -> Detector:
    """A variant is the defaults that its method knows, with its own changes on top."""
    kind = SETTINGS[one_of(SETTINGS, "method")(changes.get("method", defaults.method))]
    return kind.model_validate(defaults.model_dump(include=set(kind.model_fields)) | changes)
