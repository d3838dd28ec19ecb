"""What the settings of all trained networks share. docs/parameters.md explains each key."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field

from defectlab.schema import one_of
from defectlab.training.settings import Schedule


class Budget(Schedule):
    """What a profile sets for all rows of a paper."""

    width: int = Field(ge=4, le=256)
    seeds: int = Field(ge=1)


class Learned(Budget):
    method: str
    data: str
    split: Literal["clean", "released"] = "clean"
    optional: bool = False

    def as_trained(self) -> Self:
        """Rows that only read a network differently are equal in this form, and so share it."""
        return self


def resolve[Chosen: Learned](
    kinds: Mapping[str, type[Chosen]], inherited: dict[str, Any], changes: dict[str, Any]
) -> Chosen:
    """The inherited settings that the method knows, with the changes on top."""
    kind = kinds[one_of(kinds, "method")((inherited | changes).get("method"))]
    known = {key: value for key, value in inherited.items() if key in kind.model_fields}
    return kind.model_validate(known | changes)
