"""Reading and checking params.yaml."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    Field,
    PlainValidator,
    StrictStr,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from defectlab.data.folders import folder_source
from defectlab.data.sets import PUBLIC, SOURCES
from defectlab.errors import DefectlabError
from defectlab.evaluation.thresholds import Calibration
from defectlab.schema import Schema, describe, one_of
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
    folders: dict[Name, str] = Field(default_factory=dict)
    profiles: dict[Name, Profile]
    calibration: Calibration
    claims: Claims
    gaussians: GaussiansPaper
    pga_net: UnderTheProfile = Field(alias="pga-net")
    res_unet: UnderTheProfile = Field(alias="res-unet")
    lr_cae: UnderTheProfile = Field(alias="lr-cae")
    parallel_se: UnderTheProfile = Field(alias="parallel-se")
    fast_detector: UnderTheProfile = Field(alias="fast-detector")
    fast_segmenter: UnderTheProfile = Field(alias="fast-segmenter")
    fast_classifier: UnderTheProfile = Field(alias="fast-classifier")

    @model_validator(mode="after")
    def profile_exists(self) -> Self:
        one_of(self.profiles, "profile")(self.profile)
        return self

    @property
    def network_papers(self) -> dict[str, NetworkPaper]:
        return {name.replace("_", "-"): own for name, own in self if isinstance(own, NetworkPaper)}


class Folders(BaseModel):
    """This key alone: the rest of the file can only be checked once its folders are known."""

    folders: dict[Name, StrictStr] = Field(default_factory=dict)


@contextmanager
def reading(path: Path) -> Iterator[Any]:
    try:
        # The parser that DVC uses, so that both read `1e-3` and `no` alike.
        yield YAML(typ="safe").load(path)
    except YAMLError as error:
        raise DefectlabError(f"{path.name} is not valid YAML: {error}") from None
    except ValidationError as error:
        raise DefectlabError("\n  ".join([f"{path.name} has errors:", *describe(error)])) from None


def own_folders(path: Path) -> dict[str, tuple[Path, Path]]:
    """By name, each folder and the file that describes it."""
    with reading(path) as given:
        folders = Folders.model_validate(given if isinstance(given, dict) else {}).folders
    for name in folders.keys() & PUBLIC.keys():
        raise DefectlabError(f"{path.name}: folders.{name} has the name of a public data set.")
    root = path.parent
    return {name: (root / own, root / f"data/folders/{name}.json") for name, own in folders.items()}


def load_settings(path: Path, profile: str | None = None) -> Settings:
    own = {name: folder_source(name, *paths) for name, paths in own_folders(path).items()}
    SOURCES.clear()
    SOURCES.update(PUBLIC | own)
    with reading(path) as given:
        if profile and isinstance(given, dict):
            given["profile"] = profile
        return Settings.model_validate(given)
