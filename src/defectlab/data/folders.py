"""A user's folder as a data set of the study.

The `folder` stage describes it once, so that no other stage has to read it to check params.yaml.
`fetch` then writes its images and masks as plain 8-bit files.
"""

import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from defectlab.data.depth import Depth
from defectlab.data.frames import read_frame
from defectlab.data.groups import grouped
from defectlab.data.images import read_pixels
from defectlab.data.layouts import read_layout
from defectlab.data.sources import Sample, Source
from defectlab.data.survey import Survey, survey
from defectlab.errors import DefectlabError
from defectlab.progress import progress
from defectlab.storage import digest, read_json, write_json


def as_word(name: str) -> str:
    """A class's name goes into metrics' names, Markdown and figures."""
    return re.sub(r"[^\w-]", "-", name)


def surveyed(folder: Path) -> Survey:
    return survey(folder, read_layout(folder, with_test=True)).checked()


def describe(folder: Path, description: Path) -> None:
    found = surveyed(folder)
    table, grouping = found.table, grouped(found.images, found.table.defective)
    facts = {
        "format": 1,
        "classes": list(map(as_word, found.classes)),
        "colour": any(seen.channels > 1 for seen in found.images),
        "has_masks": bool(table.marked.any()),
        "has_good": not table.defective.all(),
        "has_test": 0 < (table.side == "test").sum().item() < len(table),
        "part_depth": grouping.depth,
        "joins_copies": grouping.joins_copies,
        "content": digest(table.to_csv(), [s.entry.mask for s in found.images]),
    }
    write_json(description, facts)


def write(folder: Path, facts: dict[str, Any], raw: Path) -> None:
    found = surveyed(folder)
    depth, samples = Depth.of(found.images), []
    for row, seen in enumerate(progress(found.images, f"copy {folder.name}")):
        levels = depth.grey_levels(read_frame(seen.entry.path).astype(np.float32), seen.deep)
        pixels = levels.round().clip(0, 255).astype(np.uint8)
        image = Image.fromarray(pixels if seen.channels > 1 else pixels[..., 0])
        image.save(raw / f"{row}.png", compress_level=1)
        if seen.codes:
            Image.fromarray(found.mask(seen)).save(raw / f"{row}-mask.png")
        samples.append(
            {
                "id": seen.entry.name,
                "label": "+".join(map(as_word, found.classes_in(seen))) or None,
                "part": "/".join(seen.entry.part[: facts["part_depth"]]) or None,
                "released": "test" if seen.entry.side == "test" else "train",
            }
        )
    write_json(raw / "samples.json", samples)


def read(raw: Path) -> list[Sample]:
    samples = []
    for row, facts in enumerate(read_json(raw / "samples.json")):
        mask = raw / f"{row}-mask.png"
        marks = partial(read_pixels, mask) if mask.exists() else None
        samples.append(Sample(image=raw / f"{row}.png", mask=marks, **facts))
    return samples


def folder_source(name: str, folder: Path, description: Path) -> Source:
    if not description.exists():
        raise DefectlabError(f"The folder {name} has not been read yet. Run `dvc repro folder`.")
    facts = read_json(description)
    return Source(
        name=name,
        title=name,
        credit="a folder of your own",
        licence="your own terms",
        origin=str(folder),
        classes=tuple(facts["classes"]),
        read=read,
        flaws=("Its images are resized to the working size, which may lose small defects.",),
        write=partial(write, folder, facts),
        colour=facts["colour"],
        has_masks=facts["has_masks"],
        has_good=facts["has_good"],
        knows_parts=facts["part_depth"] > 0,
        released_split="official" if facts["has_test"] else "none",
        copies="group" if facts["joins_copies"] else "ignore",
    )
