"""Each paper's section of params.yaml: its defaults, and the variants that change them."""

from typing import Annotated, Any, Self, cast

from pydantic import PlainValidator, ValidationInfo, model_validator

from defectlab.data.sets import SOURCES
from defectlab.methods.anomaly import settings as anomaly
from defectlab.methods.settings import Learned, resolve
from defectlab.schema import Schema, one_of
from defectlab.study.families import FAMILIES
from defectlab.study.profiles import Name, Profile


def mapping(changes: Any) -> dict[str, Any]:
    if not isinstance(changes, dict):
        raise ValueError("must be a mapping of keys to values; {} changes nothing")
    return changes


class Paper(Schema):
    defaults: Any
    variants: dict[Name, Any]

    @model_validator(mode="after")
    def main_is_the_method(self) -> Self:
        main, method = self.variants.get("main"), self.defaults.method
        if not main or main.method != method:
            raise ValueError(f"variants must hold one named main, whose method is {method}")
        if main.optional:
            raise ValueError("variants.main.optional must be false: the chapter rests on it")
        return self


def detector(changes: Any, info: ValidationInfo) -> anomaly.Detector | None:
    # Faulty defaults are reported once, not again for each variant.
    defaults = info.data.get("defaults")
    return defaults and anomaly.resolve(defaults, mapping(changes))


class GaussiansPaper(Paper):
    defaults: anomaly.Gaussians
    variants: dict[Name, Annotated[anomaly.Detector, PlainValidator(detector)]]


def context(info: ValidationInfo) -> tuple[str, Profile]:
    """The name of the paper being checked, and the chosen profile."""
    return cast(tuple[str, Profile], info.context)


def with_data(settings: Learned, paper: str, profile: Profile) -> Any:
    one_of(profile.plans[paper].roles, "data")(settings.data)
    for role, data in profile.cast(paper, settings.data).items():
        source = SOURCES[data.set]
        if FAMILIES[paper].needs_masks and not source.has_masks:
            raise ValueError(f"data must have masks, and {data.set} (the role {role}) has none")
        if settings.split == "released" and source.released_split != "leaks":
            raise ValueError(f"split must be 'clean': {data.set} has no other")
        if settings.method in FAMILIES[paper].need_good_images and not source.has_good:
            raise ValueError(
                f"{settings.method}'s data must hold good images, and {data.set} has none"
            )
    return settings


def network_defaults(given: Any, info: ValidationInfo) -> Any:
    paper, profile = context(info)
    inherited = profile.plans[paper].budget.model_dump() | {"method": paper}
    one_of([paper], "method")(mapping(given).get("method", paper))
    return with_data(resolve(FAMILIES[paper].kinds, inherited, given), paper, profile)


def network(changes: Any, info: ValidationInfo) -> Any:
    if "defaults" not in info.data:
        return None
    paper, profile = context(info)
    changes = dict(mapping(changes))
    # Unlike `steps`, this follows each profile's budget.
    times = changes.pop("steps_times", 1)
    if type(times) is not int or times < 1:
        raise ValueError("steps_times must be a whole number, at least 1")
    settings = resolve(FAMILIES[paper].kinds, info.data["defaults"].model_dump(), changes)
    return with_data(settings.model_copy(update={"steps": times * settings.steps}), paper, profile)


class NetworkPaper(Paper):
    defaults: Annotated[Learned, PlainValidator(network_defaults)]
    variants: dict[Name, Annotated[Learned, PlainValidator(network)]]

    @model_validator(mode="after")
    def main_has_data(self, info: ValidationInfo) -> Self:
        paper, profile = context(info)
        if not profile.cast(paper, listed := self.variants["main"].data):
            raise ValueError(f"main needs data: the profile's roles.{listed} must cast a set")
        return self
