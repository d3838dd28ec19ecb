"""Users' masks: which stored values mean a defect, and of which class."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from defectlab.data.frames import opened, upright
from defectlab.errors import BadImage

COLOUR = 1 << 24  # added to a packed RGB value, to tell it from a grey level
FULL = (1, 255, 65535)  # the ways to write a plain "yes"
LEVELS_OF_A_SOFT_EDGE = 3  # in a region, on average; touching classes give two

Codes = NDArray[np.int32]


@dataclass(frozen=True)
class Drawn:
    codes: Codes  # 0, or what a pixel was marked with: a grey level, an index or a colour
    soft: bool  # its edges faded, and were cut at half their brightness

    @property
    def used(self) -> list[int]:
        return [int(code) for code in np.unique(self.codes[self.codes > 0])]


def code_name(code: int) -> str:
    return f"colour-{code - COLOUR:06x}" if code >= COLOUR else f"class-{code}"


def indices_are_classes(image: Image.Image) -> bool:
    """Not where a compressor chose the palette: its order then means nothing."""
    palette = np.reshape(image.getpalette() or [], (-1, 3))
    used = np.flatnonzero(image.histogram())
    if used.max() >= len(palette):
        return True
    colours = palette[used]
    greys = (colours == colours[:, :1]).all() and len(np.unique(colours[:, 0])) == len(used)
    return not greys and not (palette[0].any() and not colours.any(axis=1).all())


def stored(image: Image.Image) -> tuple[Codes, Codes]:
    """Each pixel's code and brightness."""
    if image.has_transparency_data:
        alpha = np.asarray(image.convert("RGBA"))[..., 3].astype(np.int32)
        codes = stored(Image.fromarray(np.asarray(image.convert("RGB"))))[0]
        # Painted on a clear layer, in any colour. Some programs leave all of alpha at 0.
        if alpha.min() == 0 and (alpha.any() or np.ptp(codes) == 0):
            return np.where(codes > 0, codes, 255) * (alpha > alpha.max() / 2), alpha
    if image.mode.startswith(("L", "I")) or (image.mode == "P" and indices_are_classes(image)):
        levels = np.atleast_3d(np.asarray(image, np.int32))[..., 0]
        return levels, levels
    if image.mode == "F":
        levels = np.asarray(image)
        levels = (levels * (255 if levels.max() <= 1 else 1)).round().astype(np.int32)
        return levels, levels
    red, green, blue = (np.asarray(plane, np.int32) for plane in image.convert("RGB").split())
    codes = np.where((red == green) & (red == blue), red, COLOUR | red << 16 | green << 8 | blue)
    return codes, np.maximum(np.maximum(red, green), blue)


def fades(codes: Codes) -> bool:
    marked = codes > 0
    if not marked.any() or np.ptp(codes[marked]) == 0:
        return False
    regions, count = ndimage.label(marked, np.ones((3, 3)))
    pairs = np.unique(regions[marked].astype(np.int64) * 2 * COLOUR + codes[marked])
    return bool(len(pairs) >= LEVELS_OF_A_SOFT_EDGE * count)


def read_mask(path: Path) -> Drawn:
    with opened(path) as image:
        lossy = image.format in ("JPEG", "MPO")
        codes, brightness = stored(upright(image))
    top = int(brightness.max())
    if lossy and 0 < top < 64:
        raise BadImage(
            f"it is a JPEG whose values reach only {top}, too little to tell marks from "
            "compression noise; save it as PNG, or with 0 and 255"
        )
    # Class numbers are small, so many of them in one region are no fading edge.
    if lossy or (top >= 64 and fades(codes)):
        return Drawn(255 * (brightness > top / 2).astype(np.int32), soft=True)
    drawn = Drawn(codes, soft=False)
    if 255 in (used := drawn.used) and used[0] < 32:
        raise BadImage(
            f"it holds both {used[0]} and 255, and 255 could be a class or mean 'ignore'; "
            "give those pixels 0 or a class number"
        )
    return drawn
