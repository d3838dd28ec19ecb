"""From a map of scores to defects' outlines, in the pixels of the frame."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from defectlab.data.images import Pixels, Size
from defectlab.evaluation.pixels import TOUCHING, Map, Mask


@dataclass(frozen=True)
class Region:
    x: int
    y: int
    width: int
    height: int
    area: int
    label: str  # its class; empty if the model has none
    score: float


def peaks(heat: Map, regions: NDArray[Any], count: int) -> Map:
    found = np.zeros(1 + count, np.float32)
    np.maximum.at(found, regions[regions > 0], heat[regions > 0])
    return found


def outlined(heat: Map, threshold: float, rim: float, blurred: bool) -> Mask:
    """Whatever lies above `rim` and joins a pixel above the threshold.

    A blurred map spreads far around a strong defect, so it is cut at half of each hill's height.
    """
    regions, count = ndimage.label(heat > rim, TOUCHING)
    tops = peaks(heat, regions, count)
    cuts = np.where(tops > threshold, (tops + rim) / 2 if blurred else rim, np.inf)
    return np.asarray(heat >= cuts[regions])


def regions_of(
    flagged: Mask,
    heat: Map,
    kinds: Pixels,
    classes: list[str],
    size: Size,
    corner: tuple[int, int],
    smallest: int,
) -> tuple[list[Region], Pixels]:
    """Those of at least `smallest` pixels, worst first, and their classes as a mask of `size`."""
    regions, count = ndimage.label(flagged, TOUCHING)
    # For each line and column of the frame, the one of the map that it lies in.
    down, across = (
        (2 * np.arange(long) + 1) * short // (2 * long)
        for short, long in zip(heat.shape, size, strict=True)
    )
    tall, wide = (
        np.bincount(own, minlength=n) for own, n in zip((down, across), heat.shape, strict=True)
    )
    ys, xs = np.nonzero(flagged)
    votes = np.zeros((1 + count, 1 + max(1, len(classes))), np.int64)
    np.add.at(votes, (regions[ys, xs], kinds[ys, xs]), tall[ys] * wide[xs])
    areas, tops = votes.sum(axis=1), peaks(heat, regions, count)
    found = []
    for number, (rows, columns) in enumerate(ndimage.find_objects(regions), 1):
        if areas[number] >= max(1, smallest):
            top, bottom = np.searchsorted(down, [rows.start, rows.stop]).tolist()
            left, right = np.searchsorted(across, [columns.start, columns.stop]).tolist()
            label = classes[votes[number].argmax() - 1] if classes else ""
            box = corner[0] + left, corner[1] + top, right - left, bottom - top
            found.append(Region(*box, int(areas[number]), label, float(tops[number])))
    kept = kinds * (areas >= max(1, smallest))[regions]
    return sorted(found, key=lambda region: -region.score), kept[down][:, across]
