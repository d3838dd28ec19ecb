"""A small generated folder to try the other commands on."""

from os import PathLike
from pathlib import Path

import numpy as np

from defectlab.data.images import GOOD
from defectlab.data.sets.generated import save
from defectlab.data.surfaces import DEFECTS, surface
from defectlab.errors import DefectlabError

SIZE = (128, 128)
COUNTS = {"train": (100, 3), "test": (40, 6)}  # good images, and those of each defect


def sample(folder: str | PathLike[str], *, seed: int = 0) -> Path:
    """The images are generated, and say nothing of how a method does on real parts."""
    root, rng = Path(folder), np.random.default_rng(abs(seed))
    if root.exists() and not (root.is_dir() and not any(root.iterdir())):
        raise DefectlabError(f"{root} exists and is not an empty folder. Choose another name.")
    for side, (good, each) in COUNTS.items():
        for defect in (None, *DEFECTS):
            for number in range(each if defect else good):
                image, mask = surface(rng, SIZE, defect, grooved=True)
                name = f"{defect or GOOD}/{number:03}.png"
                save(root / side / name, image)
                if defect:
                    save(root / side / "masks" / name, (mask > 0) * np.uint8(255))
    return root
