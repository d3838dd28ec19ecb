"""How long and how fast a network learns. docs/parameters.md explains each key."""

from typing import Literal

from pydantic import Field

from defectlab.schema import Schema

Precision = Literal["mixed", "full"]
Augmentation = Literal["none", "flips", "full"]


class Schedule(Schema):
    steps: int = Field(ge=1)
    batch: int = Field(ge=2)  # batch norm after global pooling needs two images
    rate: float = Field(gt=0, le=1)
    encoder_rate: float = Field(ge=0, le=1)
    decay: Literal["cosine", "none"]
    checks: int = Field(ge=1)
    precision: Precision
