"""Magnetic Tile: each tile shot at up to six exposures."""

from itertools import pairwise
from pathlib import Path

from defectlab.data.duplicates import Rows, connect
from defectlab.data.sources import Archive, Sample, Source, find, marked

CLASSES = ("blowhole", "break", "crack", "fray", "uneven")
REPOSITORY = "https://github.com/abin24/Magnetic-tile-defect-datasets."
PAUSE = 100  # frames; exposures of one tile typically lie 20 apart


def frame_and_exposure(image: Path) -> tuple[int, int]:
    exposure, frame = image.stem.removeprefix("exp").split("_num_")
    return int(frame), int(exposure)


def tiles(images: list[Path]) -> Rows:
    """For images in the order of their frames, the first image of the same tile."""
    shots = [frame_and_exposure(image) for image in images]
    # Neighbouring frames show one tile, even where they were filed under different classes.
    pairs = [(a, b) for a, b in pairwise(range(len(shots))) if shots[b][0] - shots[a][0] <= PAUSE]
    for folder in {image.parent for image in images}:
        rows = (row for row, image in enumerate(images) if image.parent == folder)
        pairs += [(a, b) for a, b in pairwise(rows) if shots[a][1] < shots[b][1]]
    return connect(len(images), pairs)


def read(folder: Path) -> list[Sample]:
    images = sorted(find(folder, "MT_*/Imgs/exp*_num_*.jpg"), key=frame_and_exposure)
    samples = []
    for image, first in zip(images, tiles(images), strict=True):
        kind = image.parents[1].name.removeprefix("MT_").lower()
        value = ("free", *CLASSES).index(kind)
        samples.append(
            Sample(
                id=f"{kind}/{image.stem}",
                image=image,
                mask=marked(image.with_suffix(".png"), above=127, value=value),
                label=kind if value else "good",
                part=images[first].stem,
            )
        )
    return samples


SOURCE = Source(
    name="magnetic-tile",
    title="Magnetic Tile",
    credit="Huang, Qiu and Yuan",
    licence="free to use with a citation",
    origin=REPOSITORY,
    classes=CLASSES,
    read=read,
    flaws=(
        "Each tile was shot at several exposures, so a split by image would test on training "
        "tiles. A run of rising exposures, neighbouring frames or a close likeness each join "
        "images into one tile. That errs towards joining tiles that only look alike.",
        "Some tiles are filed as free at one exposure and as defective at another.",
        "Masks have soft edges; they are cut at half brightness.",
        "A few defective images have an empty mask. They are dropped.",
        "Tiles differ in shape and size, so a position means little from one image to the next.",
    ),
    archives=(
        Archive(
            "magnetic-tile.zip",
            f"{REPOSITORY}/archive/cc4eb530b57b9cb7225bf76023873043ffd50655.zip",
        ),
    ),
    content_checksum="58ee42b9fbde2e3345576aab0d791c57c4881c59cb318a32ac905a6ce9f230f9",
    knows_parts=True,
)
