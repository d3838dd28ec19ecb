"""Reading and checking params.yaml."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, ValidationError, ValidationInfo, model_validator
from pydantic.functional_validators import PlainValidator
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from defectlab.data.sets import SOURCES
from defectlab.data.settings import DataSettings
from defectlab.errors import DefectlabError
from defectlab.evaluation.thresholds import Calibration
from defectlab.methods.anomaly.settings import Detector, Gaussians, resolve
from defectlab.schema import Schema, one_of

# Names become folders, stage names and DVC's dotted keys.
Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_-]*$")]


class Roles(Schema):
    commutator: DataSettings | None
    tile: DataSettings | None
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


def distinct(seeds: list[int]) -> list[int]:
    if len(set(seeds)) < len(seeds):
        raise ValueError("each seed may appear once")
    return seeds


class Profile(Schema):
    seeds: Annotated[list[Annotated[int, Field(ge=0)]], AfterValidator(distinct)] = Field(
        min_length=1
    )
    data: Roles


class Claims(Schema):
    tolerance: float = Field(ge=0, lt=1)


def variant(changes: Any, info: ValidationInfo) -> Detector | None:
    if not isinstance(changes, dict):
        raise ValueError("a variant must be a mapping of what it changes, such as {fusion: sum}")
    # Faulty defaults are reported once, not again for each variant.
    return resolve(info.data["defaults"], changes) if "defaults" in info.data else None


class GaussiansPaper(Schema):
    defaults: Gaussians
    variants: dict[Name, Annotated[Detector, PlainValidator(variant)]]

    @model_validator(mode="after")
    def main_is_the_method(self) -> Self:
        if "main" not in self.variants or self.variants["main"].method != "gaussians":
            raise ValueError("variants must hold one named main, whose method is gaussians")
        if self.variants["main"].optional:
            raise ValueError("variants.main.optional must be false: the chapter rests on it")
        return self


class Settings(Schema):
    profile: str
    profiles: dict[Name, Profile]
    calibration: Calibration
    claims: Claims
    gaussians: GaussiansPaper

    @model_validator(mode="after")
    def profile_exists(self) -> Self:
        one_of(self.profiles, "profile")(self.profile)
        return self


def describe(error: ValidationError) -> str:
    problems: dict[str, list[str]] = {}
    for fault in error.errors():
        # Pydantic adds the alternatives of a union to the path; they are no keys.
        keys = [
            str(key) for key in fault["loc"] if "[" not in str(key) and key != "constrained-float"
        ]
        message = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
        given = "" if fault["type"] in ("value_error", "missing") else f" (got {fault['input']!r})"
        problems.setdefault(".".join(keys), []).append(message + given)
    return "\n".join(
        f"  {key}{': ' if key else ''}{'; or '.join(texts)}" for key, texts in problems.items()
    )


def load_settings(path: Path, profile: str | None = None) -> Settings:
    try:
        # The parser that DVC uses, so that both read `1e-3` and `no` alike.
        given = YAML(typ="safe").load(path)
        if profile and isinstance(given, dict):
            given["profile"] = profile
        return Settings.model_validate(given)
    except YAMLError as error:
        raise DefectlabError(f"{path.name} is not valid YAML: {error}") from None
    except ValidationError as error:
        raise DefectlabError(f"{path.name} has errors:\n{describe(error)}") from None
