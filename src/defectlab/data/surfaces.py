"""Seeded pictures of machined surfaces with scratches, holes and stains."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

from defectlab.data.images import Pixels, Size

DEFECTS = ("scratch", "hole", "stain")


def noise(rng: np.random.Generator, size: Size, blur: float | Size) -> NDArray[np.float64]:
    field: NDArray[np.float64] = gaussian_filter(rng.normal(size=size), blur, mode="wrap")
    return field / float(field.std())


def outline(rng: np.random.Generator, size: Size, defect: str) -> NDArray[np.bool_]:
    canvas = Image.new("1", size[::-1])
    pen = ImageDraw.Draw(canvas)
    x, y = rng.uniform(0.2, 0.8, 2) * canvas.size
    unit = min(size) / 64
    if defect == "scratch":
        headings = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.3, 6).cumsum()
        path = complex(x, y) + (np.exp(1j * headings) * rng.uniform(4, 7) * unit).cumsum()
        pen.line([(x, y), *((point.real, point.imag) for point in path)], 1, round(2 * unit))
    else:
        across, down = rng.uniform(*((2, 4) if defect == "hole" else (7, 13)), 2) * unit
        pen.ellipse((x - across, y - down, x + across, y + down), 1)
    return np.asarray(canvas)


def surface(
    rng: np.random.Generator, size: Size, defect: str | None, grooved: bool = False
) -> tuple[Pixels, Pixels]:
    """An image and its mask. A groove, always in the same place, makes positions matter."""
    image = rng.normal(140, 8) + 8 * noise(rng, size, 0.7) + 5 * noise(rng, size, (6, 1))
    if grooved:
        image[:, size[1] // 8 : size[1] // 5] -= 45
    mask = np.zeros(size, np.uint8)
    if defect:
        inside = outline(rng, size, defect)
        depth, softness = {"scratch": (55, 0.6), "hole": (-85, 0.8), "stain": (-45, 2)}[defect]
        image += depth * rng.uniform(0.4, 1.1) * gaussian_filter(inside.astype(float), softness)
        mask[inside] = DEFECTS.index(defect) + 1
    return image.clip(0, 255).round().astype(np.uint8), mask
