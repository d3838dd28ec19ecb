"""What a fit will need, said before it starts."""

import shutil
import tempfile
from math import prod
from typing import Any

import psutil

from defectlab.data.survey import Seen
from defectlab.errors import DefectlabError
from defectlab.inspection.framing import Framing
from defectlab.inspection.recipes import CROSS_FITTED, Recipe
from defectlab.methods.backbones import grid
from defectlab.methods.fast.lessons import MOST_SHOWN, forged_count
from defectlab.methods.taps import TAPS
from defectlab.progress import log

GB = 10**9
LIBRARIES = 1.5 * GB  # with a pretrained network and its optimizer
A_PIXEL_OF_A_TILE = 1000  # bytes, while it passes through a network
A_VALUE_OF_A_FRAME = 16  # bytes, while it is decoded, scaled and its mask read
AN_IMAGE = 30_000  # bytes, for its thumbnail and held-out distances
COPIES_OF_THE_GAUSSIANS = 3  # they are copied twice on the way into a file


def estimate(
    recipe: Recipe, settings: Any, framing: Framing, images: list[Seen]
) -> tuple[float, float]:
    """Bytes of memory, and of temporary files."""
    area, tiles = prod(framing.tile), sum(framing.tile_count(seen.size) for seen in images)
    largest = max(prod(seen.size) * seen.channels for seen in images)
    memory = LIBRARIES + A_VALUE_OF_A_FRAME * largest + A_PIXEL_OF_A_TILE * area + AN_IMAGE * tiles
    disk = tiles * area * (1 + 2 * framing.channels)
    if recipe.family in CROSS_FITTED:
        taps = TAPS[settings.backbone]
        places = {stride: prod(grid(framing.tile, stride)) for stride in taps}
        gaussians = sum(4 * places[stride] * taps[stride] ** 2 for stride in settings.strides)
        if recipe.family == "fast":
            painted = forged_count(settings, framing.tile) + MOST_SHOWN
            tiles, disk = tiles + painted, disk + 2 * painted * area * framing.channels
        disk += 2 * tiles * sum(places[stride] * taps[stride] for stride in taps)
        return memory + COPIES_OF_THE_GAUSSIANS * gaussians, disk
    if recipe.family == "supervised":
        area = prod(map(min, settings.crop, framing.tile, strict=True))
    elif recipe.family == "reconstruction":
        area = settings.patch**2
    wider = max(1, settings.width / recipe.settings["width"])
    return memory + settings.batch * area * recipe.training_bytes * wider, disk


def check_room(recipe: Recipe, settings: Any, framing: Framing, images: list[Seen]) -> None:
    memory, disk = estimate(recipe, settings, framing, images)
    folder = tempfile.gettempdir()
    if memory > (free := psutil.virtual_memory().available):
        raise DefectlabError(
            f"This fit needs about {memory / GB:.1f} GB of memory, and {free / GB:.1f} GB are "
            "free. Set a region of interest, a lower scale, or a smaller batch or backbone."
        )
    if disk > (free := shutil.disk_usage(folder).free):
        raise DefectlabError(
            f"This fit needs about {disk / GB:.1f} GB in {folder}, and {free / GB:.1f} GB are "
            "free. Set TMPDIR to a folder with more room."
        )
    log.info(f"It needs about {memory / GB:.1f} GB of memory and {disk / 1e6:,.0f} MB of disk.")
