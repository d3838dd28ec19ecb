"""A fit's images as tiles on disk, so that its memory does not grow with their number."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from defectlab.data.duplicates import Rows
from defectlab.data.frames import read_frame
from defectlab.data.survey import Survey
from defectlab.inspection.exposure import Exposure, brightness_and_contrast
from defectlab.inspection.framing import Framing
from defectlab.progress import progress
from defectlab.storage import RowFile


@dataclass(frozen=True)
class Tiles:
    images: RowFile
    masks: RowFile
    owners: Rows  # for each tile, its image's row in the survey
    exposure: Exposure

    def of(self, rows: Rows) -> Rows:
        return np.flatnonzero(np.isin(self.owners, rows))


def write_tiles(
    found: Survey, wanted: Rows, framing: Framing, folder: Path, whole_levels: bool
) -> Tiles:
    """Of the `wanted` images. Every image has a say in the exposure that is allowed."""
    counts = [framing.tile_count(found.images[row].size) for row in wanted]
    shape, firsts = (
        (sum(counts), *framing.tile),
        dict(zip(wanted, np.cumsum([0, *counts]), strict=False)),
    )
    kind = np.uint8 if whole_levels else np.float16
    images = RowFile.create(folder / "images.npy", (*shape, framing.channels), kind)
    masks = RowFile.create(folder / "masks.npy", shape, np.uint8)
    exposures = []
    for row, seen in enumerate(progress(found.images, "tiling")):
        levels = framing.levels(read_frame(seen.entry.path))
        exposures.append(list(map(float, brightness_and_contrast(levels))))
        if row not in firsts:
            continue
        levels = levels.round().clip(0, 255) if whole_levels else levels
        for place, tile in enumerate(framing.tiles(levels), firsts[row]):
            images[place] = tile
        if seen.codes:
            marks = framing.tiles(framing.working_mask(found.mask(seen)))
            for place, tile in enumerate(marks, firsts[row]):
                masks[place] = tile
    return Tiles(images, masks, np.repeat(wanted, counts), Exposure.around(exposures))
