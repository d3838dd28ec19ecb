"""The model file: safetensors, with the facts as JSON in its header. See docs/deploying.md."""

import json
import zlib
from hashlib import file_digest
from pathlib import Path
from typing import Any, Literal

from pydantic import Field
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from defectlab.errors import DefectlabError
from defectlab.inspection.exposure import Exposure
from defectlab.inspection.framing import Framing
from defectlab.inspection.graphs import LAYERS, Tensors
from defectlab.inspection.recipes import CROSS_FITTED, RECIPES, Family
from defectlab.schema import Schema

FORMAT = 1
KEY = "defectlab-model"


class Facts(Schema):
    format: Literal[1] = 1
    method: str
    settings: dict[str, Any]
    seed: int
    classes: list[str]  # of defects; empty for a detector
    knows_good: bool
    framing: Framing
    exposure: Exposure
    threshold: float
    pixel_threshold: float
    false_reject_rate: float | None = None  # as asked for; absent without good images
    calibrated_on: int = 0  # good images
    smallest: int = Field(ge=0)
    # By a digest of their pixels: the images that it learned from, with any held-out score.
    learned: dict[str, float | None] = Field(default_factory=dict, repr=False)

    @property
    def family(self) -> Family:
        return RECIPES[self.method].family

    @property
    def blurred(self) -> bool:
        return self.family in (*CROSS_FITTED, "classification")


def checksum(facts: str, tensors: Tensors) -> int:
    total = zlib.crc32(facts.encode())
    for name in sorted(tensors):
        total = zlib.crc32(tensors[name].data, total)
    return total


def packed(facts: Facts, tensors: Tensors) -> bytes:
    text = json.dumps(facts.model_dump())
    # One key, since safetensors writes several in a changing order.
    return save(tensors, {KEY: f"{checksum(text, tensors)} {text}"})


def unpacked(path: Path) -> tuple[Facts, Tensors, str]:
    """With the file's SHA-256."""
    if not path.is_file():
        raise DefectlabError(f"There is no model file {path}.")
    try:
        with safe_open(path, "np") as file:
            stated, _, text = (file.metadata() or {})[KEY].partition(" ")
            if (version := json.loads(text)["format"]) > FORMAT:
                raise DefectlabError(
                    f"{path} has format {version}, and this defectlab reads up to {FORMAT}. "
                    "Upgrade defectlab."
                )
            tensors = file.get_tensors()
        if int(stated) != checksum(text, tensors):
            raise DefectlabError(f"{path} is damaged: its checksum differs. Copy it again.")
        facts = Facts.model_validate(json.loads(text), strict=False)
        if facts.method not in RECIPES:
            raise DefectlabError(f"{path} holds the method {facts.method}. Upgrade defectlab.")
        if LAYERS not in tensors:
            raise KeyError(LAYERS)
    except SafetensorError, KeyError, TypeError, ValueError, RuntimeError:
        raise DefectlabError(f"{path} is not a whole model file from `defectlab fit`.") from None
    with path.open("rb") as raw:
        return facts, tensors, file_digest(raw, "sha256").hexdigest()
