"""The settings of one data set in a profile."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from defectlab.data.sets import SOURCES
from defectlab.data.splits import TestSide
from defectlab.schema import Schema, one_of


class DataSettings(Schema):
    set: Annotated[str, AfterValidator(one_of(SOURCES, "data set"))]
    size: Annotated[list[Annotated[int, Field(ge=64, le=4096)]], Field(min_length=2, max_length=2)]
    test: TestSide
    folds: int = Field(ge=3)

    @model_validator(mode="after")
    def official_split_exists(self) -> Self:
        if self.test == "official" and SOURCES[self.set].released_split != "official":
            raise ValueError(
                f"{self.set} has no sound official split; "
                "test must be 'cross-validate' or a share between 0 and 1"
            )
        return self
