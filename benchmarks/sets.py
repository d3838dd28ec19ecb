"""The `cpu` profile's data and splits, as arrays and as folders."""

import sys
from pathlib import Path

import numpy as np
from commands import run
from PIL import Image

from defectlab.data.duplicates import Rows
from defectlab.data.prepared import Prepared
from defectlab.data.surfaces import surface
from defectlab.errors import DefectlabError
from defectlab.study.project import Project


def prepared(role: str) -> Prepared:
    try:
        return Project("cpu").prepared(role)
    except DefectlabError:
        for stage in ("fetch", "prepare"):
            run(sys.executable, "-m", "defectlab.study", stage, role, "--profile", "cpu")
        return Project("cpu").prepared(role)


def save(path: Path, pixels: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.squeeze()).save(path, compress_level=1, quality=90)


def good_folder(folder: Path, data: Prepared, rows: Rows) -> Path:
    """At the working size, with a subfolder for each part."""
    for row in rows:
        part = data.split.group[row].replace("/", "-")
        save(folder / "good" / part / f"{row}.png", data.images[row])
    return folder


def generated_folder(folder: Path, size: tuple[int, int], counts: dict[str, int]) -> Path:
    rng = np.random.default_rng(0)
    for label, count in counts.items():
        for number in range(count):
            image, mask = surface(rng, size, None if label == "good" else label)
            save(folder / label / f"{number}.jpg", image)
            if label != "good":
                save(folder / "masks" / label / f"{number}.png", (mask > 0) * np.uint8(255))
    return folder
