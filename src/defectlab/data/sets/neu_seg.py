"""NEU-Seg: hot-rolled steel with three classes of defect."""

from functools import partial
from pathlib import Path
from typing import Literal

from defectlab.data.images import read_pixels
from defectlab.data.sources import Archive, Sample, Source, find

REPOSITORY = "https://github.com/DHW-Master/NEU_Seg"
SIDES: dict[str, Literal["train", "test"]] = {"training": "train", "test": "test"}


def read(folder: Path) -> list[Sample]:
    return [
        Sample(
            id=f"{name}/{image.stem}",
            image=image,
            mask=partial(read_pixels, image.parents[2] / f"annotations/{name}/{image.stem}.png"),
            released=side,
        )
        for name, side in SIDES.items()
        for image in find(folder, f"images/{name}/*.jpg")
    ]


SOURCE = Source(
    name="neu-seg",
    title="NEU-Seg",
    credit="Dong, Song and co-authors",
    licence="no licence stated",
    origin=REPOSITORY,
    classes=("inclusion", "patch", "scratch"),
    read=read,
    flaws=(
        "The released split leaks: most test images are turned or flipped training images.",
        "Images with several classes look like blends of the one-class images. The clean split "
        "drops them and keeps one image of each remaining group of copies.",
        "Many of the remaining images are overlapping crops of one picture, so they show the same "
        "defect in another place. Those that we can find stay on one side; crops that overlap by "
        "only a sliver are missed.",
        "No image is free of defects.",
    ),
    archives=(
        Archive(
            "neu-seg.zip", f"{REPOSITORY}/archive/da8cebedb292beca4d101db8c442d5706fac3bfe.zip"
        ),
    ),
    content_checksum="a8e6944477ed4d9da1613c9fd1c1900920a0120f9cc4b53a74567137aa48fb8f",
    has_good=False,
    released_split="leaks",
    copies="keep one",
    crops_overlap=True,
)
