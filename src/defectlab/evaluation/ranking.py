"""Ranking metrics from counts of good and defective cases in bins of rising score.

Counts add up over images, so memory stays flat and a resampled test set is a weighted sum. The
bins run along the last axis; any axes before it are carried through.
"""

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.float64]

PRO_LIMIT = 0.3  # the false positive rate up to which AUPRO is taken


def at_or_above(counts: Counts) -> Counts:
    return counts[..., ::-1].cumsum(axis=-1)[..., ::-1]


def shares(counts: Counts) -> Counts:
    result: Counts = counts / counts.sum(axis=-1, keepdims=True)
    return result


def auroc(good: Counts, defective: Counts, limit: float = 1) -> Counts:
    """The mean true positive rate over false positive rates from 0 to `limit`."""
    width, rise = shares(good), shares(defective)
    inside = np.clip(limit - (at_or_above(width) - width), 0, width)
    covered = np.divide(inside, width, out=np.zeros_like(width), where=width > 0)
    area: Counts = (inside * (at_or_above(rise) - rise + rise * covered / 2)).sum(axis=-1)
    return area / limit


def aupro(good: Counts, region_shares: Counts) -> Counts:
    """Every defect region counts alike: its pixels are weighted by one over its area."""
    return auroc(good, region_shares, PRO_LIMIT)


def average_precision(good: Counts, defective: Counts, binned: bool = False) -> Counts:
    """A bin holds tied scores or, if `binned`, a range that is judged at its middle."""
    true, false = (at_or_above(counts) - binned * counts / 2 for counts in (defective, good))
    precision = np.divide(true, true + false, out=np.zeros_like(true), where=defective > 0)
    result: Counts = (shares(defective) * precision).sum(axis=-1)
    return result
