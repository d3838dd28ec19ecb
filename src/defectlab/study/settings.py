"""Reading and checking params.yaml."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator, ValidationError, ValidationInfo, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from defectlab.errors import DefectlabError
from defectlab.evaluation.thresholds import Calibration
from defectlab.schema import Schema, one_of
from defectlab.study.papers import GaussiansPaper, NetworkPaper
from defectlab.study.profiles import Name, Profile


class Claims(Schema):
    tolerance: float = Field(ge=0, lt=1)


def under_the_profile(given: Any, info: ValidationInfo) -> NetworkPaper | None:
    profile = info.data.get("profiles", {}).get(info.data.get("profile"))
    paper = str(info.field_name).replace("_", "-")
    # A faulty profile is reported where it stands.
    return profile and NetworkPaper.model_validate(given, context=(paper, profile))


UnderTheProfile = Annotated[NetworkPaper, PlainValidator(under_the_profile)]


class Settings(Schema):
    profile: str
    profiles: dict[Name, Profile]
    calibration: Calibration
    claims: Claims
    gaussians: GaussiansPaper
    pga_net: UnderTheProfile = Field(alias="pga-net")
    res_unet: UnderTheProfile = Field(alias="res-unet")
    lr_cae: UnderTheProfile = Field(alias="lr-cae")
    parallel_se: UnderTheProfile = Field(alias="parallel-se")

    @model_validator(mode="after")
    def profile_exists(self) -> Self:
        one_of(self.profiles, "profile")(self.profile)
        return self

    @property
    def network_papers(self) -> dict[str, NetworkPaper]:
        return {name.replace("_", "-"): own for name, own in self if isinstance(own, NetworkPaper)}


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
