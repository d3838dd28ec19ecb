"""Decoding and resizing images and masks."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from defectlab.errors import DefectlabError

Pixels = NDArray[np.uint8]
Size = tuple[int, int]  # height, width

GOOD = "good"  # the label of an image with no defect
LUMA = (0.299, 0.587, 0.114)


def read_pixels(path: Path, mode: str | None = None) -> Pixels:
    """Without a mode, the stored values: a palette image gives its indices."""
    try:
        with Image.open(path) as image:
            return np.asarray(image.convert(mode) if mode else image)
    except OSError as error:
        raise DefectlabError(f"{path} is not a readable image: {error}") from error


def resize_image(image: NDArray[Any], size: Size) -> NDArray[Any]:
    """8-bit, or one plane of float32."""
    return np.asarray(Image.fromarray(image).resize(size[::-1], Image.Resampling.BILINEAR))


def resize_mask(mask: Pixels, size: Size) -> Pixels:
    return np.asarray(Image.fromarray(mask).resize(size[::-1], Image.Resampling.NEAREST))


def size_within(size: tuple[int, ...], longest: int) -> Size:
    """The same proportions with no side above `longest`."""
    shrink = min(1, longest / max(size[:2]))
    return max(1, round(size[0] * shrink)), max(1, round(size[1] * shrink))


def windows(side: int, length: int, overlap: int = 0) -> list[slice]:
    """The fewest that cover the side and share `overlap` pixels, spread evenly."""
    room = max(side - length, 0)
    starts = np.linspace(0, room, 1 - (-room // (length - overlap))).round().astype(int)
    return [slice(start, start + length) for start in starts]
