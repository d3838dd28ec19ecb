"""Small pictures of a judged frame, for the report."""

from base64 import b64encode
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from defectlab.data.frames import Frame
from defectlab.data.images import Pixels, resize_image, resize_mask, size_within
from defectlab.inspection.framing import Framing
from defectlab.inspection.inspector import Finding

SIDE, CLOSE_UP = 320, 200
MOST_BOXES = 20
# Black for the background, then Okabe and Ito's colours, which the colour-blind can tell apart.
SAFE = [(213, 94, 0), (0, 114, 178), (0, 158, 115), (240, 228, 66), (204, 121, 167), (86, 180, 233)]
COLOURS = np.array([(0, 0, 0), *(SAFE * 43)[:255]], np.uint8)


def embedded(image: Image.Image, kind: str) -> str:
    file = BytesIO()
    image.save(file, kind, quality=80, compress_level=3)
    return f"data:image/{kind};base64,{b64encode(file.getvalue()).decode()}"


def photo(frame: Frame, framing: Framing, longest: int) -> Image.Image:
    step = max(1, min(max(frame.shape[:2]) // (3 * longest), min(frame.shape[:2])))
    sparse = frame[::step, ::step]
    if frame.itemsize > 1:
        sparse = framing.depth.grey_levels(sparse.astype(np.float32), deep=True).clip(0, 255)
    pixels = sparse.astype(np.uint8)
    size = size_within(frame.shape, longest)
    return Image.fromarray(resize_image(pixels if frame.shape[2] > 1 else pixels[..., 0], size))


def overlay(mask: Pixels, size: tuple[int, int]) -> Image.Image:
    image = Image.fromarray(resize_mask(mask, size[::-1]))
    image.putpalette(np.c_[COLOURS, [0, *[90] * 255]].astype(np.uint8).tobytes(), "RGBA")
    return image.convert("RGBA")


def close_up(frame: Frame, finding: Finding, framing: Framing) -> tuple[slice, slice]:
    """Around the worst region or, in a good frame, around the highest score."""
    if finding.regions:
        worst = finding.regions[0]
        centre = worst.y + worst.height // 2, worst.x + worst.width // 2
        reach = max(CLOSE_UP // 2, round(0.6 * max(worst.height, worst.width)))
    else:
        assert finding.heat is not None
        peak = np.unravel_index(finding.heat.argmax(), finding.heat.shape)
        y, x = np.multiply(peak, framing.inside(frame.shape)) // finding.heat.shape
        centre = y + (framing.cut[0].start or 0), x + (framing.cut[1].start or 0)
        reach = CLOSE_UP // 2
    starts = np.clip(
        np.subtract(centre, reach), 0, np.maximum(0, np.subtract(frame.shape[:2], 2 * reach))
    )
    return slice(starts[0], starts[0] + 2 * reach), slice(starts[1], starts[1] + 2 * reach)


def pictures(frame: Frame, finding: Finding, framing: Framing) -> list[Any]:
    """The whole frame and a close-up, each as a photo and an overlay."""
    assert finding.mask is not None
    window = close_up(frame, finding, framing)
    photos = photo(frame, framing, SIDE), photo(frame[window], framing, CLOSE_UP)
    whole, near = (
        overlay(finding.mask, photos[0].size),
        overlay(finding.mask[window], photos[1].size),
    )
    # A small defect on a large frame covers no pixel of the picture, but its box shows.
    pen, shrink = ImageDraw.Draw(whole), whole.width / frame.shape[1]
    for one in finding.regions[:MOST_BOXES]:
        corners = shrink * np.array([one.x, one.y, one.x + one.width, one.y + one.height])
        pen.rectangle((corners + np.array([-3, -3, 2, 2])).tolist(), outline=SAFE[0], width=2)
    pairs = zip(photos, (whole, near), strict=True)
    return [[embedded(below, "jpeg"), embedded(above, "png")] for below, above in pairs]
