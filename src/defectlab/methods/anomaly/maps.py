"""From each layer's distances to one anomaly map of the image's size."""

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from operator import add, mul
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d

from defectlab.data.images import Size
from defectlab.methods.anomaly.distances import Distances, Floats
from defectlab.methods.anomaly.settings import Detector


def interpolation(places: ArrayLike, length: int) -> Floats:
    """The matrix that reads an axis at places between its cells."""
    units = [np.interp(np.asarray(places), np.arange(length), unit) for unit in np.eye(length)]
    return np.stack(units, 1)


@cache
def stretch(short: int, long: int, smoothing: float) -> Floats:
    """Bilinear upsampling and Gaussian smoothing along one axis, as one small matrix."""
    matrix = interpolation((np.arange(long) + 0.5) * short / long - 0.5, short)
    if smoothing:
        matrix = gaussian_filter1d(matrix, smoothing, axis=0)
    return matrix.astype(np.float32)


def enlarged(maps: Any, size: Sequence[int], smoothing: float = 0) -> Any:
    """Of arrays or tensors. For so few planes, two products are far faster than interpolating."""
    pairs = zip(maps.shape[-2:], size, strict=True)
    down, across = (stretch(int(short), int(long), smoothing) for short, long in pairs)
    if isinstance(maps, np.ndarray):
        return down @ maps @ across.T
    return maps.new_tensor(down) @ maps @ maps.new_tensor(across.T)


def extremes(images: Iterable[list[Floats]]) -> list[tuple[float, float]]:
    """The least distance in each layer, and how far the greatest lies above it."""
    seen = np.array([[(layer.min(), layer.max()) for layer in layers] for layers in images])
    bounds = zip(seen.min(axis=(0, 2)).tolist(), seen.max(axis=(0, 2)).tolist(), strict=True)
    return [(low, max(high - low, 1e-6)) for low, high in bounds]


def fused(settings: Detector, layers: list[Any], ranges: Iterable[Any]) -> Any:
    """Of arrays or tensors."""
    if settings.scaling != "none":
        # Floored at zero, or two unusually normal layers would multiply into an alarm.
        layers = [
            (layer - low).clip(min=0) / span
            for layer, (low, span) in zip(layers, ranges, strict=True)
        ]
    return reduce(mul if settings.fusion == "product" else add, layers)


class AnomalyMaps:
    """Maps are made on demand, so only the small layers are held."""

    def __init__(
        self, settings: Detector, distances: Distances, size: Size, calibration: range, test: range
    ) -> None:
        self.settings, self.distances, self.size = settings, distances, size
        # Fitted images lie unusually close to their own fit, so "train" uses the held-out ones.
        scope = {"train": calibration, "test": test}.get(settings.scaling)
        self.ranges = extremes(map(self.upsampled, scope)) if scope else []

    def upsampled(self, image: int) -> list[Floats]:
        layers = self.distances.layers
        return [enlarged(layer[image], self.size, self.settings.smoothing) for layer in layers]

    def __getitem__(self, image: int) -> Floats:
        layers = self.upsampled(image)
        ranges = extremes([layers]) if self.settings.scaling == "image" else self.ranges
        return np.asarray(fused(self.settings, layers, ranges))

    def score(self, image: int, anomaly_map: Floats) -> float:
        own = self.distances.scores
        return float(anomaly_map.max() if own is None else own[image])
