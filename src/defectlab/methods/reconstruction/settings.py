"""The settings of the auto-encoder and its control. docs/parameters.md explains them."""

from typing import Self

from pydantic import Field, model_validator

from defectlab.methods import settings


class Budget(settings.Budget):
    patch: int = Field(ge=16, le=256)
    colour: bool


class Reconstructing(Budget, settings.Learned):
    rim: int = Field(ge=0)
    window: int = Field(ge=3, le=4096)
    overlap: float = Field(gt=0, le=1)


class AutoEncoder(Reconstructing):
    depth: int = Field(ge=1, le=6)
    code: int = Field(ge=0, le=4096)
    skips: bool
    dropout: float = Field(ge=0, lt=1)
    noise: float = Field(ge=0, le=255)
    denoising: bool
    lighting: float = Field(0, ge=0, le=64)
    switch: float = Field(ge=0, le=1)
    stop: float = Field(gt=0, le=1)
    penalty: float = Field(ge=0, lt=1)

    @model_validator(mode="after")
    def patches_can_be_halved(self) -> Self:
        if self.patch % 2**self.depth:
            raise ValueError(f"patch must be a multiple of {2**self.depth} at depth {self.depth}")
        return self


class Blur(Reconstructing):
    sigma: float = Field(gt=0, le=64)


SETTINGS: dict[str, type[Reconstructing]] = {"lr-cae": AutoEncoder, "blur": Blur}
