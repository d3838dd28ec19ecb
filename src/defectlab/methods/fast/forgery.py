"""Painting defects of a few general kinds onto good images."""

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

from defectlab.data.images import Pixels
from defectlab.methods.anomaly.distances import Floats

KINDS = ("dark line", "bright line", "dark spot", "bright spot", "patch")
# How often each shape is drawn, and its least and greatest length in pixels.
SHAPES = {"line": (0.45, 25, 250), "spot": (0.25, 5, 20), "patch": (0.3, 20, 110)}
PIXELS_A_DEFECT = 22_000
FAINTEST = 6  # grey levels; a mark that changes less would teach a head to guess
MARGIN = 12  # around a shape, for its soft edge


def outline(rng: np.random.Generator, shape: str, length: float) -> Floats:
    reach = int(length / 2 + MARGIN)
    canvas = Image.new("1", (2 * reach, 2 * reach))
    pen, heading = ImageDraw.Draw(canvas), rng.uniform(0, 2 * np.pi)
    if shape == "line":
        count, width = int(length / 4) + 2, np.exp(rng.uniform(0, 1.8))
        bends, jags = (rng.normal(0, rng.uniform(0, most), count) for most in (0.2, 0.6))
        path = (np.exp(1j * (heading + bends.cumsum() + jags)) * length / count).cumsum()
        points = (path - path.mean()).view(float).reshape(-1, 2) + reach
        for step in range(count - 1):
            thickness = max(1, round(width * rng.uniform(0.5, 1.4)))
            pen.line(points[step : step + 2].ravel().tolist(), 1, thickness)
    else:
        turns = np.linspace(0, 2 * np.pi, 13, endpoint=False)
        rim = np.cos(turns) + 1j * rng.uniform(0.35, 1) * np.sin(turns)
        rim *= length / 2 * rng.uniform(0.6, 1, len(turns)) * np.exp(1j * heading)
        pen.polygon((rim.view(float) + reach).tolist(), 1)
    return np.asarray(canvas, np.float32)


def repainted(rng: np.random.Generator, shape: str, old: Floats) -> Floats:
    if shape == "patch" and rng.random() < 0.25:  # another texture, and in colour another tint
        return np.asarray(old[::-1, ::-1] * rng.uniform(0.7, 1.3, old.shape[2:]), np.float32)
    strength = rng.uniform(0.15, 0.6) if shape == "patch" else rng.uniform(0.3, 0.85)
    if rng.random() < 0.7:
        return old * (1 - strength)
    return np.asarray(old + strength * np.minimum(255 - old, old + 30).clip(0))


def add_defect(rng: np.random.Generator, image: Floats, kinds: Pixels) -> None:
    shape = str(rng.choice(list(SHAPES), p=[share for share, *_ in SHAPES.values()]))
    length = min(np.exp(rng.uniform(*np.log(SHAPES[shape][1:]))), 0.8 * max(kinds.shape))
    inside = outline(rng, shape, length)
    top, left = rng.integers(kinds.shape) - len(inside) // 2
    window = slice(max(top, 0), top + len(inside)), slice(max(left, 0), left + len(inside))
    old = image[window]
    inside = inside[max(-top, 0) :, max(-left, 0) :][: old.shape[0], : old.shape[1]]
    softness = rng.uniform(0.6, length / 12) if shape == "patch" else rng.uniform(0.4, 1.2)
    change = gaussian_filter(inside, softness)[..., None] * (repainted(rng, shape, old) - old)
    if inside.any() and np.abs(change[inside > 0]).mean() >= FAINTEST:
        old += change
        tone = "bright" if change.sum() > 0 else "dark"
        kinds[window][inside > 0] = 1 + KINDS.index(shape if shape in KINDS else f"{tone} {shape}")


def forged(rng: np.random.Generator, good: Floats) -> tuple[Floats, Pixels]:
    """From (height, width, channel): the image with defects, and each pixel's kind from 1 on."""
    image, kinds = good.astype(np.float32), np.zeros(good.shape[:2], np.uint8)
    for _ in range(max(2, round(kinds.size / PIXELS_A_DEFECT))):
        add_defect(rng, image, kinds)
    return image, kinds
