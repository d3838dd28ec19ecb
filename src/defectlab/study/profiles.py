"""The profiles of params.yaml: seeds, the data in each role, and each paper's budget."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from defectlab.data.sets import SOURCES
from defectlab.data.settings import DataSettings
from defectlab.methods.classification import settings as classification
from defectlab.methods.fast import settings as fast
from defectlab.methods.reconstruction import settings as reconstruction
from defectlab.methods.settings import Budget
from defectlab.methods.supervised import settings as supervised
from defectlab.schema import Schema, one_of

# Names become folders, stage names and DVC's dotted keys.
Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_-]*$")]
DETECTOR_ROLES = ("commutator", "tile")


class Roles(Schema):
    commutator: DataSettings | None
    tile: DataSettings | None
    magnet: DataSettings | None
    steel: DataSettings | None
    road: DataSettings | None
    solar: DataSettings | None
    strip: DataSettings | None
    texture: DataSettings | None

    @model_validator(mode="after")
    def detectors_can_run(self) -> Self:
        sets = [data.set for data in (self.commutator, self.tile) if data]
        if not sets or len(set(sets)) < len(sets):
            raise ValueError("commutator and tile must name two different sets, or one and null")
        usable = [name for name, source in SOURCES.items() if source.has_masks and source.has_good]
        for name in set(sets) - set(usable):
            raise ValueError(
                f"commutator and tile need masks and good images, and {name} lacks one of them; "
                f"allowed: {', '.join(usable)}"
            )
        return self

    @model_validator(mode="after")
    def sets_differ(self) -> Self:
        sets = [data.set for _, data in self if data]
        for name in {name for name in sets if sets.count(name) > 1}:
            raise ValueError(f"{name} plays two roles; a set may play one")
        return self


class DetectorPlan(Schema):
    seeds: int = Field(ge=1)


class Plan[Allowed: Budget](Schema):
    """How a profile runs one paper. Each variant's `data` names a list in `roles`."""

    budget: Allowed
    roles: dict[Name, list[Annotated[str, AfterValidator(one_of(Roles.model_fields, "role"))]]]


def distinct(seeds: list[int]) -> list[int]:
    if len(set(seeds)) < len(seeds):
        raise ValueError("each seed may appear once")
    return seeds


class Profile(Schema):
    seeds: Annotated[list[Annotated[int, Field(ge=0)]], AfterValidator(distinct)] = Field(
        min_length=1
    )
    data: Roles
    gaussians: DetectorPlan
    pga_net: Plan[supervised.Budget] = Field(alias="pga-net")
    res_unet: Plan[supervised.Budget] = Field(alias="res-unet")
    lr_cae: Plan[reconstruction.Budget] = Field(alias="lr-cae")
    parallel_se: Plan[classification.Budget] = Field(alias="parallel-se")
    fast_detector: Plan[fast.DetectorBudget] = Field(alias="fast-detector")
    fast_segmenter: Plan[supervised.Budget] = Field(alias="fast-segmenter")
    fast_classifier: Plan[Budget] = Field(alias="fast-classifier")

    @property
    def plans(self) -> dict[str, Plan[Any]]:
        return {name.replace("_", "-"): own for name, own in self if isinstance(own, Plan)}

    def cast(self, paper: str, listed: str) -> dict[str, DataSettings]:
        """The roles of one of a paper's lists that are not null, with their data."""
        cast = {role: getattr(self.data, role) for role in self.plans[paper].roles[listed]}
        return {role: data for role, data in cast.items() if data}
