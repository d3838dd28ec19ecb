"""KolektorSDD: eight views of each of fifty commutators."""

from functools import partial
from pathlib import Path

import numpy as np

from defectlab.data.images import Pixels, read_pixels
from defectlab.data.sources import Archive, Sample, Source, find


def read_mask(path: Path) -> Pixels:
    # By index, not colour: one mask uses a third palette entry, which is black.
    return (read_pixels(path) > 0).astype(np.uint8)


def read(folder: Path) -> list[Sample]:
    return [
        Sample(
            id=f"{image.parent.name}/{image.stem}",
            image=image,
            mask=partial(read_mask, image.with_name(f"{image.stem}_label.bmp")),
            part=image.parent.name,
        )
        for image in find(folder, "kos*/Part*.jpg")
    ]


SOURCE = Source(
    name="kolektor-sdd",
    title="KolektorSDD",
    credit="Tabernik, Šela, Skvarč and Skočaj",
    licence="CC BY-NC-SA 4.0",
    origin="https://go.vicos.si/kolektorsdd",
    classes=("crack",),
    read=read,
    flaws=(
        "Some files appear twice under different names, with masks that disagree. Repeats are "
        "dropped. One part was also photographed twice; its two folders count as one part.",
        "Defects are so few that one test set would be mostly noise, so every part is tested "
        "once, by cross-validation.",
    ),
    archives=(
        Archive(
            "kolektor-sdd.zip",
            "https://go.vicos.si/kolektorsdd",
            "sha256:65dc621693418585de9c4467d1340ea7958a6181816f0dc2883a1e8b61f9d4dc",
        ),
    ),
    knows_parts=True,
)
