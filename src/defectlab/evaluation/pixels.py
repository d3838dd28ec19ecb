"""Counting the pixels of anomaly maps by score, one image at a time."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from defectlab.evaluation.ranking import PRO_LIMIT, Counts

Map = NDArray[np.float32]
Mask = NDArray[np.bool_]

# Floats from zero up are ordered as their bits are. Dropping the last twelve bits leaves levels
# 0.05% apart over any range of scores, with no need to know that range first.
DROPPED_BITS = 12
LEVELS = 2 ** (31 - DROPPED_BITS)
TOUCHING = np.ones((3, 3))

# Bins are narrow where the curves bend: evenly through the defects, and in the good pixels' tail.
DEFECT_QUANTILES = np.linspace(0, 1, 65)
GOOD_QUANTILES = np.r_[1 - np.geomspace(1e-5, PRO_LIMIT, 48), np.linspace(0.05, 0.8, 15)]
BINS = len(DEFECT_QUANTILES) + len(GOOD_QUANTILES) + 1


def levels(scores: Map) -> NDArray[np.int32]:
    if scores.size and not 0 <= scores.min() <= scores.max() < np.inf:
        raise ValueError("anomaly scores must be finite and not negative")
    return np.abs(scores).view(np.int32) >> DROPPED_BITS  # abs clears the sign of −0


class Histogram:
    """The scores of any number of pixels, in constant memory."""

    def __init__(self) -> None:
        self.counts = np.zeros(LEVELS, np.int64)

    def add(self, scores: Map) -> None:
        if scores.size:
            found = levels(scores).ravel()
            lowest = found.min()
            counts = np.bincount(found - lowest)
            self.counts[lowest : lowest + len(counts)] += counts

    def level_at(self, quantiles: NDArray[np.float64]) -> NDArray[np.intp]:
        running = self.counts.cumsum()
        return np.asarray(np.searchsorted(running, np.maximum(quantiles * running[-1], 1)))

    def exceeded_by(self, share: float) -> float:
        """A score that at most this share of the pixels lie above."""
        level = self.level_at(np.array([1 - share])) + 1
        return float((level << DROPPED_BITS).astype(np.int32).view(np.float32)[0])


class PixelBins:
    """Few enough bins to store for every part, placed to lose little of the metrics."""

    def __init__(self, images: Iterable[tuple[Map, Mask]]) -> None:
        good, defective = Histogram(), Histogram()
        for scores, mask in images:
            good.add(scores[~mask])
            defective.add(scores[mask])
        edges = np.r_[good.level_at(GOOD_QUANTILES), defective.level_at(DEFECT_QUANTILES)]
        self.bin_of_level = np.bincount(edges + 1, minlength=LEVELS).cumsum()

    def count(self, scores: Map, mask: Mask) -> Counts:
        """Three rows: good pixels, defect pixels, and defect pixels as shares of their region."""
        bins = self.bin_of_level[levels(scores)]
        counts = np.zeros((3, BINS))
        if mask.any():
            regions = ndimage.label(mask, TOUCHING)[0][mask]
            counts[1] = np.bincount(bins[mask], minlength=BINS)
            counts[2] = np.bincount(bins[mask], 1 / np.bincount(regions)[regions], BINS)
        counts[0] = np.bincount(bins.ravel(), minlength=BINS) - counts[1]
        return counts


def false_regions(flagged: Mask, mask: Mask) -> int:
    """How many connected flagged regions touch no defect."""
    regions, count = ndimage.label(flagged, TOUCHING)
    return int(count - np.count_nonzero(np.unique(regions[mask])))
