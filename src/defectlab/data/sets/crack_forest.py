"""CrackForest: cracks in road surfaces."""

from functools import partial
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from defectlab.data.images import Pixels
from defectlab.data.sources import Archive, Sample, Source, find

REPOSITORY = "https://github.com/cuilimeng/CrackForest-dataset"
CRACK, FAINT_CRACK = 2, 4  # 1 is pavement, and so is 3, where cracks enclose it


def read_mask(path: Path) -> Pixels:
    regions = loadmat(path, simplify_cells=True)["groundTruth"]["Segmentation"]
    return np.isin(regions, (CRACK, FAINT_CRACK)).astype(np.uint8)


def read(folder: Path) -> list[Sample]:
    return [
        Sample(truth.stem, truth.parents[1] / f"image/{truth.stem}.jpg", partial(read_mask, truth))
        for truth in find(folder, "groundTruth/*.mat")
    ]


SOURCE = Source(
    name="crack-forest",
    title="CrackForest",
    credit="Shi, Cui, Qi, Meng and Chen",
    licence="non-commercial research only",
    origin=REPOSITORY,
    classes=("crack",),
    read=read,
    flaws=(
        "Some images have no ground truth; they are not read.",
        "Pavement enclosed by cracks has a label of its own. It counts as pavement, and faint "
        "cracks count as cracks.",
    ),
    archives=(
        Archive(
            "crack-forest.zip", f"{REPOSITORY}/archive/ed57c2d96754e6c7d105805cd29aeeb3a799f267.zip"
        ),
    ),
    content_checksum="9ff19308442ff4b813ceb91d46ea2168400c26bfc63ae130e615351e0c944673",
    colour=True,
    has_good=False,
)
